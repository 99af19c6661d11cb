"""The `terminal` benchmark."""

import hashlib
import json
import os
import re
import threading
from pathlib import Path
from typing import Any
from uuid import uuid4

from coevolve.benchmarks.protocol import Benchmark, Checked, Context, Harness, Outcome, Split, Task
from coevolve.benchmarks.terminal import dataset
from coevolve.benchmarks.terminal.guide import GUIDE
from coevolve.benchmarks.terminal.handlers import Handlers
from coevolve.benchmarks.terminal.host import Host
from coevolve.benchmarks.terminal.settings import TerminalSettings
from coevolve.benchmarks.terminal.verdict import judge
from coevolve.candidates import snapshot
from coevolve.candidates.files import to_json
from coevolve.errors import CandidateError, CoevolveError, InfrastructureError
from coevolve.execution import Program, Returned
from coevolve.text import clip, one_line

_ADAPTERS = "coevolve.benchmarks.terminal.adapters"
_DEFAULT_SECONDS = 3600.0  # for a task that sets no limit
_SETUP_SECONDS = 600.0
_CHECK_SECONDS = 120.0
_REPLY_TOKENS = 8192  # a turn may write a whole file
_LARGEST_CANDIDATE = 10 << 20


class Terminal(Benchmark):
    Settings = TerminalSettings
    settings: TerminalSettings
    guide = GUIDE
    uses_model = True
    # Task-CoEvolve's full search on Terminal-Bench: 3.2M input tokens a trial, and 22.2 hours for 890
    # trials, ten at a time. The output is a guess.
    expected_tokens = (3_200_000, 30_000)
    expected_seconds = 900.0

    def __init__(self, settings: TerminalSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._local = dataset.local_folder(context.folder, settings.data)
        # Sandboxes show /usr, and a project may lie in it, as in /usr/src/app.
        self._private = (context.folder.resolve(), *filter(None, [self._local]))
        self._host = Host(self._variables())
        self._lock = threading.Lock()
        self._splits: dict[str, list[dataset.HarborTask]] = {}
        self._usable = False

    def _variables(self) -> dict[str, str]:
        """Harbor needs the keys of a cloud environment, but never the model's."""
        keys, allowed = self.context.model_settings.secrets(), self.settings.env
        kept = {
            name: value for name, value in os.environ.items() if value.strip() not in keys or name in allowed
        }
        if ":" in self.settings.environment:  # the user's own class, which may lie beside coevolve.toml
            paths = filter(None, [kept.get("PYTHONPATH"), str(self.context.folder)])
            kept["PYTHONPATH"] = os.pathsep.join(paths)
        return kept

    def _split(self, split: str) -> list[dataset.HarborTask]:
        with self._lock:
            if not self._splits:
                if self._local:
                    folders = dataset.task_folders(self._local)
                else:
                    folders = dataset.downloaded(self._host, self.settings.data, self.context.cache / "tasks")
                self._splits = dataset.load(self._host, folders, self.settings)
        return self._splits.get(split, [])

    def tasks(self, split: Split) -> list[Task]:
        return [Task(task.name, split, input=task.instruction) for task in self._split(split)]

    def check(self, harness: Harness, max_cost: float | None) -> Checked:
        """Harbor's data sets have no training tasks, so the agent is only loaded and constructed."""
        self._preflight()
        returned = self._call(harness, None, {}, _CHECK_SECONDS)
        if returned.crash:
            raise CandidateError(f"{returned.crash}\n{clip(returned.output, 2000)}".strip())
        return Checked()

    def run(self, harness: Harness, task: Task, repeat: int) -> Outcome:
        self._preflight()
        source = next(known for known in self._split(task.split) if known.name == task.id)
        seconds = self.settings.timeout or source.timeout or _DEFAULT_SECONDS
        with self._host.line() as line:
            handlers = Handlers(
                line, self.context.model(), seconds, self.settings.max_calls, self._reply_tokens
            )
            try:
                return self._trial(harness, self._trial_config(harness, source, seconds), handlers)
            except CoevolveError as error:
                error.cost += handlers.trace.cost
                raise

    def _trial(self, harness: Harness, config: dict[str, Any], handlers: Handlers) -> Outcome:
        trace = handlers.trace
        opening = handlers.ask({"trial": config})
        if handlers.result is not None:
            cause = one_line(f"{handlers.result['error']}: {handlers.result['message']}", 400)
            raise InfrastructureError(f"the task's environment did not start: {cause}")
        trace.note("the environment is up")
        allowed = {"begin": handlers.begin, "exec": handlers.exec, "complete": handlers.complete}
        returned = self._call(harness, opening["task"], allowed, _SETUP_SECONDS + handlers.limit)
        ended = trace.now
        usage = {"input_tokens": trace.input_tokens, "output_tokens": trace.output_tokens, "cost": trace.cost}
        handlers.ask({"end": {"crash": returned.crash, **usage}})
        return judge(handlers, returned, ended, self.settings)

    def _trial_config(self, harness: Harness, task: dataset.HarborTask, seconds: float) -> dict[str, Any]:
        """As Harbor's TrialConfig."""
        environment = self.settings.harbor_environment()
        if self.settings.environment == "bubblewrap":
            hidden = [*environment["kwargs"].get("hidden", []), *map(str, self._private)]
            environment["kwargs"] = {**environment["kwargs"], "hidden": hidden}
        lost = ("CandidateFailed", "EnvironmentLost", "AgentTimeoutError")
        records = self.context.record.resolve() / "harbor" / re.sub(r"[^\w-]", "_", harness.name)
        return {
            "task": {"path": task.folder},
            "trials_dir": str(records),
            "trial_name": f"{task.name[:32].rstrip('_-')}__{uuid4().hex[:8]}",
            "environment": environment,
            "agent": {
                "import_path": f"{_ADAPTERS}.relay:Relay",
                "kwargs": {"candidate": harness.name, "digest": harness.digest[:12]},
                "override_timeout_sec": seconds,
                "override_setup_timeout_sec": _SETUP_SECONDS,
                # Harbor would copy them to this machine, and then back in with the verifier's rights.
                "exclude_logs": ["*"],
            },
            "override_error_policy": {error: {"should_grade": False} for error in lost},
        }

    @property
    def _reply_tokens(self) -> int:
        model, window = self.context.model_settings, self.context.model().window
        if "max_tokens" in model.model_fields_set:
            return model.max_tokens
        return min(_REPLY_TOKENS, window // 4) if window else _REPLY_TOKENS

    def _call(self, harness: Harness, task: Any, handlers: dict[str, Any], timeout: float) -> Returned:
        """One worker serves every candidate, because importing Harbor takes many seconds."""
        files = snapshot(harness.folder.resolve())
        if sum(len(file.data) for file in files.values()) > _LARGEST_CANDIDATE:
            return Returned(crash=f"a terminal agent's files may have {_LARGEST_CANDIDATE >> 20} MB")
        window, reply = self.context.model().window, self._reply_tokens
        limits = {"max_input_tokens": window - reply if window else 1_000_000, "max_output_tokens": reply}
        program = Program(f"terminal {limits}", f"{_ADAPTERS}:sandboxed", limits, hidden=self._private)
        request = {"files": to_json(files), "task": task, "setup_seconds": _SETUP_SECONDS}
        started = threading.Event()
        handlers = {**handlers, "started": lambda _: started.set()}
        returned = self.context.executor.call(program, request, handlers, timeout)
        if not started.is_set():
            raise InfrastructureError(f"the worker could not load Harbor: {returned.crash}")
        return returned

    def _preflight(self) -> None:
        if not self._usable:
            self._host.ask({"preflight": {"environment": self.settings.harbor_environment()}})
            self._usable = True

    def fingerprint(self) -> dict[str, str]:
        rules = self.settings.model_dump(include={"environment", "timeout", "max_calls", "reward"})
        rules["network"] = self.settings.environment_options.get("network", False)
        tasks = {task.name: task.digest for split in ("val", "test") for task in self._split(split)}
        parts = {"task folders": tasks, "environment and limits": rules}
        return {
            n: hashlib.sha256(json.dumps(v, sort_keys=True).encode()).hexdigest() for n, v in parts.items()
        }

    def sealed(self) -> list[Path]:
        """Every task's folder holds its tests and its solution, and so may Harbor's own cache."""
        cache = Path.home() / ".cache" / "harbor"
        sealed = [cache] if cache.exists() else []
        if self._local and self.context.folder.resolve().is_relative_to(self._local):
            return [*sealed, *dataset.task_folders(self._local)]
        # The whole folder where possible, since a clone has them in its .git as well.
        return [*sealed, *filter(None, [self._local])]

    def caveats(self) -> list[str]:
        caveats = []
        if not self._split("test"):
            caveats.append(
                "The score is not held out: the search chose the winner on these same tasks. "
                "Set test_tasks to keep some back."
            )
        if not all(task.isolated for split in ("val", "test") for task in self._split(split)):
            caveats.append(
                "Verifiers ran in the agent's own container, where not all tampering with them can be noticed. "
                "Read the winner's code before you trust its score."
            )
        return caveats

    def close(self) -> None:
        self._host.close()
