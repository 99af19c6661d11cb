"""Read labels that may be sets, and the replies that should be labels."""

import re

from coevolve.kit.protocol import Setting


def split_members(text: str, separators: str) -> list[str]:
    pieces = re.split(f"[{re.escape(separators)}]", text) if separators else [text]
    return [piece.strip() for piece in pieces if piece.strip()]


def members(label: str, setting: Setting) -> list[str]:
    """The parts of a label, sorted, so that `a;b` and `b; a` are the same answer."""
    return sorted(set(split_members(label, setting.separators)))


def named_in(reply: str, setting: Setting) -> list[str]:
    """The valid labels that a reply names, sorted, whatever it wraps them in. For open answers, its parts."""
    parts = members(reply, setting)
    if not setting.labels or set(parts) <= set(setting.labels):
        return parts
    text = reply.casefold()
    present = {label.casefold(): label for label in setting.labels if label and label.casefold() in text}
    if not present:
        return []
    # The longest first, and whole words only: "not spam" is not "spam", and "none" is not "no".
    choices = "|".join(map(re.escape, sorted(present, key=len, reverse=True)))
    found = [present[name] for name in re.findall(f"(?<![a-z0-9])(?:{choices})(?![a-z0-9])", text)]
    return sorted(set(found if setting.separators else found[:1]))


def valid_label(reply: str, setting: Setting, fallback: str) -> str:
    """The labels that a reply names, as the data writes them, or `fallback` where it names none."""
    return setting.separators[:1].join(named_in(reply, setting)) or fallback
