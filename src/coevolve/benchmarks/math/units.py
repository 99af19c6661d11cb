"""Take the units off an answer. math-verify's own way is switched off: it makes 2 of 2m, and x + of x + c."""

import re
from collections import Counter
from typing import NamedTuple

# The spellings of one unit each.
_MEASURES = (
    *("m|met(er|re)s?", "cm|centimet(er|re)s?", "mm|millimet(er|re)s?", "km|kilomet(er|re)s?"),
    *("in|inch(es)?", "ft|foot|feet", "yds?|yards?", "mi|miles?", "nautical", "fl|fluid", "lightyears?"),
    *("g|grams?", "kg|kilograms?", "mg|milligrams?", "lbs?|pounds?", "oz|ounces?", "%"),
    *("[lL]|lit(er|re)s?", "m[lL]|millilit(er|re)s?", "gal|gallons?", "rad|radians?"),
    *("s|secs?|seconds?", "mins?|minutes?", "h|hrs?|hours?", "days?", "weeks?", "months?", "yrs?|years?"),
    *("K|kelvins?", "N|newtons?", "J|joules?", "W|watts?", "kW|kilowatts?", "V|volts?"),
)
_KNOWN = (*_MEASURES, "circ|deg|degrees?", "C|celsius", "F|fahrenheit")  # 30° may stand for 30°C
_RAISED = f"(?i:{'|'.join(_MEASURES)}|units?)"  # square tiles are just tiles
_SPELLINGS = (
    (r"\\Omega", " ohm"),
    (r"\\mu *", "μ"),
    (r"(?i)\b([ap])\.m\b", r"\1m"),
    (r"\bmph\b", "mi/h"),
    (r"\bkm?ph\b", "km/h"),
    (r"(?<=\w) +in +(?=\w)", " "),  # "in all" is no inch
    (r"\blight[ -](?=y)", "light"),
    (r"\b(per|an?|each|every) +(?=\w)", "/"),
    (r"(?<=\w) +squared\b", "^2"),
    (r"(?<=\w) +cubed\b", "^3"),
    (rf"\b(?:sq|square)[. ]+({_RAISED})\b", r"\1^2"),
    (rf"\b(?:cu|cubic)[. ]+({_RAISED})\b", r"\1^3"),
)
_WRITTEN = r"\\(?:text[a-z]*|mathrm|mbox)\s*"
_NOUN = r"(?!abc|a?[^\Waeiou]+(?<!s)\b)[A-Za-z][a-z]{2,}"  # men and ants, unlike the products mgh and axy
_UNIT = (
    rf"{_WRITTEN}\{{(?:[^{{}}]|\^\{{-?\d\}})*\}}"
    r"|\^\{?\\circ\}?\s*[CF]?|[ckm]m|kg|ft|m[lL]|m(?=/s)|[\u4e00-\u9fff]++|\\Omega"
    rf"|(?<=[\s/~])(?>(?:{'|'.join(_KNOWN)}|[km]ph|sq|cu|of|{_NOUN})\b)"  # without the space, m is a variable
)
_UNITS = rf"(?:(?:{_UNIT})(?:\^\{{?-?\d\}}?)?(?:[\s/.~]|\\[,:; ]|\\cdot)*+)+"
_NUMBER = r"(?:\s*\w+\s*=)?(?:\\[a-z]++|[^a-zA-Z])*?(?:[\d})%]|\\pi)"
_VALUE = rf"{_NUMBER}|.*?[\w)\]]\s*(?={_WRITTEN})"  # units that are set as text may follow anything
_QUANTITY = re.compile(rf"(?P<value>{_VALUE})(?:\s|~|\\[,:; ])*(?P<units>{_UNITS})")
SCALE_WORD = (
    r"(hundred|thousand|\w+illion)(th)?s?|lakhs?|crores?|dozens?|half|halves|squared|cubed|factorial"
    r"|(third|(four|fif|six|seven|eigh|nin|ten|twelf)th)s?(?! grade)"
)
_CHANGES_THE_VALUE = re.compile(
    r"\b((?-i:[einrxyzα-ω])|infty|(?<![\^-])\d+|alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa"
    r"|lambda|mu|nu|xi|omicron|pi|rho|sigma|tau|upsilon|phi|chi|psi|omega"
    r"|(a|arc?)?(sine?|cos(ine|ec)?|tan|cot|csc)h?[xyz]?|sech|arcsec|(log|ln|exp|sqrt)[nxyz]?|abs|root \w+"
    rf"|two|three|four|five|six|seven|eight|nine|tens?|{SCALE_WORD}"
    r"|doubled|tripled|plus|minus|times [b-z]|not|or|than|least|most)\b(?!-)|[万亿或]",
    re.IGNORECASE,
)

Units = frozenset[tuple[str, int]]
"""Names with their powers."""


class Quantity(NamedTuple):
    value: str
    units: Units


def quantities(answer: str, *, letters: bool = True) -> list[Quantity]:
    """One for each member of a list. Without `letters`, a single letter is a variable even after a space."""
    members = []
    for value in re.split(r"(?<!\\),", answer):
        units = ""
        if found := _QUANTITY.fullmatch(value):
            is_variable = not letters and re.fullmatch(r"([a-zA-Z](\^\S+)?[\s/]*\b)+\W*", found["units"])
            if not is_variable and not _CHANGES_THE_VALUE.search(plain := _plain(found["units"])):
                value, units = found["value"], plain
        members.append(Quantity(value.strip(), _powers(f"% {units}" if "%" in value else units)))
    return members


def units_differ(wanted: list[Quantity], given: list[Quantity]) -> bool:
    """A member of a list is held against those of the same value, or else against all that have units."""
    with_units = [each for each in wanted if each.units]
    for value, units in given:
        rivals = [each for each in with_units if each.value == value] or with_units
        if units and rivals and not any(_agree(units, each.units) for each in rivals):
            return True
    return False


def _agree(one: Units, other: Units) -> bool:
    """One side may say more, as in "kg of flour", but not by a measure, as in "kg per day"."""
    return (one <= other or other <= one) and not any(name in _MEASURES for name, _ in one ^ other)


def _plain(units: str) -> str:
    """Without typesetting, and with powers and rates as signs."""
    units = re.sub(r"[{}]", "", re.sub(rf"{_WRITTEN}|\\cdot|\\[,:; ]|~", " ", units))
    for spelling, plain in _SPELLINGS:
        units = re.sub(spelling, plain, units)
    return units


def _powers(units: str) -> Units:
    powers = Counter[str]()
    for below, part in enumerate(units.split("/")):
        for word, power in re.findall(r"([^\W\d_]+|%)[\s.^]*(-?\d)?", part):
            powers[_name(word)] += int(power or 1) * (-1 if below else 1)
    return frozenset(powers.items())


def _name(word: str) -> str:
    """Equal for the spellings of one unit. Case counts in a known symbol only."""
    known = (unit for unit in _KNOWN if re.fullmatch(unit, word, re.IGNORECASE if word[2:] else 0))
    return next(known, word.lower().removesuffix("s"))
