"""Tasks and known text, in a form where layout, case, punctuation and escapes make no difference."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from ahocorasick_rs import BytesAhoCorasick, Implementation

from coevolve.candidates.files import Files
from coevolve.text import one_line

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|[nrt])")
_WORD = re.compile(r"[^\W_]+")
_LONG_FIELD = re.compile(r"""(?:\\.|[^"'\n\t]|(?<=\w)'(?=\w)){24,}+""")  # between quotes, tabs or line ends
_NEEDLES_AT_ONCE = 50_000  # bounds the automaton's memory


class Example(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def input(self) -> str: ...
    @property
    def expected(self) -> str: ...


class Finding(NamedTuple):
    reason: str
    evidence: bytes
    """Squeezed text that shows which file is at fault."""


class Row(NamedTuple):
    task: Example
    id: bytes
    input: bytes
    answer: bytes


def words(text: str) -> list[str]:
    text = _ESCAPE.sub(lambda found: chr(int(found[1] or found[2] or "20", 16)), html.unescape(text))
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def squeeze(text: str) -> bytes:
    """Letters and digits only. Lengths are in bytes, so a Chinese character weighs three letters."""
    return "".join(words(text)).encode()


def occurrences(needles: Collection[bytes], texts: Collection[bytes]) -> Counter[bytes]:
    """How many of the texts hold each needle, in time that grows with their sum and not their product."""
    counts, listed = Counter[bytes](), list(needles)
    for start in range(0, len(listed), _NEEDLES_AT_ONCE):
        batch = listed[start : start + _NEEDLES_AT_ONCE]
        search = BytesAhoCorasick(
            batch, implementation=Implementation.NoncontiguousNFA
        ).find_matches_as_indexes
        for text in texts:
            counts.update({batch[index] for index, _, _ in search(text, overlapping=True)})
    return counts


def names(rows: list[Row]) -> str:
    shown = ", ".join(one_line(row.task.id, 60) for row in rows[:3])
    return shown + (f" and {len(rows) - 3} more" if len(rows) > 3 else "")


class Corpus:
    def __init__(
        self, validation: Sequence[Example], train: Sequence[Example], baselines: list[Files]
    ) -> None:
        self.rows = [Row(task, *map(squeeze, (task.id, task.input, task.expected))) for task in validation]
        self.inputs = {row.input for row in self.rows}
        self.baseline_texts = {
            text for files in baselines for file in files.values() if (text := file.text())
        }
        solved = {(task.input, task.expected) for task in (*validation, *train) if task.expected}
        self.has_labels = len({answer for _, answer in solved}) < 0.8 * len(solved)
        """Whether answers recur, as a classifier's do. They are then no secret, even the rare ones."""
        self._examples = {squeeze(task.input) for task in train}
        self._known = self._examples | set(
            map(squeeze, {task.expected for task in train} | self.baseline_texts)
        )

    def without_examples(self, text: str) -> str:
        """Training inputs are free to copy, and would match validation tasks of their kind in many places."""
        return _LONG_FIELD.sub(
            lambda field: "example" if squeeze(field[0]) in self._examples else field[0], text
        )

    def unknown(self, pieces: Collection[bytes]) -> set[bytes]:
        """Those that a proposer cannot have from a training example or a baseline."""
        return set(pieces) - occurrences(pieces, self._known).keys()
