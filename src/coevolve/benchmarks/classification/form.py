"""How a data set writes its answers, and so when a reply is right."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from coevolve.kit.labels import split_members

_LEAD_IN = re.compile(r"\**(?:(?:final )?answer|label)\W{0,2}[:：]\**\s*", re.IGNORECASE)
_ONE_MARK = re.compile(r"(.)(?:\1| )*")
_WRAPPERS = {'"': '"', "'": "'", "`": "`", "*": "*", "“": "”", "「": "」"}


@dataclass(frozen=True)
class Form:
    prefix: str = ""
    """What every label starts with, such as `charge:`. A reply may leave it out."""
    markers: tuple[str, ...] = ()
    """What a reply may put before and after its answer."""
    separators: str = ""
    """Where answers are sets: the characters between members. The first is the one to write."""
    loose_separators: str = ""
    """More characters that count as separators, when a reply and a label are compared."""
    case_sensitive: bool = False

    def matches(self, reply: str, label: str) -> bool:
        """The whole reply must be the label: one that lists several is never right by containing it."""
        wanted = self.key(label)
        return bool(wanted) and self.key(self.unmarked(reply)) == wanted

    def key(self, answer: str) -> frozenset[str]:
        """Equal for two ways of writing the same answer."""
        members = split_members(self._trimmed(answer), self.separators + self.loose_separators)
        return frozenset(self._folded(_unwrapped(member)) for member in members)

    def bare(self, label: str) -> str:
        """A label as harnesses see it."""
        return label.strip().removeprefix(self.prefix).strip()

    def members(self, label: str) -> list[str]:
        return split_members(self.bare(label), self.separators)

    def unmarked(self, reply: str) -> str:
        """The last marked part of a reply, or all of it. Models often stop before the closing marker."""
        if not self.markers:
            return reply
        opening, closing = self.markers
        marked = (
            reply.rpartition(closing)[0] if reply.rfind(closing) >= max(reply.rfind(opening), 0) else reply
        )
        return marked.rpartition(opening)[2]

    def _trimmed(self, answer: str) -> str:
        text = _unwrapped(" ".join(answer.split()))
        if found := _LEAD_IN.match(text):
            text = _unwrapped(text[found.end() :]) or text
        name = re.escape(self.prefix.rstrip(":： "))
        if name and (found := re.match(rf"{name}\s*[:：]", text, re.IGNORECASE)):
            return _unwrapped(text[found.end() :].strip())
        return text

    def _folded(self, member: str) -> str:
        composed = unicodedata.normalize("NFC", member)
        return composed if self.case_sensitive else composed.casefold()


class Spelling:
    """Turns a reply into the label that it stands for, as the data writes it."""

    def __init__(self, form: Form, labels: Iterable[str]) -> None:
        self._form = form
        self._labels: dict[frozenset[str], str] = {}
        self._members: dict[frozenset[str], str] = {}
        for label in dict.fromkeys(labels):
            self._labels.setdefault(form.key(label), label)
            for member in form.members(label):
                self._members.setdefault(form.key(member), member)

    def __call__(self, reply: str) -> str:
        """A reply that is no known label stays as it is, less its markers."""
        form = self._form
        answer = form.unmarked(reply).strip()
        if label := self._labels.get(form.key(answer)):
            return label
        members = [self._members.get(form.key(member), "") for member in form.members(answer)]
        if members and all(members):  # a new combination of known members
            return form.prefix + form.separators[:1].join(dict.fromkeys(members))
        return answer


def _unwrapped(text: str) -> str:
    """Without quotes, emphasis or a closing full stop around it. Never strips a text to nothing."""
    start, end = 0, len(text)
    while end - start > 1:
        if text[end - 1] in ".。 ":
            end -= 1
        elif text[start] == " ":
            start += 1
        elif end - start > 2 and _WRAPPERS.get(text[start]) == text[end - 1]:
            # ***** is a rating, and no emphasis. Looking once for each run of a mark keeps this linear.
            if text[start - 1 : start] != text[start] and _ONE_MARK.fullmatch(text, start, end):
                break
            start, end = start + 1, end - 1
        else:
            break
    return text[start:end]
