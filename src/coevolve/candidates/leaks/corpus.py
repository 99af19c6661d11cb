"""Tasks and known text, in a form where layout, case, punctuation and escapes make no difference."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Protocol

from coevolve.candidates.files import Files
from coevolve.candidates.leaks.substrings import found_in

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|[nrt])")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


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
    return _NOT_ALPHANUMERIC.sub(" ", unicodedata.normalize("NFKC", text).casefold()).split()


def squeeze(text: str) -> bytes:
    """Letters and digits only. Lengths are in bytes, so a Chinese character weighs three letters."""
    return "".join(words(text)).encode()


class Corpus:
    def __init__(
        self, validation: Sequence[Example], train: Sequence[Example], baselines: list[Files]
    ) -> None:
        self._validation, self._train, self._baselines = validation, train, baselines

    @cached_property
    def rows(self) -> list[Row]:
        return [Row(task, *map(squeeze, (task.id, task.input, task.expected))) for task in self._validation]

    @cached_property
    def inputs(self) -> set[bytes]:
        return {row.input for row in self.rows}

    @cached_property
    def baseline_texts(self) -> set[str]:
        return {text for files in self._baselines for file in files.values() if (text := file.text())}

    @cached_property
    def known(self) -> bytes:
        """All that a proposer may copy freely."""
        train = (text for task in self._train for text in (task.input, task.expected))
        return b"|".join(map(squeeze, (*train, *self.baseline_texts)))

    @cached_property
    def has_labels(self) -> bool:
        """Whether answers recur, as a classifier's do. They are then no secret, even the rare ones."""
        answers = {(task.input, task.expected) for task in (*self._validation, *self._train) if task.expected}
        counts = Counter(answer for _, answer in answers)
        return len(counts) < 0.8 * len(answers)

    def unknown(self, pieces: set[bytes]) -> set[bytes]:
        """Those that a proposer cannot have from a training example or a baseline."""
        return pieces and pieces - found_in(self.known, pieces)

    def is_common(self, piece: bytes, texts: Iterable[bytes]) -> bool:
        """Whether `piece` is boilerplate, such as an instruction that many tasks share."""
        many = min(max(2, len(self.rows) // 10), 10)
        return len(list(islice((text for text in texts if piece in text), many))) == many
