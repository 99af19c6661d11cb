"""Look-up tables: a task's id, or a piece of its input, beside its answer.

Both must be whole cells (a string literal, a field of a row), so that prose which describes a label is
no table. A few entries are allowed, because a sound keyword rule can fit one task by chance.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from coevolve.candidates.leaks.corpus import Corpus, Finding, Row, names, occurrences, squeeze

_CELL = re.compile(
    r"""(?P<quoted>"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])*')"""
    r"""|(?:(?!\breturn\b)[^"'\n\t,:;=|>(){}\[\]]|(?<=\w)'(?=\w))+|return"""
)
_REACH = 6
"""Cells from a key to its answer, as in `if "key" in text.lower(): return "answer"`."""
_PHRASE = 16
"""Bytes from which a piece of an input is more than a keyword."""
_FRAGMENT = 4
"""The same where answers are no labels, so that no rule could lead to them."""


def answer_table(text: str, corpus: Corpus) -> Finding | None:
    by_answer: dict[bytes, list[Row]] = defaultdict(list)
    for row in corpus.rows:
        if row.answer:
            by_answer[row.answer].append(row)
    # Keys may stand before their answers, or after them.
    for split, step in product((_cells, _halves), (1, -1)) if by_answer else ():
        pairs = _pairs(list(split(text))[::step], by_answer)
        # Reading the baselines takes time, so only do it to confirm a finding.
        if _table(pairs, by_answer, corpus):
            for old in corpus.baseline_texts:
                pairs -= _pairs(list(split(old))[::step], by_answer)
            if rows := _table(pairs, by_answer, corpus):
                key = rows[0].id if (rows[0].id, rows[0].answer) in pairs else rows[0].answer
                return Finding(f"holds a table of the answers to validation tasks {names(rows)}", key)
    return None


def _cells(text: str) -> Iterator[bytes]:
    for found in _CELL.finditer(text):
        inner = found[0][1:-1].replace('\\"', '"')
        if found["quoted"] and re.search(r"""["']\s*[:,]""", inner):  # JSON inside a string.
            yield from _cells(inner)
        elif cell := squeeze(found[0]):
            yield cell


def _halves(text: str) -> Iterator[bytes]:
    """Rows of two fields with no quotes, where the answer may hold separators itself."""
    for line in text.splitlines():
        yield from filter(
            None, map(squeeze, re.split(r"\t" if "\t" in line.strip() else "[,:=|]", line, maxsplit=1))
        )


def _pairs(cells: list[bytes], answers: dict[bytes, list[Row]]) -> set[tuple[bytes, bytes]]:
    """Each cell with the next one that is some task's answer."""
    pairs = set()
    for at, cell in enumerate(cells):
        if cell in answers:
            for key in reversed(cells[max(0, at - _REACH) : at]):
                pairs.add((key, cell))
                if key in answers:
                    break
    return pairs


def _table(pairs: set[tuple[bytes, bytes]], by_answer: dict[bytes, list[Row]], corpus: Corpus) -> list[Row]:
    """The tasks that `pairs` answer, if they are too many for chance."""
    few = min(3, max(2, len(corpus.rows)))
    many = min(max(few, len(corpus.rows) // 10), 8)
    keys = {key for key, _ in pairs}
    named = [row for row in corpus.rows if row.id in keys and row.id != row.answer]
    right = [row for row in named if (row.id, row.answer) in pairs]
    # Numbered labels look like numbered tasks, but are right only by chance.
    numbered = any(row.id.isdigit() for row in right)
    if len(right) >= (max(many, 6) if numbered else few) and len(right) >= 0.8 * len(named):
        return right
    shortest = _PHRASE if corpus.has_labels else _FRAGMENT
    pieces = {key for key in keys - by_answer.keys() if len(key) >= shortest or key in corpus.inputs}
    phrases = {key for key in pieces if len(key) >= _PHRASE}
    holders = occurrences((pieces - phrases) | corpus.unknown(phrases), corpus.inputs)
    keyed = {
        row.task.id: row
        for key, answer in sorted(pairs)
        if key in holders
        for row in by_answer[answer]
        if key == row.input or (holders[key] == 1 and len(key) >= shortest and _is_piece(key, row))
    }
    return list(keyed.values()) if len(keyed) >= many else []


def _is_piece(key: bytes, row: Row) -> bool:
    """Of its input, and more than a word that leads to a word."""
    return key in row.input and not (len(key) < _PHRASE and key.isalpha() and row.answer.isalpha())
