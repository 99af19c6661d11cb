"""Lend an agent the user's login, and nothing else of its folder.

That folder also holds hooks and settings that run outside any sandbox, so the agent gets a copy of the one
file. A refresh may void the old token, so new tokens are carried across, both ways, while the agent runs.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from coevolve.atomic import replace_file
from coevolve.proposers.agents.logs import read_object

_TOKENS = {"accessToken", "refreshToken", "access_token", "refresh_token", "id_token", "access", "refresh"}
_DATES = {"expiresAt", "refreshTokenExpiresAt", "expires", "last_refresh"}
_KEYS = {"key", "token", "OPENAI_API_KEY"}


class Login:
    """The JSON file `source`, or only its `entry` where it holds other logins too."""

    def __init__(self, source: Path, entry: str | None = None) -> None:
        self._source, self._name, self._entry = source.resolve(), source.name, entry
        self._lent: dict[str, Any] = {}
        self._copy: Path | None = None

    def __bool__(self) -> bool:
        return bool(self._part(read_object(self._source)))

    def sync(self, folder: Path) -> list[str]:
        """Bring the copy in `folder` and the original in step. Returns the secrets that they hold."""
        copy = folder / self._name
        whole = read_object(self._source)
        original = self._part(whole)
        # Each attempt has a new folder, and the user's own session may refresh at any time.
        if original and (copy != self._copy or original != self._lent):
            self._copy, self._lent = copy, original
            with suppress(IsADirectoryError):
                replace_file(copy, json.dumps(original), private=True)
        elif original and (renewed := _renewed(original, read_object(copy))) != original:
            with suppress(OSError):  # The next call tries again; the agent itself could do no more.
                replace_file(self._source, json.dumps(whole | renewed, indent=2), private=True)
                self._lent = renewed
        return [*_secrets(original), *_secrets(self._lent)]

    def _part(self, whole: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in whole.items() if self._entry in (None, key)}


def _renewed(old: dict[str, Any], new: Any) -> dict[str, Any]:
    """`old` with the tokens and dates of `new`. The agent can add, remove or change nothing else."""
    if not isinstance(new, dict):
        return old
    renewed = dict(old)
    for key, value in old.items():
        if isinstance(value, dict):
            renewed[key] = _renewed(value, new.get(key))
        elif key in _TOKENS | _DATES and new.get(key) and type(new[key]) is type(value):
            renewed[key] = new[key]
    return renewed


def _secrets(login: dict[str, Any]) -> Iterator[str]:
    for key, value in login.items():
        if isinstance(value, dict):
            yield from _secrets(value)
        elif key in _TOKENS | _KEYS and isinstance(value, str):
            yield value
