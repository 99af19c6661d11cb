"""Tell which of a solution's boxes hold its final answer. math-verify joins any that stand close."""

import re
from collections.abc import Callable
from typing import NamedTuple

from coevolve.benchmarks.math.notation import as_latex

OPENING = re.compile(r"\\(?:boxed|fbox)\s*\{(?!\s*\})")
_BRACES = re.compile(rf"(?P<box>{OPENING.pattern})|\\.|[{{}}]")
# What may stand between the members of a list: "and", "or", commas, "x_2 =" and typesetting.
_LISTING = re.compile(
    r"\b(and|or)\b|\b[a-z](_\{?\w\}?)?\s*=|\\(text[a-z]*|q?quad|[^a-z])|[\s,;$&{}*，、和或]", re.IGNORECASE
)
_CORRECTION = re.compile(
    r"\b(wait|no|actually|rather|instead|sorry|mistake|wrong|incorrect|correct(ed|ion)?|final answers?)\b",
    re.IGNORECASE,
)


class _Box(NamedTuple):
    before: str
    """The text since the box before it."""
    latex: str


def readings(solution: str) -> list[str]:
    """The final answer: the last box with those listed beside it.

    Then, if there are more, all boxes since the last correction: parts may each have a working of their own.
    """
    if not (boxes := _boxes(solution)):
        return []
    listed = _since(boxes, lambda between: _LISTING.sub("", between))
    standing = _since(boxes, _CORRECTION.search)
    return [listed] if standing == listed else [listed, standing]


def _since(boxes: list[_Box], divides: Callable[[str], object]) -> str:
    start = max((index for index, box in enumerate(boxes) if divides(box.before)), default=0)
    return ", ".join(dict.fromkeys(box.latex for box in boxes[start:]))


def _boxes(solution: str) -> list[_Box]:
    """Those that are closed, not empty, and hold no other."""
    boxes = []
    depth = end = opening = start = 0
    for mark in _BRACES.finditer(solution):
        if mark["box"]:
            depth, opening, start = 1, mark.start(), mark.end()
        elif depth and mark[0] == "{":
            depth += 1
        elif depth and mark[0] == "}" and not (depth := depth - 1):
            inside = " ".join(solution[start : mark.start()].split())
            boxes.append(_Box(solution[end:opening], as_latex(inside)))
            end = mark.end()
    return boxes
