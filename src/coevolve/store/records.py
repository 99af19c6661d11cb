"""The rows of a stored run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from coevolve.benchmarks import Split

if TYPE_CHECKING:
    from coevolve.selection import Estimate

Role = Literal["baseline", "proposed", "guest"]
"""A guest was only evaluated: it is not in the running."""

SEARCH_PHASES = ("baseline", "search")
"""The phases in which the selector chooses the trials. Others are `test`, `probe` (is the set-up
still sound?), `draft` (a proposer's try on training examples) and `evaluate` (outside any search)."""
OUTSIDE_THE_SEARCH = "evaluate"
CAPS = ("max_trials", "max_cost", "max_hours")
"""A search that stopped for one of these was cut short. Otherwise it ended by "iterations" or "exhausted"."""


class Candidate(NamedTuple):
    name: str
    role: Role
    iteration: int
    digest: str
    parents: tuple[str, ...] = ()
    hypothesis: str = ""


class Rejection(NamedTuple):
    iteration: int
    name: str
    hypothesis: str
    reason: str


class Recorded(NamedTuple):
    """A finished trial. Its texts are apart, in a Trace."""

    id: int
    phase: str
    candidate: str
    split: Split
    task: str
    repeat: int
    score: float
    crash: str
    cost: float
    seconds: float
    metrics: Mapping[str, float]
    iteration: int
    """The iteration during which it ran, which under `race` need not be its candidate's."""
    at: float
    """When it finished, in seconds of the run's own time."""


class Trace(NamedTuple):
    output: str
    feedback: str
    trace: str


class Charge(NamedTuple):
    """What a piece of work turned out to take."""

    cost: float = 0.0
    seconds: float = 0.0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    failure: str = ""
    transcript: str = ""


class Spending(NamedTuple):
    """The sum of the charges for one purpose: a phase, `proposer` or `check`."""

    trials: int = 0
    cost: float = 0.0
    seconds: float = 0.0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Leader(NamedTuple):
    """Who led at one moment, with what had been spent by then."""

    iteration: int
    trials: int
    cost: float
    at: float
    candidate: str
    mean: float
    low: float
    high: float


class Look(NamedTuple):
    """One time that a candidate's score on the test split was asked for."""

    time: str
    candidate: str
    phase: str


class Ranked(NamedTuple):
    """A line of the leaderboard."""

    candidate: str
    mean: float
    low: float
    high: float
    fresh: tuple[float, float]
    trials: int
    crashes: int
    metrics: Mapping[str, float]
    """Means over its trials."""
    excluded: str = ""
    """The limit that it breaks."""

    @property
    def exact(self) -> bool:
        """Whether it has run every task."""
        return self.high - self.low < 1e-9

    @property
    def estimate(self) -> "Estimate":
        from coevolve.selection import Estimate  # numpy is slow to import, and most readers need none

        return Estimate(self.candidate, self.mean, self.low, self.high, self.fresh)
