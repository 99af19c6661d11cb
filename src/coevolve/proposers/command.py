"""A program of the user's own as the proposer."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from coevolve.benchmarks import Benchmark, Context
from coevolve.candidates.files import read_file
from coevolve.errors import CandidateError, InputError
from coevolve.execution import Finished
from coevolve.execution.arguments import require_script, scripts
from coevolve.execution.project import command_files
from coevolve.execution.settings import Argv
from coevolve.proposers.process import ProcessProposer, ProcessSettings, Session, Workspace
from coevolve.proposers.protocol import Effort, Round


class CommandSettings(ProcessSettings):
    command: Argv


class CommandProposer(ProcessProposer):
    Settings = CommandSettings
    settings: CommandSettings

    def __init__(self, settings: Any, benchmark: Benchmark, context: Context) -> None:
        super().__init__(settings, benchmark, context)
        require_script("[proposer] command", settings.command, context.folder)
        program = settings.command[0]
        if not shutil.which(context.folder / program if "/" in program else program):
            raise InputError(f"[proposer] command: cannot find the program {program}, or may not run it")

    def session(self, space: Workspace, round: Round) -> Session:
        argv, folder = self.settings.command, self.context.folder.resolve()
        session = _CommandSession(argv, folder, space.reports / "cost.json")
        # A file that a shell's line only mentions, perhaps one in the user's home, stays closed.
        plain = [argv[0], *(argument for argument in argv[1:] if len(argument.split()) == 1)]
        session.files = [*scripts(argv, folder), *command_files(plain, folder, self.context.sandbox)]
        return session


class _Report(BaseModel, strict=True, allow_inf_nan=False, defer_build=True):
    cost: float = Field(ge=0)
    input_tokens: int = Field(default=0, ge=0, lt=2**53)
    output_tokens: int = Field(default=0, ge=0, lt=2**53)


class _CommandSession(Session):
    def __init__(self, argv: list[str], folder: Path, report: Path) -> None:
        super().__init__(folder)
        self.argv, self._report = argv, report
        self.env["COEVOLVE_COST"] = str(report)
        self._spent, self._unreadable = Effort(), False

    def spent(self) -> Effort:
        """A report that is being rewritten, or was cut short by a kill, leaves the last one standing."""
        self._unreadable = self._report.exists()
        with suppress(CandidateError, ValidationError):
            report = _Report.model_validate_json(read_file(self._report, 100_000).data)
            self._spent, self._unreadable = Effort(**report.model_dump()), False
        return self._spent

    def account(self, finished: Finished) -> tuple[str, str]:
        transcript, failure = super().account(finished)
        if self._unreadable and not failure:  # Taking it for zero would let spending pass the caps unseen.
            failure = '$COEVOLVE_COST must hold JSON such as {"cost": 0.25}, in dollars'
        return transcript, failure
