"""What the search knows of a proposer: given the history, it writes candidate folders."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from coevolve.benchmarks import Benchmark, Context, Outcome, Task
from coevolve.settings import Settings


@dataclass(frozen=True)
class Standing:
    """One earlier candidate, as the leaderboard has it."""

    name: str
    folder: Path
    parents: tuple[str, ...]
    mean: float
    low: float
    high: float
    trials: int
    metrics: Mapping[str, float]
    """Means over its trials: `context`, `dollars`, `latency` and the benchmark's own."""
    eligible: bool = True
    """False where it breaks one of the user's limits."""


@dataclass(frozen=True)
class Round:
    """One request for candidates."""

    history: Path
    out: Path
    """An empty folder. Each folder written into it is a candidate, with an optional proposal.json."""
    iteration: int
    count: int
    seed: int
    standings: list[Standing]
    """The one to build on first, then the others by score."""
    try_draft: Callable[[Path, int], list[tuple[Task, Outcome]]]
    """Runs a folder on so many training examples, metered and capped. Raises CandidateError with the
    reason where the draft is unfit, the allowance is used up or there are no training examples."""
    retry_reason: str = ""
    """Why the previous attempt at this iteration gave nothing."""
    max_cost: float | None = None
    """Dollars that this attempt may spend."""
    max_seconds: float | None = None
    editable: tuple[str, ...] = ()
    """Patterns of the files that a candidate may change; none means all."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """The user's upper limits on metrics, such as `context`."""


@dataclass(frozen=True)
class Effort:
    """What one attempt took, whether or not it gave candidates."""

    cost: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    transcript: str = ""
    failure: str = ""
    """Why the attempt failed, in a line or two. What it wrote is then not used."""
    exhausted: bool = False
    """It has nothing left to propose, so the search goes on to its final race."""


class Proposer(ABC):
    """A new proposer needs `propose`. Construction spends nothing, and raises InputError if it cannot work."""

    Settings: ClassVar[type[Settings]] = Settings
    """The keys of `[proposer]`, less `kind`."""
    expected_cost: float = 0.0
    """A guess at the dollars of one attempt, used until one has been measured. Above 0 means paid."""
    expected_seconds: float = 1.0

    def __init__(self, settings: Any, benchmark: Benchmark, context: Context) -> None:
        self.settings, self.benchmark, self.context = settings, benchmark, context

    @abstractmethod
    def propose(self, round: Round) -> Effort:
        """Write `round.count` candidates into `round.out`. A wrong set-up raises InputError."""

    def require_price(self) -> None:  # noqa: B027
        """Called before a run with `max_cost` spends. Raises InputError if its dollars cannot be counted."""

    def close(self) -> None:  # noqa: B027
        """Stop what is still running; called from another thread when the search is interrupted."""
