"""The `[benchmark]` section for `kind = "command"`."""

from pydantic import Field

from coevolve.execution.settings import Argv
from coevolve.settings import Settings


class CommandSettings(Settings):
    tasks: str
    test: str | None = None
    train: str | None = None
    """Tasks on which a proposer may try its drafts."""
    command: Argv
    score_command: Argv | None = None
    """With it, `command` sees no answers and only writes an output."""
    check: Argv | None = None
    """A smoke check: a candidate that fails it costs no trial."""
    timeout: float = Field(default=600, gt=0)
    """Seconds, for each of the commands."""
    env: list[str] = Field(default_factory=list)
    """Names of the variables that the commands may see."""
    files: list[str] = Field(default_factory=list)
    """More files or folders of the evaluator: watched for changes, and never part of a candidate."""
    sealed: list[str] = Field(default_factory=list)
    """More files or folders that hold test tasks."""
