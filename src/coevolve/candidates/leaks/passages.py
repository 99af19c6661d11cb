"""Copied text: a passage from one task, or the answers to several."""

import re
from itertools import count

from coevolve.candidates.leaks.corpus import Corpus, Finding, Row, names, occurrences, words
from coevolve.text import one_line

SHINGLE = 24
"""Bytes that must match exactly: about five English words, or eight Chinese characters."""
PASSAGE = 64
"""Bytes of one task that make a copy and no coincidence: about fifteen words."""
_STRIDE = 2
_MAX_EDIT = 16
"""Matches this close together are one passage, with a word changed."""
_SHORT = 1000
_CHUNK = 1_000_000
_IN_ORDER = 12
_LABEL = re.compile(r"[\w\s/&,.:;'’、，；-]*")


def copied_passage(squeezed: bytes, corpus: Corpus) -> Finding | None:
    # In characters, not bytes: a label in Chinese can have as many bytes as a passage.
    answers = {
        row.answer for row in corpus.rows if len(row.answer.decode()) >= PASSAGE and not corpus.has_labels
    }
    texts = corpus.inputs | answers
    many = min(max(2, len(corpus.rows) // 10), 10)

    def telling(pieces: set[bytes]) -> set[bytes]:
        """Less what is known, and boilerplate such as an instruction that many tasks share."""
        pieces = corpus.unknown(pieces)
        for shared in (corpus.inputs, answers):
            pieces -= {piece for piece, times in occurrences(pieces, shared).items() if times >= many}
        return pieces

    for start in range(0, len(squeezed), _CHUNK):  # In chunks, to bound the memory of the set.
        chunk = squeezed[start : start + _CHUNK + 2 * PASSAGE]
        shingles = {chunk[at : at + SHINGLE] for at in range(len(chunk) - SHINGLE + 1)}
        copied = telling({piece for text in texts for piece in shingles.intersection(_shingles(text))})
        if not copied:
            continue
        suspects = {text: passage for text in texts if (passage := _longest_passage(text, copied))[0]}
        # Of a short text, all is enough, or nearly all that is particular to it.
        short = [text for text in suspects if len(text) <= _SHORT]
        whole = occurrences(short, [chunk])
        partly = {text for text in short if PASSAGE // 2 <= suspects[text][0] < PASSAGE}
        own = telling({piece for text in partly for piece in _shingles(text)})
        guilty = {text for text in partly if suspects[text][0] >= 0.9 * _particular(text, own)}
        guilty |= {text for text, (covered, _) in suspects.items() if covered >= PASSAGE or text in whole}
        for row in corpus.rows:
            for part, text in (("input", row.input), ("answer", row.answer)):
                if text in guilty:
                    piece = suspects[text][1]
                    quote = _quote(row.task.input if part == "input" else row.task.expected, piece)
                    return Finding(f"copies the {part} of validation task {names([row])} ({quote!r})", piece)
    return None


def _shingles(text: bytes) -> list[bytes]:
    return [text[at : at + SHINGLE] for at in range(0, len(text) - SHINGLE + 1, _STRIDE)]


def _longest_passage(text: bytes, copied: set[bytes]) -> tuple[int, bytes]:
    """Its bytes, and its first shingle."""
    first, covered, end, best = b"", 0, 0, (0, b"")
    for at, piece in zip(count(0, _STRIDE), _shingles(text)):
        if piece in copied:
            if not first or at > end + _MAX_EDIT:
                first, covered, end = piece, 0, at
            covered += min(SHINGLE, at + SHINGLE - end)
            end, best = at + SHINGLE, max(best, (covered, first))
    return best


def _particular(text: bytes, telling: set[bytes]) -> int:
    """How many of its bytes lie only in telling shingles."""
    plain = (at for at, piece in zip(count(0, _STRIDE), _shingles(text)) if piece not in telling)
    return len(text) - len({place for at in plain for place in range(at, at + SHINGLE)})


def copied_answers(text: str, squeezed: bytes, corpus: Corpus) -> Finding | None:
    """Answers with no inputs beside them: several that nobody would write by chance, or a run in order."""
    rows = corpus.rows
    if not corpus.has_labels:
        numbers = {word.encode() for word in words(text) if word.isdigit()}
        formulas = {
            row.answer: row
            for row in rows
            if _is_formula(row) and (not row.answer.isdigit() or row.answer in numbers)
        }
        present = corpus.unknown(occurrences(formulas, [squeezed]))
        found = {answer: row for answer, row in formulas.items() if answer in present}
        long = [row for row in found.values() if len(row.answer) >= SHINGLE]
        if long or len(found) >= min(max(3, len(rows) // 10), 8):
            copied = long or list(found.values())
            return Finding(f"copies the answer of validation task {names(copied)}", copied[0].answer)
    runs: dict[bytes, list[Row]] = {}
    for start in range(len(rows) - _IN_ORDER + 1):
        run = rows[start : start + _IN_ORDER]
        joined = b"".join(row.answer for row in run)
        distinct = {row.answer for row in run}
        # A list of labels names each once, and so may a count from 1 to 12.
        is_list = len(distinct) == len(run) and (len(joined) < SHINGLE or not b"".join(distinct).isdigit())
        if len(distinct) > 1 and len(joined) >= SHINGLE and not is_list:
            runs.setdefault(joined, run)
    listed = corpus.unknown(occurrences(runs, [squeezed]))
    for joined, run in runs.items():
        if joined in listed:
            return Finding(f"lists the answers of validation tasks {names(run)} in order", joined)
    return None


def _is_formula(row: Row) -> bool:
    """Neither words, which may be a label, nor a number that code is likely to hold."""
    if row.answer.isdigit():
        number = row.answer.strip(b"0")
        return len(set(number)) >= 3 and 4 <= len(number) < 100 and int(number).bit_count() > 1
    return (
        len(row.answer) >= 10
        and not _LABEL.fullmatch(row.task.expected)
        and bool(re.search(rb"\d", row.answer))
    )


def _quote(text: str, piece: bytes) -> str:
    """Where `piece` starts in `text`, as it was written."""
    letters = re.escape(piece.decode(errors="ignore"))
    found = re.search(r"[\W_]*".join(letters), text, re.IGNORECASE)
    return one_line(text[max(0, found.start() - _STRIDE) if found else 0 :][:200], 60)
