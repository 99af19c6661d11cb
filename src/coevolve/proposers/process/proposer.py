"""Run a program once an attempt: sandboxed, within its time and money, and with its drafts served."""

import threading
import time
from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

from coevolve.benchmarks import Benchmark, Context
from coevolve.errors import CoevolveError, InfrastructureError
from coevolve.execution import Command, Finished, LocalExecutor
from coevolve.execution.project import command_access, command_environment, writable_among
from coevolve.execution.scratch import remove
from coevolve.proposers.process.brief import write_brief
from coevolve.proposers.process.drafts import DraftDesk
from coevolve.proposers.process.session import Session
from coevolve.proposers.process.settings import ProcessSettings
from coevolve.proposers.process.workspace import Workspace, temporary_workspace
from coevolve.proposers.protocol import Effort, Proposer, Round
from coevolve.text import clip, one_line


class ProcessProposer(Proposer):
    settings: ProcessSettings

    def __init__(self, settings: Any, benchmark: Benchmark, context: Context) -> None:
        super().__init__(settings, benchmark, context)
        self.env = command_environment(settings.env)
        if settings.expected_cost is not None:
            self.expected_cost = settings.expected_cost
        if settings.max_cost is not None:
            self.expected_cost = min(self.expected_cost, settings.max_cost)
        self._closed = threading.Event()
        self._executor: LocalExecutor | None = None

    @abstractmethod
    def session(self, space: Workspace, round: Round) -> Session:
        """The brief is in place, and `round` carries the limits of this attempt."""

    def propose(self, round: Round) -> Effort:
        room = round.max_cost
        round = replace(
            round,
            max_cost=_least(round.max_cost, self.settings.max_cost),
            max_seconds=_least(round.max_seconds, self.settings.timeout),
        )
        if round.max_cost is not None and round.max_cost <= 0 < self.expected_cost:
            return Effort(failure="max_cost leaves it no money")
        with temporary_workspace() as space:
            desk = DraftDesk(space, round.try_draft)
            write_brief(space, round, self.settings, self.benchmark, desk.command)
            session = self.session(space, round)
            command = self._command(session, space, round, desk)
            session.secrets.add_variables(command.env)
            try:
                finished = self._run(command, session, desk, room)
                effort = session.spent()
                session.check()
                transcript, failure = session.account(finished)
            except CoevolveError as error:
                error.cost = max(error.cost, session.spent().cost)
                raise
        for folder in list(filter(session.secrets.found_in, round.out.iterdir())):
            remove(folder)  # It lies in the run's record.
            failure = (
                failure or "it wrote a key into a candidate; a harness must take keys from its environment"
            )
        transcript, failure = map(session.secrets.redact, (transcript, failure))
        return replace(effort, transcript=clip(transcript, 2_000_000), failure=clip(failure, 800))

    def close(self) -> None:
        self._closed.set()
        if executor := self._executor:
            executor.close()

    def _command(self, session: Session, space: Workspace, round: Round, desk: DraftDesk) -> Command:
        context = self.context
        exposed = writable_among(self.benchmark.read_only(), context.folder, context.sandbox)
        access = command_access(
            context.folder,
            context.record,
            context.sandbox,
            sealed=self.benchmark.sealed(),
            readable=[round.history, space.root, *session.readable],
            writable=[round.out, *space.writable],
            pinned=[*session.files, *exposed],
            proposer=True,
        )
        contract = {
            "COEVOLVE_HISTORY": round.history,
            "COEVOLVE_OUT": round.out,
            "COEVOLVE_BRIEF": space.brief,
            "COEVOLVE_TRY": desk.command,
            "COEVOLVE_ITERATION": round.iteration,
            "COEVOLVE_COUNT": round.count,
            "COEVOLVE_SEED": round.seed,
            "COEVOLVE_RETRY_REASON": one_line(round.retry_reason, 2000),
            "COEVOLVE_MAX_COST": "" if round.max_cost is None else round.max_cost,
        }
        env = self.env | session.env | {name: str(value) for name, value in contract.items()}
        return Command(
            session.argv, round.max_seconds or 0.001, access, session.cwd, env, stdin=session.stdin
        )

    def _run(self, command: Command, session: Session, desk: DraftDesk, room: float | None) -> Finished:
        """On an executor of its own: always on this machine, and free to be stopped without the trials.

        `room` is what the run's cap leaves for the program and its drafts together.
        """
        began = next_reading = time.monotonic()
        # On an error the executor closes first, which ends the thread that the pool then waits for.
        with ThreadPoolExecutor(1) as pool, LocalExecutor(self.context.sandbox) as executor:
            self._executor = executor
            if self._closed.is_set():
                raise InfrastructureError("the proposer was stopped")
            running = pool.submit(executor.run, command)
            while not wait([running], timeout=0.05).done:
                if (now := time.monotonic()) >= next_reading:
                    cost = session.spent().cost
                    session.check()
                    cap = _least(self.settings.max_cost, None if room is None else max(room - desk.cost, 0))
                    if cap is not None and cost > cap:
                        reason = f"spent ${cost:.4g}, which is over its ${cap:.4g}"
                        return Finished(-9, "", now - began, stopped=reason)
                    # A long log is read less often.
                    next_reading = now + max(0.25, 20 * (time.monotonic() - now))
                desk.serve()
            return running.result()


def _least(*limits: float | None) -> float | None:
    return min((limit for limit in limits if limit is not None), default=None)
