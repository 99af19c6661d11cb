"""What `coevolve init` gets from a benchmark's `scaffold` module."""

import json
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Scaffold:
    benchmark: str
    """The `[benchmark]` section, as commented TOML."""
    baselines: list[str]
    notes: list[str] = field(default_factory=list)
    """What the user should know, a line each."""
    proposer: str = '[proposer]\nkind = "recipe"  # needs no LLM and costs nothing\n'
    """The `[proposer]` section, unless the user chose one."""


def toml_value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # JSON is TOML, but for DEL


def toml_line(key: str, value: object, comment: str = "") -> str:
    return f"{key} = {toml_value(value)}" + (f"  # {comment}" if comment else "")
