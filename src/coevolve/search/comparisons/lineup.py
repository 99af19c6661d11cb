"""The entrants of `coevolve compare`: harnesses, prompt files put into one, and each with several models."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from coevolve.benchmarks import Benchmark, Checked, Context, Harness, Outcome, Split, Task
from coevolve.candidates import File, Files, digest
from coevolve.errors import InputError
from coevolve.models import ModelSettings
from coevolve.search.setup.config import Part
from coevolve.search.setup.entrants import from_source, unique
from coevolve.search.setup.project import Project, on_first_call

# Names an entrant's model. It also keeps one harness with two models from being taken for a duplicate.
MODEL_FILE = "compared-model.txt"


def line_up(
    project: Project, sources: Sequence[str], into: str | None, models: Sequence[str]
) -> dict[str, Files]:
    """Each entrant's files by its name. Without `sources`, the project's baselines enter."""
    baselines = project.config.search.baselines
    if into is not None:
        base = _harness(project, baselines[0])[1]
        named = [_prompted(base, PurePosixPath(into).as_posix(), Path(source)) for source in sources]
    elif sources:
        named = [_given(project, source) for source in sources]
    else:
        named = [_harness(project, source) for source in baselines]
    if models:
        named = [
            (f"{name}-{model}" if len(named) > 1 else model, {**files, MODEL_FILE: File(model.encode())})
            for name, files in named
            for model in models
        ]
    entrants: dict[str, Files] = {}
    seen: dict[str, str] = {}
    for name, files in named:
        if (content := digest(files)) in seen:
            raise InputError(f"{seen[content]} and {name} are identical")
        seen[content] = name
        entrants[unique(name.replace("/", "-")[:70].strip(".") or "harness", entrants)] = files
    if len(entrants) < 2:
        raise InputError("a comparison needs two or more harnesses, prompts or models")
    return dict(sorted(entrants.items()))


def _given(project: Project, source: str) -> tuple[str, Files]:
    if source in {candidate.name for candidate in project.store.candidates()}:
        return source, project.store.files(source)
    if Path(source).expanduser().is_file():
        raise InputError(f"{source} is a file; say which file of the first baseline it replaces, with --into")
    return _harness(project, source, typed=True)


def _harness(project: Project, source: str, typed: bool = False) -> tuple[str, Files]:
    entrant = from_source(project, source, "baseline", typed=typed)
    return entrant.candidate.name, entrant.files


def _prompted(base: Files, into: str, prompt: Path) -> tuple[str, Files]:
    if into not in base:
        raise InputError(f"the first baseline has no file {into}; it has {', '.join(sorted(base)[:20])}")
    if not prompt.is_file():
        raise InputError(f"{prompt} is not a file")
    return prompt.stem, {**base, into: File(prompt.read_bytes(), base[into].executable)}


def sibling(own: ModelSettings, name: str) -> ModelSettings:
    """`[model]` for another model. An address and a key go only to a model of the same provider."""
    if name == own.name:
        return own
    kept = {"max_tokens", "temperature", "reasoning_tokens", "reasoning_effort", "concurrency", "timeout"}
    if ModelSettings.parse("model", {"name": name}).provider == own.provider:
        kept |= {"base_url", "key_env"}
    return ModelSettings.parse("model", {"name": name, **own.model_dump(include=kept, exclude_unset=True)})


class ByModel(Benchmark):
    """One copy of a benchmark for each model. A harness runs on the copy that its `MODEL_FILE` names."""

    uses_model = True

    def __init__(self, part: Part, models: Sequence[ModelSettings], settings: Any, context: Context) -> None:
        super().__init__(settings, context)
        self._copies: dict[str, Benchmark] = {}
        for model in models:
            own = replace(context, model_settings=model, model=on_first_call(model, context.folder))
            self._copies[model.name] = part.factory(settings, own)
        self._first = first = self._copies[models[0].name]
        self.expected_tokens, self.expected_seconds = first.expected_tokens, first.expected_seconds

    def tasks(self, split: Split) -> list[Task]:
        return self._first.tasks(split)

    def run(self, harness: Harness, task: Task, repeat: int) -> Outcome:
        return self._copy(harness).run(harness, task, repeat)

    def check(self, harness: Harness, max_cost: float | None) -> Checked:
        return self._copy(harness).check(harness, max_cost)

    def caveats(self) -> list[str]:
        return self._first.caveats()

    def close(self) -> None:
        for copy in self._copies.values():
            copy.close()

    def _copy(self, harness: Harness) -> Benchmark:
        return self._copies[(harness.folder / MODEL_FILE).read_text(encoding="utf-8")]
