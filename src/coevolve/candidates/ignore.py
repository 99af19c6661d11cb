"""What a snapshot leaves out: what git would ignore, our own files, environments and keys."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import translate
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from coevolve.candidates.files import read_file


def _any_of(*names: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, names)), re.IGNORECASE)


ENV_FILE = _any_of("*.env", ".env.*", ".envrc*")
_KEYS = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "id_rsa*", "id_ecdsa*", "id_ed25519*"),
    *(".ssh", ".aws", ".gnupg", ".secrets", "credentials.json", ".credentials.json", "client_secret*.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml"),
)
KEY_FILE = _any_of(*_KEYS, ".envrc*")
_NEVER = _any_of(*_KEYS, ".git", ".coevolve", "coevolve.toml", "__pycache__", ".DS_Store")
# A key file under any name: PEM, or a cloud account's JSON around it.
_PRIVATE_KEY = re.compile(rb'(\A\s*|"private_key"\s*:\s*")-----BEGIN [A-Z ]*PRIVATE KEY')


class Rules(NamedTuple):
    """One ignore file, and the folder that its patterns are relative to."""

    base: Path
    spec: GitIgnoreSpec


def is_environment(folder: Path) -> bool:
    return any(os.access(folder / mark, os.F_OK) for mark in ("pyvenv.cfg", "conda-meta"))


def never_taken(path: Path, is_folder: bool) -> bool:
    return bool(_NEVER.match(path.name)) or (is_folder and is_environment(path))


def holds_private_key(data: bytes) -> bool:
    return bool(_PRIVATE_KEY.search(data[:4096]))


def compile_patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Like git, pass over a line that is no pattern."""
    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
    return GitIgnoreSpec(patterns, backend="simple")


def rules_in(folder: Path, name: str = ".gitignore") -> list[Rules]:
    path = folder / name
    if path.is_symlink() or not path.is_file():
        return []
    text = read_file(path, 1_000_000).data.decode("utf-8-sig", "replace")
    return [Rules(folder, compile_patterns(text.splitlines()))]


def rules_above(folder: Path) -> list[Rules]:
    """What the repository around `folder` ignores. Nothing, if `folder` is itself no part of it."""
    line = [folder, *folder.parents]
    top = next((depth for depth, path in enumerate(line) if (path / ".git").exists()), None)
    if top is None:
        return []
    rules = rules_in(line[top], ".git/info/exclude")
    for path in reversed(line[:top]):
        rules += rules_in(path.parent)
        if path.name == ".coevolve" or ignored(path, True, rules):
            return []
    return rules


def ignored(path: Path, is_folder: bool, rules: list[Rules]) -> bool:
    for base, spec in reversed(rules):  # The nearest file with an opinion decides.
        verdict = spec.check_file("/".join(path.parts[len(base.parts) :]) + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False
