"""Read coevolve.toml."""

import re
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from coevolve.benchmarks import BENCHMARKS, Benchmark
from coevolve.errors import InputError
from coevolve.execution import ExecutionSettings, SandboxSettings
from coevolve.models import ModelSettings
from coevolve.plugins import resolve
from coevolve.proposers import PROPOSERS, Proposer
from coevolve.settings import Settings, hint

CONFIG = "coevolve.toml"

Overrides = Mapping[str, Mapping[str, Any]]
"""Keys by section, which take the place of those in the file."""


class SearchSettings(Settings):
    baselines: list[str] = Field(min_length=1)
    """Folders, or names of shipped harnesses."""
    iterations: int = Field(default=10, ge=0, le=100_000)
    candidates: int = Field(default=1, ge=1, le=1000)
    workers: int = Field(default=4, ge=1, le=1024)
    seed: int = Field(default=0, ge=0)
    max_trials: int | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, ge=0)
    max_hours: float | None = Field(default=None, gt=0)
    limits: dict[Literal["context", "dollars", "latency"], float] = Field(default_factory=dict)
    """The most that the winner may take for a trial, on average."""
    editable: list[str] = Field(default_factory=list)
    draft_trials: int = Field(default=20, ge=0)
    """Training examples on which the proposer may try drafts, in one iteration."""
    retries: int = Field(default=3, ge=0, le=20)
    retry_wait: float = Field(default=1.0, ge=0)
    """Seconds before the first retry after an infrastructure fault. Each further wait is twice as long."""
    trial_cost: float | None = Field(default=None, ge=0)
    """The user's guess at one trial, as is the next key: for the plan, until trials have been measured."""
    trial_seconds: float | None = Field(default=None, ge=0)


class SelectionSettings(Settings):
    """The arguments of Selector, which checks their values."""

    policy: str = "race"
    fraction: float = 0.2
    counts: dict[str, int] | None = None
    repeats: int = 1
    estimator: str | None = None
    start: str = "full"
    dollars: float | None = None
    point_value: float | None = None
    history: list[str] = Field(default_factory=list)
    """Matrices of earlier results, which tell which tasks are hard."""


@dataclass(frozen=True)
class Part:
    """A benchmark or a proposer: its class and its own settings."""

    kind: str
    factory: Any
    settings: Settings


@dataclass(frozen=True)
class Config:
    folder: Path
    benchmark: Part
    proposer: Part
    search: SearchSettings
    selection: SelectionSettings
    model: ModelSettings
    sandbox: SandboxSettings
    execution: ExecutionSettings
    iterations_in_file: object


SECTIONS = dict.fromkeys(("benchmark", "proposer", "search", "selection", "model", "sandbox", "execution"))


def load_config(folder: str | Path, overrides: Overrides | None = None) -> Config:
    home = Path(folder).expanduser().resolve()
    sections = _read(home / CONFIG)
    iterations_in_file = sections.get("search", {}).get("iterations", "unset")
    for name, values in (overrides or {}).items():
        old = sections.get(name, {})
        # The keys of one kind of benchmark or proposer mean nothing to another.
        sections[name] = (
            {**old, **values} if values.get("kind", old.get("kind")) == old.get("kind") else dict(values)
        )
    for name in sections.keys() - SECTIONS.keys():
        raise InputError(f"{CONFIG} has no section [{name}]{hint(name, SECTIONS)}")
    if str(home) not in sys.path:
        sys.path.append(str(home))  # for the user's own `module:Class`
    return Config(
        home,
        _part("benchmark", sections.get("benchmark", {}), BENCHMARKS, Benchmark),
        _part("proposer", {"kind": "recipe"} | sections.get("proposer", {}), PROPOSERS, Proposer),
        SearchSettings.parse("search", sections.get("search", {})),
        SelectionSettings.parse("selection", sections.get("selection", {})),
        ModelSettings.parse("model", sections.get("model", {})),
        SandboxSettings.parse("sandbox", sections.get("sandbox", {})),
        ExecutionSettings.parse("execution", sections.get("execution", {})),
        iterations_in_file,
    )


def _read(path: Path) -> dict[str, dict[str, Any]]:
    if not path.is_file():
        raise InputError(
            f"{path} does not exist; write one with `coevolve init`, "
            "or for an agent and a scoring script that you already have, as docs/your-agent.md shows"
        )
    try:
        document = tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # The line is spelt in ASCII, since the fault may be a curly quote or a space that is none.
        place = re.search(r"at line (\d+), column \d+\)$", str(error))
        line = ": " + ascii(text.split("\n")[int(place[1]) - 1][:200]) if place else ""
        raise InputError(f"{path} is not valid TOML: {error}{line}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8, which TOML must be; save it as UTF-8") from None
    for name, values in document.items():
        if not isinstance(values, dict):
            raise InputError(f"{path}: the key {name!r} must stand under a section, such as [search]")
    return {name: _lower_keys(values, path) for name, values in _lower_keys(document, path).items()}


def _lower_keys(table: dict[str, Any], path: Path) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise InputError(f"{path} has {key.lower()!r} twice, in different letter case")
        lowered[key.lower()] = value
    return lowered


def _part(section: str, values: Mapping[str, Any], shipped: Mapping[str, str], base: type[Any]) -> Part:
    own = dict(values)
    kind = own.pop("kind", None)
    if not isinstance(kind, str):
        raise InputError(f"[{section}] needs the key 'kind': {', '.join(shipped)} or your own module:Class")
    factory = resolve(section, kind, shipped)
    is_subclass = isinstance(factory, type) and issubclass(factory, base)
    if not is_subclass:
        raise InputError(
            f"[{section}] kind: {kind} must be a subclass of coevolve.{section}s.{base.__name__}"
        )
    return Part(kind, factory, factory.Settings.parse(section, own))
