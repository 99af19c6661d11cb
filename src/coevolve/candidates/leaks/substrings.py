"""Look for many strings in one text, in time that grows with their sum and not their product."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

_FEW = 30
"""Up to so many searches at the speed of C cost less than one pass in Python."""
_SHORTEST = 10
_LONGEST_STRIDE = 12


def found_in(text: bytes, needles: set[bytes]) -> set[bytes]:
    long = {needle for needle in needles if len(needle) >= _SHORTEST}
    if len(long) <= _FEW:
        return {needle for needle in needles if needle in text}
    found = {needle for needle in needles - long if needle in text}
    # Wherever a needle lies, one of its first `stride` places is a multiple of `stride`.
    shortest = min(map(len, long))
    stride = min(shortest // 2, _LONGEST_STRIDE)
    width = shortest - stride + 1
    anchors = {needle[offset : offset + width] for needle in long for offset in range(stride)}
    hits = [at for at in range(0, len(text), stride) if text[at : at + width] in anchors]
    found |= long.intersection(text[start : start + shortest] for start in _starts(hits, stride))
    lengths: dict[bytes, set[int]] = defaultdict(set)
    for needle in long:
        if len(needle) > shortest:
            lengths[needle[:shortest]].add(len(needle))
    for start in _starts(hits, stride) if lengths else ():
        for length in lengths.get(text[start : start + shortest], ()):
            if (piece := text[start : start + length]) in long:
                found.add(piece)
    return found


def _starts(hits: list[int], stride: int) -> Iterator[int]:
    return chain.from_iterable(range(max(at - stride + 1, 0), at + 1) for at in hits)
