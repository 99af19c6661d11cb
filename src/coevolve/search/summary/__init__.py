"""The answer of a search, and the words for it. It needs the store alone."""
