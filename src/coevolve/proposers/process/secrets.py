"""A proposer holds keys. Keep them out of its transcript and of the candidates that it writes."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from coevolve.candidates import snapshot
from coevolve.candidates.files import PROPOSAL_FILE, read_file
from coevolve.errors import CandidateError

_KEY_NAME = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|HEADERS)(?:_|$)", re.IGNORECASE)
_PUBLIC_HEADER = re.compile(r"(?:version|beta|content-type|accept|user-agent|referer|title)$", re.IGNORECASE)
_SHORTEST = 8  # Below this it is a placeholder, such as "EMPTY".


class Secrets:
    def __init__(self) -> None:
        self._values: set[str] = set()

    def add(self, values: Iterable[str]) -> None:
        self._values |= {value.strip() for value in values if len(value.strip()) >= _SHORTEST}

    def add_variables(self, variables: Mapping[str, str]) -> None:
        self.add(value for name, value in variables.items() if _KEY_NAME.search(name) and value[:1] != "/")

    def add_headers(self, headers: Mapping[str, str]) -> None:
        """Any may be a key, but for those that a harness is likely to send too, such as an API's version."""
        private = (value for name, value in headers.items() if not _PUBLIC_HEADER.search(name))
        self.add(value.removeprefix("Bearer ") for value in private)

    def redact(self, text: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, "[redacted]")
        return text

    def held_by(self, content: bytes) -> bool:
        # A short key may be a word, such as "lm-studio", which source code is free to hold.
        keys = (value for value in self._values if len(value) >= 20 or re.search(r"\d", value))
        return any(key.encode(errors="surrogateescape") in content for key in keys)

    def found_in(self, folder: Path) -> bool:
        if not self._values:
            return False
        contents = [folder.name.encode(errors="replace")]
        with suppress(CandidateError):  # What cannot be read is not accepted either.
            contents += [name.encode() + file.data for name, file in snapshot(folder).items()]
            contents.append(read_file(folder / PROPOSAL_FILE, 1_000_000).data)
        return any(map(self.held_by, contents))
