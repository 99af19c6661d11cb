"""Write answers as people type them in the LaTeX that math-verify reads."""

import re
import unicodedata
from decimal import Decimal

# Not 2e-1, which may as well be twice Euler's number less one.
_E_NOTATION = re.compile(r"(?!-?[2-9]e[-+]\d$)-?\d+(\.\d+)?[eE][-+]?\d{1,3}")
_SPACED_THOUSANDS = re.compile(r"-?\d{1,3}(\s\d{3})+(\.\d+)?")
_REWRITES = (
    (r"(?<![\\A-Za-z])pi(?![A-Za-z])|π", r"\\pi "),
    (r"√\s*(\d+|[A-Za-z]|\([^()]*\))", r"\\sqrt{\1}"),
    (r"\*\*", "^"),
    ("°", r"^\\circ "),
    ("[×·]", r"\\cdot "),
    ("∞", r"\\infty "),
    (r"^(-?\d+) (\d+)/(\d+)$", r"\1\\frac{\2}{\3}"),  # a mixed number
)


def as_latex(answer: str) -> str:
    text = answer.replace(r"\$", "").replace("$", "").strip().removesuffix(".")
    if _E_NOTATION.fullmatch(text):
        return f"{Decimal(text):f}"
    if _SPACED_THOUSANDS.fullmatch(text):
        return "".join(text.split())
    text = re.sub("⁻?[⁰¹²³⁴-⁹]+", lambda power: f"^{{{_spelt_out(power[0])}}}", text)
    text = re.sub("[¼-¾⅐-⅞]", lambda fraction: f" {_spelt_out(fraction[0])}", text).strip()
    for typed, latex in _REWRITES:
        text = re.sub(typed, latex, text)
    return text


def _spelt_out(signs: str) -> str:
    return unicodedata.normalize("NFKC", signs).replace("⁄", "/").replace("−", "-")
