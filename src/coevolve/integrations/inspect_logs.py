"""Read Inspect AI logs, in either of their formats, through Inspect's own reader."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from coevolve.errors import InputError
from coevolve.integrations.imported import Found, Imported, choose, gather
from coevolve.plugins import extra
from coevolve.text import one_line

# Inspect's reading of a score's text. Its own converter turns any other text into 0.
_WORDS = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}
# Settings that change how a model is reached, but not what it says.
_PLUMBING = {"max_connections", "adaptive_connections", "max_retries", "max_transient_retries", "batch"}
_PLUMBING |= {"timeout", "attempt_timeout", "stream_idle_timeout", "cache", "cache_prompt"}
_LIMITS = {"message_limit", "token_limit", "turn_limit", "time_limit", "working_limit", "cost_limit"}


def read_inspect(paths: Iterable[Path], score: str | None = None) -> Imported:
    """Each path is a log or a folder of logs. A candidate is a model with a solver; epochs are repeats."""
    with extra("inspect"):
        from inspect_ai.log import list_eval_logs

    logs: list[str] = []
    for path in map(Path.resolve, paths):
        logs += sorted(log.name for log in list_eval_logs(str(path))) if path.is_dir() else [str(path)]
    return gather(found for log in logs for found in _samples(log, score))


def _samples(file: str, wanted: str | None) -> Iterator[Found]:
    from inspect_ai.log import read_eval_log, read_eval_log_sample_summaries, read_eval_log_samples

    try:
        log, samples = read_eval_log(file, header_only=True), read_eval_log_sample_summaries(file)
        # Only a whole sample says that it was invalidated.
        whole = read_eval_log_samples(file, all_samples_required=False) if log.invalidated else ()
        invalid = {sample.uuid for sample in whole if sample.invalidation}
    except Exception as error:  # its zip, JSON and schema readers share no base class
        raise InputError(f"{file} is not a log that Inspect can read: {one_line(str(error))}") from error
    spec, settings = log.eval, _settings(log)
    # One scorer for the whole log: a sample that only another has scored is unscored.
    names = list(dict.fromkeys(name for sample in samples for name in _flat(sample.scores or {})))
    scorer = choose(names, wanted, file) if names else ""
    for sample in samples:
        where = f"{file}, sample {one_line(str(sample.id), 60)}"
        id_ = sample.uuid or f"{spec.run_id} {spec.task_id} {sample.id} {sample.epoch}"
        value = _flat(sample.scores or {}).get(scorer)
        if id_ in invalid or sample.error or value is None or value != value:
            why = "invalidated" if id_ in invalid else "error" if sample.error else "unscored"
            yield Found(where, id_, left_out=why)
            continue
        costs = [usage.total_cost for usage in sample.model_usage.values()]
        yield Found(
            where,
            id_,
            candidate=f"{spec.model}/{spec.solver}" if spec.solver else spec.model,
            settings=settings,
            task=str(sample.id),
            group=spec.task,
            score=_as_number(value),
            cost=sum(costs) if costs and None not in costs else None,
        )


def _settings(log: Any) -> list[Any]:
    """What, besides its name, changes how a model does."""
    spec, roles = log.eval, log.eval.model_roles or {}
    config = log.plan.config.merge(spec.model_generate_config)
    return [
        spec.task_args,
        spec.model_args,
        {role: [m.model for m in (ms if isinstance(ms, list) else [ms])] for role, ms in roles.items()},
        [step.model_dump(mode="json") for step in log.plan.steps],
        config.model_dump(mode="json", exclude=_PLUMBING, exclude_none=True),
        spec.config.model_dump(mode="json", include=_LIMITS, exclude_none=True),
    ]


def _flat(scores: dict[str, Any]) -> dict[str, Any]:
    """Values by scorer, and as `scorer.key` where a scorer gives several."""
    flat: dict[str, Any] = {}
    for name, score in scores.items():
        if score.value != score.value:
            continue  # Inspect marks an unscored sample with NaN
        if isinstance(score.value, dict):
            flat |= {f"{name}.{key}": value for key, value in score.value.items()}
        else:
            flat[name] = score.value
    return flat


def _as_number(value: Any) -> Any:
    """What is no number is handed on as it is, to be refused by name."""
    try:
        return _WORDS[word] if (word := str(value).lower()) in _WORDS else float(value)
    except (TypeError, ValueError):
        return value
