"""From Harbor's result to a score, and whose fault a failure is."""

import re
from pathlib import Path
from typing import Any

from coevolve.benchmarks.protocol import Outcome
from coevolve.benchmarks.terminal.handlers import Handlers
from coevolve.benchmarks.terminal.settings import TerminalSettings
from coevolve.candidates.files import read_file
from coevolve.errors import CandidateError, InfrastructureError, InputError
from coevolve.execution import Returned
from coevolve.text import clip, one_line

# An agent's work can hang or break a verifier, and a second try would reward that.
_NO_VERDICT = {
    "VerifierTimeoutError",
    "RewardFileNotFoundError",
    "RewardFileEmptyError",
    "VerifierOutputParseError",
}
_STALLED_SHARE = 0.1
_LONGEST_OUTPUT = 100_000_000
# Terminal-Bench's verifiers first download uv, which downloads Python and pytest. If that fails they write 0.
_NO_TOOLS = re.compile(
    r"^curl: \(\d+\) .*(?=(?:\n.*){0,20}\buvx?: command not found)"
    r"|^[^\w\n]*(?i:error: |cause(?:d by)?: )?Request failed after \d+ retr.*",
    re.MULTILINE,
)


def judge(handlers: Handlers, returned: Returned, ended: float, settings: TerminalSettings) -> Outcome:
    """`ended` is when the agent stopped, on the trace's clock."""
    result, trace = handlers.result, handlers.trace
    assert result is not None
    error, message = result["error"], one_line(result["message"], 300)
    took = 0.0 if handlers.began is None else ended - handlers.began
    printed = _printed(Path(result["folder"], "verifier", "test-stdout.txt"))
    score, crash, timed_out = 0.0, "", took >= handlers.limit or error == "AgentTimeoutError"
    if error == "EnvironmentLost":
        raise InfrastructureError(f"the task's environment was lost: {message}")
    if timed_out:
        if handlers.stalled > _STALLED_SHARE * handlers.limit:
            raise InfrastructureError(
                f"the agent ran out of time after {handlers.stalled:.0f} s of waiting for the model to take "
                "its requests; lower [search] workers, or raise [model] concurrency or your rate limit"
            )
        feedback = f"timed out after {handlers.limit:g} s"
        # Running out of time is an ordinary way to fail. Hanging before the first turn is not.
        crash = "" if trace.calls else feedback
    elif error in ("CandidateFailed", "AgentSetupTimeoutError"):
        feedback = crash = message
    elif result["rewards"] is not None:  # a later error, in stopping the environment, changes nothing
        score = _score(result["rewards"], settings.reward)
        if not score and "test session starts" not in printed and (outage := _NO_TOOLS.search(printed)):
            raise InfrastructureError(f"the verifier could not download its tools: {one_line(outage[0])}")
        feedback = f"the verifier's reward is {score:g}"
    elif error in _NO_VERDICT:
        feedback = crash = f"the verifier gave no reward ({error})"
    else:
        raise InfrastructureError(f"Harbor could not finish the trial: {error}: {message}")

    split = {**trace.seconds, "waiting": max(took - sum(trace.seconds.values()), 0.0)}
    if returned.output.strip():
        trace.note("the agent printed", clip(returned.output, 20_000))
    if settings.show_verifier_output and printed:
        trace.note("the verifier printed", clip(printed, 20_000))
    trace.note(f"time: {', '.join(f'{name} {seconds:.1f} s' for name, seconds in split.items())}")
    trace.note(f"result: {feedback}")
    metrics = {
        "context": trace.context,
        "input_tokens": trace.input_tokens,
        "output_tokens": trace.output_tokens,
        "latency": took,
        "turns": trace.calls,
        "timed_out": float(timed_out),
        **{f"{name}_seconds": seconds for name, seconds in split.items()},
    }
    return Outcome(score, crash, feedback=feedback, trace=trace.text(), cost=trace.cost, metrics=metrics)


def _printed(path: Path) -> str:
    try:
        return read_file(path, _LONGEST_OUTPUT).data.decode(errors="replace")
    except CandidateError:  # none, or a link that the agent left
        return ""


def _score(rewards: dict[str, Any], name: str) -> float:
    if len(rewards) == 1 and name == "reward":
        [name] = rewards
    if name not in rewards:
        known = one_line(", ".join(rewards)) or "none"
        raise InputError(f"the verifier gave no reward {name!r}; set [benchmark] reward to one of: {known}")
    if not 0 <= rewards[name] <= 1:
        raise InputError(f"the verifier gave the reward {rewards[name]}, and a score must be from 0 to 1")
    return float(rewards[name])
