"""How a data set writes its answers, and so when a reply is right."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from pydantic import Field, field_validator

from coevolve.kit.labels import split_members
from coevolve.settings import Settings

_LEAD_IN = re.compile(r"\**(?:(?:final )?answer|label)\W{0,2}[:：]\**\s*", re.IGNORECASE)
_ONE_MARK = re.compile(r"(.)(?:\1| )*")
_WRAPPERS = {'"': '"', "'": "'", "`": "`", "*": "*", "“": "”", "「": "」"}


class Form(Settings):
    prefix: str = ""
    """What every label starts with, such as `charge:`. A reply may leave it out."""
    markers: list[str] = Field(default=[])
    """What a reply may put before and after its answer."""
    separators: str = ""
    """Where answers are sets: the characters between members. The first is the one to write."""
    loose_separators: str = ""
    """More characters that count as separators, when a reply and a label are compared."""
    case_sensitive: bool = False

    @field_validator("markers")
    @classmethod
    def _pair(cls, markers: list[str]) -> list[str]:
        if markers and (len(markers) != 2 or not all(markers)):
            raise ValueError("give an opening and a closing marker, or none")
        return markers

    def matches(self, reply: str, label: str) -> bool:
        """The whole reply must be the label: one that lists several is never right by containing it."""
        wanted = self.key(label)
        return bool(wanted) and self.key(self.unmarked(reply)) == wanted

    def key(self, answer: str) -> frozenset[str]:
        """Equal for two ways of writing the same answer."""
        members = split_members(self._trimmed(answer), self.separators + self.loose_separators)
        composed = (unicodedata.normalize("NFC", _unwrapped(member)) for member in members)
        return frozenset(composed if self.case_sensitive else map(str.casefold, composed))

    def bare(self, label: str) -> str:
        """A label as harnesses see it."""
        return label.strip().removeprefix(self.prefix).strip()

    def members(self, label: str) -> list[str]:
        return split_members(self.bare(label), self.separators)

    def all_members(self, labels: Iterable[str]) -> list[str]:
        """Each once, in order of appearance."""
        return list(
            dict.fromkeys(member for label in dict.fromkeys(labels) for member in self.members(label))
        )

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


def speller(form: Form, labels: list[str]) -> Callable[[str], str]:
    """Turns a reply into its label as the data first writes it. Any other only loses its markers."""
    known = {form.key(label): label for label in reversed(dict.fromkeys(labels))}
    parts = {form.key(member): member for member in reversed(form.all_members(labels))}

    def spell(reply: str) -> str:
        answer = form.unmarked(reply).strip()
        if label := known.get(form.key(answer)):
            return label
        members = [parts.get(form.key(member), "") for member in form.members(answer)]
        if members and all(members):  # a new combination of known members
            return form.prefix + form.separators[:1].join(dict.fromkeys(members))
        return answer

    return spell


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
