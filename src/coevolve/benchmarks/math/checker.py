"""The worker that compares answers. SymPy can run for ever on a short input, so it gets a process to kill."""

import logging
import re
from collections.abc import Iterator
from string import ascii_lowercase
from typing import Any

from coevolve.benchmarks.math.boxes import OPENING, readings
from coevolve.benchmarks.math.notation import as_latex
from coevolve.execution import Link

_SMALL = re.compile(r"(?<![\d.])0?\.(0+)[1-9]|10\^\{?-(\d{1,3})")
_TYPESETTING = re.compile(r"\\(text[a-z]*|math[a-z]+)|[{}\s]")


class Checker:
    def __init__(self, setup: Any, link: Link) -> None:
        logging.disable(logging.WARNING)  # math-verify warns that its own time limits are off
        # Whatever is imported or compiled now, no fork has to do again.
        checked = self([r"\frac{\sqrt{2}}{2}, (1, x^2)", r"So $\boxed{(1, x \cdot x), \frac{1}{\sqrt{2}}}$."])
        if not (checked and checked["right"]):  # it swallows its parser's errors, so all would score 0
            raise RuntimeError("math-verify finds equal answers unequal; install it again")

    def __call__(self, request: list[str] | None) -> dict[str, Any] | None:
        """No request only asks whether the worker has started."""
        if request is None:
            return None
        expected, reply = request
        # An answer is LaTeX with or without dollar signs. Boxed, all of it is read and not one part.
        parts = (readings(expected) or [[as_latex(expected)]])[-1]
        said = ""
        for found in _answers(reply):
            if _equal(parts, found):
                return {"right": True, "found": _said(found)}
            said = said or _said(found)
        return {"right": False, "found": said}


def _answers(reply: str) -> Iterator[list[Any]]:
    from math_verify import parse

    if OPENING.search(reply):  # a box that does not parse must not give way to a number in the working
        yield from map(_parsed, readings(reply))
    else:
        yield parse(reply, parsing_timeout=None)


def _equal(parts: list[str], found: list[Any]) -> bool:
    from math_verify import verify

    expected, said = ", ".join(parts), _said(found)
    word, letters = (_TYPESETTING.sub("", text).casefold() for text in (expected, said))
    if _is_word(word) and letters.isalpha():  # as a product of letters, "east" would equal "seat"
        return word == letters
    places = _places(f"{expected} {said}")
    return bool(verify(_parsed(parts), found, float_rounding=places, timeout_seconds=None))


def _parsed(parts: list[str]) -> list[Any]:
    """As an expression where it parses, and as text."""
    from math_verify import LatexExtractionConfig, parse

    boxes = [LatexExtractionConfig(boxed_match_priority=0)]
    text = rf"$\boxed{{{', '.join(parts)}}}$"
    return list(parse(text, boxes, extraction_mode="first_match", parsing_timeout=None))


def _said(found: list[Any]) -> str:
    return next((each for each in found if isinstance(each, str)), "")


def _is_word(text: str) -> bool:
    """Unlike the products ab, mgh and abc."""
    spoken = re.fullmatch("[a-z]{3,}", text) and re.search("[aeiou]", text)
    return bool(spoken) and text not in ascii_lowercase


def _places(text: str) -> int:
    """Decimal places to compare: six, or enough for four digits of the smallest number."""
    return max([6, *(4 + (len(zeros) or int(power)) for zeros, power in _SMALL.findall(text))])
