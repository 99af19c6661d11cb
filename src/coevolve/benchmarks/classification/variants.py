"""Give one spelling to labels that scoring cannot tell apart, or that differ by full-width form."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from coevolve.benchmarks.classification.form import Form

_OTHER_WIDTH = re.compile("[\u3000\uff00-\uffef]+")


def commonest(labels: Iterable[str]) -> dict[str, str]:
    """From each rarer spelling to the commonest one."""
    form, usual = Form(), dict[frozenset[str], str]()
    return {
        label: spelling
        for label, _ in Counter(labels).most_common()
        if (spelling := usual.setdefault(form.key(_plain_width(label)), label)) != label
    }


def respelt(label: str, form: Form, spellings: dict[str, str]) -> str:
    """The label with its members spelt as given. One that needs no change stays as it was typed."""
    members = form.members(label)
    if spellings.keys().isdisjoint(members):
        return label
    return form.prefix + form.separators[:1].join(spellings.get(member, member) for member in members)


def letters(spellings: dict[str, str]) -> list[tuple[str, str]]:
    """Where a label is a single letter, its case may be all that it says."""
    return [
        (a, b) for a, b in spellings.items() if len(a) == len(b) == 1 and _plain_width(a) != _plain_width(b)
    ]


def _plain_width(text: str) -> str:
    """NFKC on the whole text would also make x2 of x²."""
    return _OTHER_WIDTH.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
