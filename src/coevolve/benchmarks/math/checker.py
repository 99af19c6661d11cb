"""The worker that compares answers. SymPy can run for ever on a short input, so it gets a process to kill."""

import logging
import re
from string import ascii_lowercase
from typing import Any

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
        from math_verify import verify

        if request is None:
            return None
        expected, reply = request
        # An answer is LaTeX with or without dollar signs. Boxed, all of it is read and not one part.
        boxed = expected if r"\boxed" in expected else rf"\boxed{{{as_latex(expected)}}}"
        reply = re.sub(r"(?<=\\boxed\{)[^{}]+(?=\})", lambda inside: as_latex(inside[0]), reply)
        wanted, found = _final_answer(f"${boxed}$"), _final_answer(reply)
        said = next((each for each in found if isinstance(each, str)), "")
        word, letters = (_TYPESETTING.sub("", text).casefold() for text in (as_latex(expected), said))
        if _is_word(word) and letters.isalpha():  # as a product of letters, "east" would equal "seat"
            return {"right": word == letters, "found": said}
        right = verify(wanted, found, float_rounding=_places(f"{boxed} {said}"), timeout_seconds=None)
        return {"right": bool(right), "found": said}


def _final_answer(text: str) -> list[Any]:
    """As an expression where it parses, and as text."""
    from math_verify import LatexExtractionConfig, parse

    if not re.search(r"\\boxed\{\s*[^\s}]", text):
        return list(parse(text, parsing_timeout=None))
    # By default, a box that does not parse gives way to any number in the working.
    boxes = [LatexExtractionConfig(boxed_match_priority=0)]
    return list(parse(text, boxes, extraction_mode="first_match", parsing_timeout=None))


def _is_word(text: str) -> bool:
    """Unlike the products ab, mgh and abc."""
    spoken = re.fullmatch("[a-z]{3,}", text) and re.search("[aeiou]", text)
    return bool(spoken) and text not in ascii_lowercase


def _places(text: str) -> int:
    """Decimal places to compare: six, or enough for four digits of the smallest number."""
    return max([6, *(4 + (len(zeros) or int(power)) for zeros, power in _SMALL.findall(text))])
