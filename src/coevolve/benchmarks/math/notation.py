"""Write answers as people type them in the LaTeX that math-verify reads."""

import re
import unicodedata
from decimal import Decimal

# Not 2e-1, which may as well be twice Euler's number less one.
_E_NOTATION = re.compile(r"(?!-?[2-9]e[-+]\d$)-?\d+(\.\d+)?[eE][-+]?\d{1,3}")
_SPACED_THOUSANDS = re.compile(r"-?\d{1,3}(\s\d{3})+(\.\d+)?")
_REWRITES = (
    (r"√\s*(\d+(?:\.\d+)?|pi|[A-Za-zπ]|\\[a-z]+|\([^()]*\)|\{[^{}]*\})", r"\\sqrt{\1}"),
    (r"(?<![\\A-Za-z])pi(?![A-Za-z])|π", r"\\pi "),
    (r"\*\*", "^"),
    # Percent becomes its sign, which math-verify reads only outside of text.
    (r"(?:\\[,:; ])?(\\(?:text|mathrm|mbox)\{)? ?(?:per ?cent\b|\\%)", r"\\%\1"),
    ("℃", "°C"),
    ("℉", "°F"),
    ("°", r"^\\circ "),
    ("[×·]", r"\\cdot "),
    ("∞", r"\\infty "),
    (r"\\infty(?=[a-z]{2})", "inf"),  # math-verify finds infinity in "infants"
    (r"^(-?\d+) (\d+)/(\d+)$", r"\1\\frac{\2}{\3}"),  # a mixed number
)


def as_latex(answer: str) -> str:
    text = answer.replace(r"\$", "").replace("$", "").strip()
    text = re.sub(r"(?<!\\right)\.$", "", text)
    text = re.sub(r"^\*\*(.+)\*\*$", r"\1", text)  # bold in Markdown, and no power
    if _E_NOTATION.fullmatch(text):
        return f"{Decimal(text):f}"
    if _SPACED_THOUSANDS.fullmatch(text):
        return "".join(text.split())
    text = re.sub("⁻?[⁰¹²³⁴-⁹]+", lambda power: f"^{{{_spelt_out(power[0])}}}", text)
    text = re.sub("[¼-¾⅐-⅞]", lambda sign: _fraction(sign[0]), text)
    for typed, latex in _REWRITES:
        text = re.sub(typed, latex, text)
    return text


def _fraction(sign: str) -> str:
    above, below = _spelt_out(sign).split("⁄")
    return rf"\frac{{{above}}}{{{below}}}"


def _spelt_out(signs: str) -> str:
    return unicodedata.normalize("NFKC", signs).replace("−", "-")
