"""One trial is one run of `command`, followed by one of `score_command` where there is one."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from coevolve.benchmarks.command.evaluator import Evaluator
from coevolve.benchmarks.command.settings import CommandSettings
from coevolve.benchmarks.command.step import OUTPUT, RESULT, Step
from coevolve.benchmarks.command.tasks import read_tasks, without_answer
from coevolve.benchmarks.protocol import Benchmark, Checked, Context, Harness, Outcome, Split, Task
from coevolve.errors import CandidateError, CoevolveError, InfrastructureError
from coevolve.execution import Command
from coevolve.execution.project import command_environment
from coevolve.execution.wire import MESSAGE_LIMIT
from coevolve.text import clip, one_line

TEMPORARY_FAILURE = 75
_HARNESS, _TASK = "COEVOLVE_HARNESS", "COEVOLVE_TASK"
_TEXT_LIMIT = 100_000
_GUIDE = """\
A candidate is a folder with the same layout as the baselines. For each task, this runs in the project's
folder, with the candidate's folder, read-only, in $COEVOLVE_HARNESS and {timeout:g} seconds to finish:

    {command}

Read that program to see which of a candidate's files it uses and how. What it prints is the trace.
"""


class CommandBenchmark(Benchmark):
    Settings = CommandSettings
    settings: CommandSettings
    expected_tokens = (0, 0)

    def __init__(self, settings: CommandSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._evaluator = Evaluator(settings, context)
        self.guide = _GUIDE.format(command=shlex.join(settings.command), timeout=settings.timeout)

    def tasks(self, split: Split) -> list[Task]:
        if (path := self._evaluator.lists.get(split)) is None:
            return []
        return read_tasks(path, split, discreet=any(map(path.is_relative_to, self._evaluator.hidden)))

    def run(self, harness: Harness, task: Task, repeat: int) -> Outcome:
        scorer = self.settings.score_command
        told = without_answer(task.data) if scorer else task.data
        steps = [ran := self._step("command", harness, {_TASK: _json(told)}, repeat)]
        output, crash = (ran.output or b"").decode(errors="replace"), ran.failure
        if scorer and not crash and ran.output is None:
            crash = f"command wrote no plain file of at most {MESSAGE_LIMIT // 2**20} MB to ${OUTPUT}"
        elif scorer and not crash:
            begun = {"output": output if ran.value is None else ran.value}
            inputs = {_TASK: _json(task.data), OUTPUT: ran.output or b"", RESULT: _json(begun)}
            try:
                steps.append(self._step("score_command", None, inputs, repeat))
            except CoevolveError as error:
                error.cost += ran.cost
                raise
            crash = steps[-1].failure
        if not crash and "score" not in steps[-1].result:
            crash = f'{"score_command" if scorer else "command"} wrote no "score" to ${RESULT}'
        if crash and len(steps) > 1:
            crash += f" (it is given the output of command in the file ${OUTPUT})"
        measured = {name: value for step in steps for name, value in step.metrics().items()}
        cost = sum(step.cost for step in steps)
        return Outcome(
            score=0.0 if crash else steps[-1].result["score"],
            crash=crash,
            output=clip(output, _TEXT_LIMIT),
            feedback=clip(steps[-1].text("feedback"), _TEXT_LIMIT),
            trace="\n".join(step.printed for step in steps),
            cost=cost,
            metrics={**measured, "dollars": cost, "latency": ran.seconds},
        )

    def check(self, harness: Harness, max_cost: float | None) -> Checked:
        if not self.settings.check:
            return Checked()
        step = self._step("check", harness, {}, 0)
        if step.failure:
            error = CandidateError(f"{step.failure}\n{clip(step.printed, 4000)}")
            error.cost = step.cost
            raise error
        return Checked(cost=step.cost)

    def fingerprint(self) -> dict[str, str]:
        return {"evaluator": self._evaluator.digest()}

    def sealed(self) -> list[Path]:
        return list(self._evaluator.sealed)

    def fixtures(self) -> list[Path]:
        return self._evaluator.fixtures()

    def read_only(self) -> list[Path]:
        return [*self.fixtures(), *self._evaluator.code]

    def caveats(self) -> list[str]:
        caveats = []
        if self._evaluator.ignores_candidate():
            caveats.append(
                f"The evaluator's code does not mention ${_HARNESS}, the folder of the candidate to run. "
                "Unless a library reads it, every trial runs the same code and no difference means anything."
            )
        if self.settings.score_command:
            return caveats
        caveats.append(
            "Scoring was not isolated: a candidate that the evaluator runs can read the task's answer and "
            "write its own score. Name a score_command to keep them apart."
        )
        if names := self._evaluator.replaceable():
            caveats.append(
                f"The evaluator uses {one_line(', '.join(names), 300)}, of which a candidate may bring its own "
                "version. That is right for your agent. Whatever decides the score must be imported before the "
                "candidate's folder is on the path, and listed under [benchmark] files."
            )
        return caveats

    def _step(self, key: str, harness: Harness | None, inputs: Mapping[str, bytes], repeat: int) -> Step:
        """Run the command under this key of the settings. Only one that is given the harness is untrusted."""
        finished = self.context.executor.run(
            Command(
                argv=self._evaluator.commands[key],
                timeout=self.settings.timeout,
                access=self._evaluator.access(blind=bool(harness and self.settings.score_command)),
                cwd=self._evaluator.folder,
                env={**command_environment(self.settings.env), "COEVOLVE_REPEAT": str(repeat)},
                shared={_HARNESS: harness.folder} if harness else {},
                inputs=inputs,
                outputs=[RESULT, OUTPUT] if harness else [RESULT],
            )
        )
        step = Step(key, finished, feeds_scorer=key == "command" and bool(self.settings.score_command))
        if finished.status == TEMPORARY_FAILURE and not finished.stopped:
            fault = InfrastructureError(step.failure)
            fault.cost = step.cost
            raise fault
        return step


def _json(data: Mapping[str, Any]) -> bytes:
    return json.dumps(dict(data), default=str).encode()
