"""The base of every section of coevolve.toml. Each part declares its own section next to its code."""

import json
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from coevolve.errors import InputError


class Settings(BaseModel):
    # Strict, so that `workers = true` is a mistake and not one worker.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, section: str, values: Mapping[str, Any]) -> Self:
        """Validate one section, and name its first mistake in one line."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            # A misspelt key also shows up as a missing one; the misspelling is the cause.
            first = min(error.errors(), key=lambda mistake: mistake["type"] != "extra_forbidden")
            key = ".".join(map(str, first["loc"]))
            if first["type"] == "extra_forbidden":
                raise InputError(f"[{section}] has no key {key!r}{hint(key, cls.model_fields)}") from None
            if first["type"] == "missing":
                raise InputError(f"[{section}] needs the key {key!r}") from None
            if first["type"] == "list_type" and isinstance(text := first["input"], str):
                listed = json.dumps(text.split() if key.endswith(("command", "check")) else [text])
                raise InputError(f"[{section}] {key} must be a list; write {key} = {listed}") from None
            subject = f"{key} = {first['input']!r}: " if key else ""
            raise InputError(f"[{section}] {subject}{first['msg'].removeprefix('Value error, ')}") from None


def hint(wrong: str, known: Collection[str]) -> str:
    """The end of a message about an unknown name: the likely one, or else all of them."""
    close = get_close_matches(wrong.lower(), known, n=1)
    return f"; did you mean {close[0]!r}?" if close else f"; choose from {', '.join(known)}"
