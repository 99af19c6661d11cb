"""What the search knows of a benchmark: its tasks, and how a harness does on one of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from coevolve.settings import Settings

if TYPE_CHECKING:
    from coevolve.execution import Executor, SandboxSettings
    from coevolve.models import Model, ModelSettings

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")


@dataclass(frozen=True)
class Task:
    id: str
    """Unique within its split, and the same wherever the run's folder is moved."""
    split: Split = "val"
    group: str = ""
    """Groups are scored each on its own and weigh the same."""
    input: str = ""
    """The task as people and proposers read it."""
    expected: str = ""
    """The answer as people read it."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else the benchmark needs, as JSON."""


@dataclass(frozen=True)
class Harness:
    """A frozen candidate, ready to run."""

    name: str
    folder: Path
    digest: str
    memo: Any = None
    """What `Benchmark.check` recorded for it, such as the model's replies while it learned."""


@dataclass(frozen=True)
class Outcome:
    score: float
    crash: str = ""
    """Why the harness crashed, hung or returned nonsense, in one line. The score is then 0."""
    output: str = ""
    feedback: str = ""
    trace: str = ""
    """All that happened, with timings, as text for grep."""
    cost: float = 0.0
    """Dollars paid for this trial."""
    metrics: Mapping[str, float] = field(default_factory=dict)
    """Measurements. The search knows `context` (characters added to the model's input), `input_tokens`,
    `output_tokens`, and `dollars` and `latency`: what the trial takes without the reply cache or a
    worker's start, by default `cost` and the time of the call. Others are kept and shown."""


@dataclass(frozen=True)
class Checked:
    """A passed smoke check."""

    memo: Any = None
    """JSON that is stored once and handed back as `Harness.memo`."""
    cost: float = 0.0
    calls: int = 0
    """Calls to the model, for learning and for the check itself."""


@dataclass(frozen=True)
class Context:
    """What a benchmark or a proposer is given besides its own settings."""

    folder: Path
    """The user's folder, with coevolve.toml. Paths in settings are relative to it."""
    record: Path
    """The run's record inside `folder`. No command or harness may read it, but for parts handed over."""
    executor: Executor
    sandbox: SandboxSettings
    model_settings: ModelSettings
    model: Callable[[], Model]
    """The shared model, loaded on the first call."""
    workers: int = 1
    repeats: int = 1

    @property
    def cache(self) -> Path:
        """For what can be made again, such as indexes. It may not exist yet."""
        return self.record / "cache"


class Benchmark(ABC):
    """A new benchmark needs `tasks` and `run`; the rest has defaults. Construction spends nothing."""

    Settings: ClassVar[type[Settings]] = Settings
    """The keys of `[benchmark]`, less `kind`."""
    guide: str = ""
    """For proposers: what a candidate folder holds and how it is run."""
    uses_model: bool = False
    """Whether harnesses call `[model]`, which then belongs to the run's identity."""
    expected_tokens: tuple[int, int] = (2000, 100)
    """A guess at one trial's input and output tokens, used in the plan until trials have been measured."""
    expected_seconds: float | None = None

    def __init__(self, settings: Any, context: Context) -> None:
        self.settings, self.context = settings, context

    @abstractmethod
    def tasks(self, split: Split) -> list[Task]:
        """The tasks of a split; none where there is no such split."""

    @abstractmethod
    def run(self, harness: Harness, task: Task, repeat: int) -> Outcome:
        """One trial. Called from many threads; candidate code must run through `context.executor`.

        A failure of the harness is an Outcome with `crash`. A fault of anything else raises
        InfrastructureError, and a wrong set-up raises InputError.
        """

    def check(self, harness: Harness, max_cost: float | None) -> Checked:
        """The smoke check, on no validation or test task. Raises CandidateError with the reason."""
        return Checked()

    def fingerprint(self) -> dict[str, str]:
        """Digests of what decides a score besides tasks and model, by a name such as "evaluator"."""
        return {}

    def sealed(self) -> list[Path]:
        """What no proposer may read and no snapshot takes in: every file that holds test tasks."""
        return []

    def fixtures(self) -> list[Path]:
        """The benchmark's other files, such as tasks and evaluator: never part of a candidate."""
        return []

    def read_only(self) -> list[Path]:
        """The files that decide a score: no proposer may write them, even inside a writable folder."""
        return self.fixtures()

    def caveats(self) -> list[str]:
        """Sentences that belong beside any result, such as that scoring was not isolated."""
        return []

    def export(self, harness: Harness, out: Path) -> None:  # noqa: B027
        """Add what `coevolve.load` needs to `out`, which already holds the harness's files."""

    def close(self) -> None:  # noqa: B027
        """Stop what is still running. Trials that are cut short raise InfrastructureError."""
