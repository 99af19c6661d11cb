"""What a search knows as it goes: who leads, and how much is left. All of it is rebuilt from the store."""
