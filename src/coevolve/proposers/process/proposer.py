"""Run a program once an attempt: sandboxed, within its time and money, and with its drafts served."""

import threading
import time
from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from coevolve.benchmarks import Benchmark, Context
from coevolve.errors import CoevolveError, InfrastructureError, InputError
from coevolve.execution import Command, Finished, LocalExecutor, scratch
from coevolve.execution.project import command_access, command_environment, writable_among
from coevolve.proposers.process.attempt import Attempt
from coevolve.proposers.process.brief import write_brief
from coevolve.proposers.process.drafts import DraftDesk
from coevolve.proposers.process.settings import ProcessSettings
from coevolve.proposers.protocol import Effort, Proposer, Round
from coevolve.text import clip, one_line

_WROTE_A_KEY = "it wrote a key into a candidate; a harness must take keys from its environment"


class ProcessProposer(Proposer):
    settings: ProcessSettings
    kind: ClassVar[str]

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
    def prepare(self, attempt: Attempt) -> None:
        """Say how the program is started. The brief is in place."""

    @abstractmethod
    def meter(self, attempt: Attempt) -> None:
        """Bring `attempt.spent` up to date, again and again. Then raise InputError if the set-up proves wrong."""

    def account(self, attempt: Attempt, finished: Finished) -> tuple[str, str]:
        """Its transcript, and why it failed if it did."""
        # Uncut, since a key that was cut in two could no longer be redacted.
        return finished.output, finished.explained(3, 100_000, "write candidates to $COEVOLVE_OUT/NAME, or ")

    def propose(self, round: Round) -> Effort:
        room = round.max_cost
        round = replace(
            round,
            max_cost=_least(round.max_cost, self.settings.max_cost),
            max_seconds=_least(round.max_seconds, self.settings.timeout),
        )
        if round.max_cost is not None and round.max_cost <= 0 < self.expected_cost:
            return Effort(failure="max_cost leaves it no money")
        # Outside the run's record, because it may hold a copy of a login.
        with scratch.own_root(scratch.home()) as root:
            attempt = Attempt(root, round, self.kind)
            desk = DraftDesk(attempt)
            write_brief(attempt, self.settings, self.benchmark, desk.command)
            self.prepare(attempt)
            try:
                finished = self._run(attempt, desk, room)
                self.meter(attempt)
                transcript, failure = map(attempt.secrets.redact, self.account(attempt, finished))
            except CoevolveError as error:
                with suppress(InputError):
                    self.meter(attempt)
                error.cost = max(error.cost, attempt.spent.cost)
                raise
        for folder in list(filter(attempt.secrets.found_in, round.out.iterdir())):
            scratch.remove(folder)  # It lies in the run's record.
            failure = failure or _WROTE_A_KEY
        return replace(attempt.spent, transcript=clip(transcript, 2_000_000), failure=clip(failure, 800))

    def close(self) -> None:
        self._closed.set()
        if executor := self._executor:
            executor.close()

    def _command(self, attempt: Attempt, desk: DraftDesk) -> Command:
        context, round = self.context, attempt.round
        exposed = writable_among(self.benchmark.read_only(), context.folder, context.sandbox)
        access = command_access(
            context.folder,
            context.record,
            context.sandbox,
            sealed=self.benchmark.sealed(),
            readable=[round.history, attempt.root, *attempt.readable],
            writable=[round.out, *attempt.writable],
            pinned=[*attempt.files, *exposed],
            proposer=True,
        )
        contract = {
            "COEVOLVE_HISTORY": round.history,
            "COEVOLVE_OUT": round.out,
            "COEVOLVE_BRIEF": attempt.brief,
            "COEVOLVE_TRY": desk.command,
            "COEVOLVE_ITERATION": round.iteration,
            "COEVOLVE_COUNT": round.count,
            "COEVOLVE_SEED": round.seed,
            "COEVOLVE_RETRY_REASON": one_line(round.retry_reason, 2000),
            "COEVOLVE_MAX_COST": "" if round.max_cost is None else round.max_cost,
        }
        env = self.env | attempt.env | {name: str(value) for name, value in contract.items()}
        attempt.secrets.add_variables(env)
        return Command(attempt.argv, round.max_seconds or 0.001, access, attempt.cwd, env)

    def _run(self, attempt: Attempt, desk: DraftDesk, room: float | None) -> Finished:
        """On an executor of its own: always on this machine, and free to be stopped without the trials.

        `room` is what the run's cap leaves for the program and its drafts together.
        """
        began = next_reading = time.monotonic()
        # On an error the executor closes first, which ends the thread that the pool then waits for.
        with ThreadPoolExecutor(1) as pool, LocalExecutor(self.context.sandbox) as executor:
            self._executor = executor
            if self._closed.is_set():
                raise InfrastructureError("the proposer was stopped")
            running = pool.submit(executor.run, self._command(attempt, desk))
            while not wait([running], timeout=0.05).done:
                if (now := time.monotonic()) >= next_reading:
                    worked = time.thread_time()
                    self.meter(attempt)
                    cap = _least(self.settings.max_cost, None if room is None else max(room - desk.cost, 0))
                    if cap is not None and attempt.spent.cost > cap:
                        reason = f"spent ${attempt.spent.cost:.4g}, which is over its ${cap:.4g}"
                        return Finished(-9, "", now - began, stopped=reason)
                    # A long log is read less often. A busy machine must not leave spending unwatched.
                    next_reading = now + max(0.25, 20 * (time.thread_time() - worked))
                desk.serve()
            return running.result()


def _least(*limits: float | None) -> float | None:
    return min((limit for limit in limits if limit is not None), default=None)
