"""Notice validation tasks that were copied into a candidate.

A proposer reads validation traces, so it can paste them. This catches pasting, however it is laid out
or escaped. It does not catch encoding or paraphrase; the sealed test is what exposes those.
"""

from collections.abc import Iterable, Sequence

from coevolve.candidates.files import Files
from coevolve.candidates.leaks.corpus import Corpus, Example, squeeze
from coevolve.candidates.leaks.passages import copied_answers, copied_passage
from coevolve.candidates.leaks.tables import answer_table


class LeakDetector:
    """Build it once a run. What the baselines or the training examples hold is never a leak."""

    def __init__(
        self, validation: Sequence[Example], train: Sequence[Example] = (), baselines: Iterable[Files] = ()
    ) -> None:
        self._originals = list(baselines)
        self._corpus = Corpus(validation, train, self._originals)

    def find(self, files: Files) -> str | None:
        """The reason to reject a candidate, written for its proposer."""
        added = {name: text for name in files if (text := self._added_text(name, files))}
        # All files at once, so that a table may be spread over several.
        text = self._corpus.without_examples("\n".join(added.values()))
        squeezed = squeeze(text)
        found = (
            copied_passage(squeezed, self._corpus)
            or answer_table(text, self._corpus)
            or copied_answers(text, squeezed, self._corpus)
        )
        if found is None:
            return None
        where = next((name for name, text in added.items() if found.evidence in squeeze(text)), "it")
        return f"{where} {found.reason}. A harness must work on new tasks: remove what was copied"

    def _added_text(self, name: str, files: Files) -> str:
        originals = [original[name] for original in self._originals if name in original]
        if any(original.data == files[name].data for original in originals):
            return ""
        # Databases and other binary files often hold their strings as they are.
        lines = files[name].data.decode(errors="ignore").replace("\0", "").split("\n")
        old = {line.strip() for file in originals for line in file.data.decode(errors="ignore").split("\n")}
        # A short old line, such as `return "spam"`, may be half of a new entry in a table.
        return "\n".join(line for line in lines if len(line.strip()) < 40 or line.strip() not in old)
