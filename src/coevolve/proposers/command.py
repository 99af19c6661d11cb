"""A program of the user's own as the proposer."""

import shutil
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from coevolve.benchmarks import Benchmark, Context
from coevolve.candidates.files import read_file
from coevolve.errors import CandidateError, InputError
from coevolve.execution import Finished
from coevolve.execution.arguments import require_script, scripts
from coevolve.execution.project import command_files
from coevolve.execution.settings import Argv
from coevolve.proposers.process import Attempt, ProcessProposer, ProcessSettings
from coevolve.proposers.protocol import Effort

_COST = "cost.json"


class CommandSettings(ProcessSettings):
    command: Argv


class _Report(BaseModel, strict=True, allow_inf_nan=False, defer_build=True):
    cost: float = Field(ge=0)
    input_tokens: int = Field(default=0, ge=0, lt=2**53)
    output_tokens: int = Field(default=0, ge=0, lt=2**53)


class CommandProposer(ProcessProposer):
    kind = "command"
    Settings = CommandSettings
    settings: CommandSettings

    def __init__(self, settings: Any, benchmark: Benchmark, context: Context) -> None:
        super().__init__(settings, benchmark, context)
        require_script("[proposer] command", settings.command, context.folder)
        program = settings.command[0]
        if not shutil.which(context.folder / program if "/" in program else program):
            raise InputError(f"[proposer] command: cannot find the program {program}, or may not run it")

    def prepare(self, attempt: Attempt) -> None:
        attempt.argv, attempt.cwd = argv, folder = self.settings.command, self.context.folder.resolve()
        attempt.env["COEVOLVE_COST"] = str(attempt.state / _COST)
        # A file that a shell's line only mentions, perhaps one in the user's home, stays closed.
        plain = [argv[0], *(argument for argument in argv[1:] if len(argument.split()) == 1)]
        attempt.files = [*scripts(argv, folder), *command_files(plain, folder, self.context.sandbox)]

    def meter(self, attempt: Attempt) -> None:
        """A report that is being rewritten, or was cut short by a kill, leaves the last one standing."""
        attempt.spent = _reported(attempt) or attempt.spent

    def account(self, attempt: Attempt, finished: Finished) -> tuple[str, str]:
        transcript, failure = super().account(attempt, finished)
        # Taking it for zero would let spending pass the caps unseen.
        if not failure and (attempt.state / _COST).exists() and not _reported(attempt):
            failure = '$COEVOLVE_COST must hold JSON such as {"cost": 0.25}, in dollars'
        return transcript, failure


def _reported(attempt: Attempt) -> Effort | None:
    try:
        return Effort(**dict(_Report.model_validate_json(read_file(attempt.state / _COST, 100_000).data)))
    except (CandidateError, ValidationError):
        return None
