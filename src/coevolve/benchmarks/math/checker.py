"""The worker that compares answers. SymPy can run for ever on a short input, so it gets a process to kill."""

import logging
import re
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

from math_verify import ExprExtractionConfig, LatexExtractionConfig, parse, verify

from coevolve.benchmarks.math.boxes import OPENING, readings
from coevolve.benchmarks.math.notation import as_latex
from coevolve.benchmarks.math.units import SCALE_WORD, quantities, units_differ
from coevolve.execution import Link

_SMALL = re.compile(r"(?<![\d.])0?\.(0+)[1-9]|10\^\{?-(\d{1,3})")
_TYPESETTING = re.compile(r"\\(text[a-z]*|math[a-z]+)|[{}\s]")
_KEEPING_UNITS = replace(LatexExtractionConfig().normalization_config, units=False)
_IN_PROSE = [LatexExtractionConfig(normalization_config=_KEEPING_UNITS), ExprExtractionConfig()]
_IN_A_BOX = [LatexExtractionConfig(boxed_match_priority=0, normalization_config=_KEEPING_UNITS)]

Parsed = list[Any]
"""An answer as an expression where it parses, and as text."""


class Checker:
    def __init__(self, setup: Any, link: Link) -> None:
        logging.disable(logging.WARNING)  # math-verify warns that its own time limits are off
        # Whatever is compiled now, no fork has to compile again.
        checked = self([r"\frac{\sqrt{2}}{2}, (1, x^2)", r"So $\boxed{(1, x \cdot x), \frac{1}{\sqrt{2}}}$."])
        if not (checked and checked["right"]):  # it swallows its parser's errors, so all would score 0
            raise RuntimeError("math-verify finds equal answers unequal; install it again")

    def __call__(self, request: list[str] | None) -> dict[str, Any] | None:
        """No request only asks whether the worker has started."""
        if request is None:
            return None
        expected, reply = request
        # A box that does not parse must not give way to a number in the working.
        answers = list(map(_parsed, readings(reply))) if OPENING.search(reply) else [_in_prose(reply)]
        right = any(_is_right(expected, answer) for answer in answers)
        return {"right": right, "found": _said(answers[0]) if answers else ""}


def _in_prose(reply: str) -> Parsed:
    """math-verify reads only the number of "5 million", so the word is put back."""
    answer = list(parse(reply, _IN_PROSE, parsing_timeout=None))
    said = _said(answer)
    scaled = said and re.match(rf"(?i)\$? +({SCALE_WORD})\b(?!-)", reply.rpartition(said)[2])
    return _parsed(as_latex(f"{said} {scaled[1]}")) if scaled else answer


def _is_right(expected: str, answer: Parsed) -> bool:
    latex = (readings(expected) or [as_latex(expected)])[-1]
    # In LaTeX a space means nothing, so $2 m$ and \pi h^2 are products.
    wanted = quantities(as_latex(_said(_parsed(latex))), letters=not re.search(r"[$\\]", expected))
    given = quantities(as_latex(_said(answer)))
    if units_differ(wanted, given):  # first, since as products 12 mm and 12 m^2 are equal
        return False
    if _equal(latex, answer):
        return True
    value, its_value = (",".join(each.value for each in side) for side in (wanted, given))
    return any(each.units for each in wanted + given) and _equal(value, _parsed(its_value))


def _equal(expected: str, answer: Parsed) -> bool:
    word, letters = (_TYPESETTING.sub("", text).casefold() for text in (expected, _said(answer)))
    if _is_word(word) and letters.isalpha():  # as a product of letters, "east" would equal "seat"
        return word == letters
    places = _places(f"{expected} {_said(answer)}")
    return bool(verify(_parsed(expected), answer, float_rounding=places, timeout_seconds=None))


def _parsed(latex: str) -> Parsed:
    """Boxed, all of it is read and not one part."""
    return list(
        parse(rf"$\boxed{{{latex}}}$", _IN_A_BOX, extraction_mode="first_match", parsing_timeout=None)
    )


def _said(answer: Parsed) -> str:
    return next((each for each in answer if isinstance(each, str)), "")


def _is_word(text: str) -> bool:
    """Unlike the products ab, mgh and abc."""
    spoken = re.fullmatch("[a-z]{3,}", text) and re.search("[aeiou]", text)
    return bool(spoken) and text not in ascii_lowercase


def _places(text: str) -> int:
    """Decimal places to compare: six, or enough for four digits of the smallest number."""
    return max([6, *(4 + (len(zeros) or int(power)) for zeros, power in _SMALL.findall(text))])
