"""Read the trials of Harbor jobs. Harbor itself is not needed: each trial leaves a `result.json`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from coevolve.errors import InputError
from coevolve.integrations.imported import Found, Imported, choose, gather
from coevolve.text import one_line

# Older Harbors do not say whether a reward counts. Of their exceptions, these are the agent's own doing.
_AGENT_FAILURES = {
    "AgentTimeoutError",
    "ContextLengthExceededError",
    "NonZeroAgentExitCodeError",
    "OutputLengthExceededError",
}
_AGENT_SETTINGS = ("import_path", "model_name", "kwargs", "skills", "mcp_servers", "override_timeout_sec")


class _Model(BaseModel):
    name: str


class _Agent(BaseModel):
    name: str
    version: str | None = None
    model_info: _Model | None = None


class _Config(BaseModel):
    agent: dict[str, Any] = {}
    extra_instructions: list[str] = []
    extra_instruction_paths: list[str] = []
    timeout_multiplier: float = 1
    agent_timeout_multiplier: float | None = None

    def settings(self) -> list[Any]:
        """What, besides its name, changes how an agent does."""
        time = float(self.agent_timeout_multiplier or self.timeout_multiplier)
        own = [self.agent.get(key) or None for key in _AGENT_SETTINGS]
        return [*own, self.extra_instructions, self.extra_instruction_paths, time]


class _Usage(BaseModel):
    cost_usd: float | None = None


class _Verifier(BaseModel):
    rewards: dict[str, Any] | None = None


class _Exception(BaseModel):
    exception_type: str


class _Step(BaseModel):
    agent_result: _Usage | None = None
    exception_info: _Exception | None = None


class _Trial(_Step):
    """The part of Harbor's `TrialResult` that is read."""

    id: str
    task_name: str
    agent_info: _Agent
    config: _Config = _Config()
    verifier_result: _Verifier | None = None
    step_results: list[_Step] | None = None
    reward_valid: bool | None = None


def read_harbor(paths: Iterable[Path], score: str | None = None) -> Imported:
    """Each path is a job's folder, a folder of jobs or one trial. A candidate is an agent with a model."""
    return gather(_found(folder, score) for path in paths for folder in trial_folders(path))


def trial_folders(path: Path) -> Iterator[Path]:
    """Never looks inside a trial, where an agent may have left a `result.json` of its own."""
    for folder, inner, files in os.walk(path):
        inner.sort()
        if "trial.log" in files or ("result.json" in files and {"agent", "verifier"} & set(inner)):
            inner.clear()
            yield Path(folder)


def _found(folder: Path, wanted: str | None) -> Found:
    file = folder / "result.json"
    if not file.is_file() or not file.stat().st_size:
        return Found(str(file), str(file), left_out="unfinished")
    try:
        trial = _Trial.model_validate_json(file.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        problem = " ".join([*map(str, first["loc"]), first["msg"]])
        raise InputError(f"{file} is not the result of a Harbor trial: {one_line(problem)}") from None

    steps = [trial, *(trial.step_results or [])]
    errors = [step.exception_info.exception_type for step in steps if step.exception_info]
    rewards = trial.verifier_result.rewards if trial.verifier_result else None
    valid = set(errors) <= _AGENT_FAILURES if trial.reward_valid is None else trial.reward_valid
    if not (rewards and valid):
        return Found(str(file), trial.id, left_out=errors[-1] if errors else "no reward")

    agent = trial.agent_info
    paid = [trial] if trial.agent_result else steps
    costs = [s.agent_result.cost_usd for s in paid if s.agent_result and s.agent_result.cost_usd is not None]
    return Found(
        str(file),
        trial.id,
        candidate=f"{agent.name}/{agent.model_info.name}" if agent.model_info else agent.name,
        settings=[agent.version, *trial.config.settings()],
        task=trial.task_name,
        score=rewards[
            choose(list(rewards), wanted or ("reward" if "reward" in rewards else None), str(file))
        ],
        cost=sum(costs) if costs else None,
    )
