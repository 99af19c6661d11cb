"""Take the units off an answer. math-verify's own way is switched off: it makes 2 of 2m, and x + of x + c."""

import re

# The spellings of one unit each.
_KNOWN = (
    *("m|met(er|re)s?", "cm|centimet(er|re)s?", "mm|millimet(er|re)s?", "km|kph|kilomet(er|re)s?"),
    *("in|inch(es)?", "ft|foot|feet", "yds?|yards?", "mi|mph|miles?", "sq|square", "cu|cubic"),
    *("g|grams?", "kg|kilograms?", "mg|milligrams?", "lbs?|pounds?", "oz|ounces?"),
    *("[lL]|lit(er|re)s?", "m[lL]|millilit(er|re)s?", "gal|gallons?", "circ|deg|degrees?", "rad|radians?"),
    *("s|secs?|seconds?", "mins?|minutes?", "h|hrs?|[km]ph|hours?", "days?", "yrs?|years?", "per"),
    *("C|[Cc]elsius", "F|[Ff]ahrenheit", "K|kelvins?", "N|newtons?", "J|joules?", "W|watts?", "V|volts?"),
)
_WRITTEN = r"\\(?:text[a-z]*|mathrm|mbox)\s*"
_UNIT = (
    rf"{_WRITTEN}\{{(?:[^{{}}]|\^\{{-?\d\}})*\}}"
    r"|\^\{?\\circ\}?\s*[CF]?|[ckm]m|kg|ft|m[lL]|m(?=/s)|[\u4e00-\u9fff]++"
    rf"|\\Omega|(?<=[\s/~])(?:{'|'.join(_KNOWN)}|(?!abc)[a-z]{{4,}})\b"  # without the space, m is a variable
)
_UNITS = rf"(?:(?:{_UNIT})(?:\^\{{?-?\d\}}?)?(?:[\s/.~]|\\[,:; ]|\\cdot)*+)+"
_NUMBER = r"(?:\s*\w+\s*=)?(?:\\[a-z]++|[^a-zA-Z])*?(?:[\d})%]|\\pi)"
_VALUE = rf"{_NUMBER}|.*?[\w)\]]\s*(?={_WRITTEN})"  # units that are set as text may follow anything
_QUANTITY = re.compile(rf"(?P<value>{_VALUE})(?:\s|~|\\[,:; ])*(?P<units>{_UNITS})")
_CHANGES_THE_VALUE = re.compile(
    r"\b([eixyz]|hundreds?|thousands?|\w+illions?|dozens?|half|halves|(third|fourth|fifth|tenth)s"
    r"|pi|squared|cubed|factorial|plus|minus|times (\d+|[b-z])|not|or|than|least|most)\b(?!-)|[万亿或]"
)


def without_units(answer: str, *, letters: bool = True) -> tuple[str, set[str]]:
    """The answer or list of answers, and the names of the units that it had.

    Without `letters`, a single letter is a variable even after a space.
    """
    values, names = [], set[str]()
    for member in re.split(r"(?<!\\),", answer):
        found = _QUANTITY.fullmatch(member)
        units = re.sub(rf"{_WRITTEN}|\\cdot", " ", found["units"]) if found else ""
        words = re.findall(r"[^\W\d_]+|%", re.sub(r"(?i)\b([ap])\.m\b", r"\1m", units))
        is_variable = not letters and re.fullmatch(r"([a-zA-Z](\^\S+)?[\s/]*\b)+\W*", units)
        if found and not is_variable and not _CHANGES_THE_VALUE.search(units):
            member = found["value"]
            names.update(*map(_names, words))
        values.append(member)
    return ",".join(values), names


def _names(word: str) -> set[str]:
    """Equal for the spellings of one unit."""
    return {unit for unit in _KNOWN if re.fullmatch(unit, word)} or {word.lower().removesuffix("s")}
