"""Whose fault a failure is: the agent's scores 0, and any other is never a score."""

import time

import pytest

from coevolve.errors import CandidateError, InfrastructureError, InputError
from coevolve.models import Reply
from tests.support.terminal import candidate, own_environment, running, wait_until, write_task

pytestmark = pytest.mark.terminal

# LiteLLM's first call is slow. In `setup` it is refused, and takes none of the agent's time.
WARM_UP = """
try:
    await litellm.acompletion(model=self.model_name, messages=[dict(role="user", content="Hello")])
except litellm.BadRequestError:
    pass
"""


@pytest.mark.parametrize(
    "dawdling", ["await sh('sleep 600')", "time.sleep(600)", "while True: await ask(); time.sleep(0.2)"]
)
def test_an_agent_that_times_out_has_failed_even_with_the_task_done(opened, attempt, dawdling):
    benchmark = opened(lambda request: Reply("Hello", cost=0.5), timeout=3.0)
    outcome = attempt(benchmark, f"await ask()\nawait sh('touch done')\n{dawdling}", WARM_UP)

    assert (outcome.score, outcome.feedback, outcome.crash) == (0, "timed out after 3 s", "")
    assert outcome.metrics["timed_out"] == 1
    assert outcome.cost == 0.5 * len(benchmark.context.model().requests)


def test_a_timeout_from_waiting_on_the_models_host_is_no_score(opened, attempt):
    def rate_limited(request):
        time.sleep(3)
        return Reply("Hello", cost=0.5, seconds=0.1)

    with pytest.raises(InfrastructureError, match="waiting for the model") as caught:
        attempt(opened(rate_limited, timeout=3.0), "await ask()\nawait ask()", WARM_UP)
    assert caught.value.cost == 0.5


def test_crashes_score_zero_and_say_why(opened, attempt):
    benchmark = opened(max_calls=3)
    outcomes = {
        "ZeroDivisionError": attempt(benchmark, "await sh('touch done')\n1 / 0"),
        "KeyError: 'early'": attempt(benchmark, "pass", setup="{}['early']"),
        "more than 3 calls": attempt(benchmark, "while True: await ask()"),
        "command: String should match": attempt(benchmark, "await sh('echo \\0')"),
        "may have 100,000 bytes": attempt(benchmark, "await sh('é' * 70_000)"),
        "timed out after 1 seconds": attempt(benchmark, "await sh('sleep 600', timeout_sec=1)"),
    }
    for reason, outcome in outcomes.items():
        assert outcome.score == 0
        assert reason in outcome.crash
    assert "Traceback" in outcomes["ZeroDivisionError"].trace


def test_an_agent_that_kills_all_it_can_is_still_graded(opened, attempt):
    outcome = attempt(opened(), "await sh('kill -9 1; kill -9 -1; rm -rf /app /tmp /logs/*')")
    assert (outcome.score, outcome.feedback) == (0, "the verifier's reward is 0")


def test_an_outage_of_the_model_stops_the_environment_and_keeps_the_cost(opened, attempt, tmp_path):
    replies = [Reply("Hello", cost=0.5)]

    def failing(request):
        if not replies:
            wait_until(lambda: running(str(tmp_path)))
            raise InfrastructureError("the server is down")
        return replies.pop()

    code = f"await sh('(exec -a {tmp_path} sleep 600) &')\nawait ask()\nawait ask()"
    with pytest.raises(InfrastructureError, match="the server is down") as caught:
        attempt(opened(failing), code)
    assert caught.value.cost == 0.5
    wait_until(lambda: not running(str(tmp_path)))  # the kernel kills it once its sandbox has ended


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("async def start(self, force_build): raise OSError('no capacity')", "did not start.*no capacity"),
        (
            """
            async def exec(self, command, *args, **options):
                if command == "next":
                    await self.stop(True)
                return await super().exec(command, *args, **options)
            """,
            "environment was lost",
        ),
    ],
)
def test_a_failing_environment_is_an_infrastructure_fault(opened, attempt, tmp_path, body, message):
    with pytest.raises(InfrastructureError, match=message):
        attempt(opened(environment=own_environment(tmp_path, body)), "assert await sh('next') == 'fine'")


def test_harbors_process_is_started_again_after_its_death(opened, attempt):
    def killing(request):
        process = benchmark._host._running[0]
        process.kill()
        process.poll = lambda: process.returncode  # its sockets close a moment before its end shows
        return "Hello"

    benchmark = opened(killing)
    with pytest.raises(InfrastructureError, match="Harbor stopped"):
        attempt(benchmark, "await ask()")
    assert attempt(benchmark, "await sh('touch done')").score == 1


def test_rewards(opened, attempt, tmp_path):
    write_task(tmp_path / "tasks" / "one", verifier="cp /app/verdict /logs/verifier/reward.json")
    usual, named = opened(), opened(reward="speed")

    def giving(benchmark, verdict):
        return attempt(benchmark, f"await sh('echo \"$V\" > verdict', env={{'V': {verdict!r}}})")

    assert giving(usual, '{"accuracy": 0.25}').score == 0.25
    assert giving(named, '{"accuracy": 0.25, "speed": 0.5}').score == 0.5
    assert "the verifier gave no reward" in attempt(usual, "pass").crash
    with pytest.raises(InputError, match="one of: accuracy, speed"):
        giving(usual, '{"accuracy": 0.25, "speed": 0.5}')
    with pytest.raises(InputError, match="from 0 to 1"):
        giving(usual, '{"reward": 7}')


def test_a_verifier_that_could_not_download_its_tools_gives_no_score(opened, attempt, tmp_path):
    write_task(tmp_path / "tasks" / "one", verifier="cat said; echo 0 > /logs/verifier/reward.txt")
    benchmark = opened()

    def saying(text):
        return attempt(benchmark, f"await sh('echo \"$V\" > said', env={{'V': {text!r}}})")

    # What curl and uv print when their server answers 503.
    curl, uv = "curl: (22) The requested URL returned error: 503\n", "error: Request failed after 3 retries\n"
    for outage in (f"{curl}test.sh: line 9: uvx: command not found", uv):
        with pytest.raises(InfrastructureError, match="could not download its tools"):
            saying(outage)
    assert saying(f"=== test session starts ===\n{curl}{uv}").score == 0
    assert saying("E   RuntimeError: Request failed after 3 retries").score == 0  # the agent's, under -q


def test_the_smoke_check_gives_its_reason(opened, tmp_path):
    benchmark = opened()
    for source, reason in {
        "import nothing_like_it": "nothing_like_it",
        "class Harness: pass": "must define Harness",
        "from harbor.agents.base import BaseAgent as Harness": "abstract",
    }.items():
        with pytest.raises(CandidateError, match=reason):
            benchmark.check(candidate(tmp_path / "candidate", source), None)
