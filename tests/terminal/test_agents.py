"""The shipped agents in whole trials, judged by what the model receives."""

import asyncio
import json

import pytest

from coevolve.models import Reply, RequestRefused
from tests.support.scripted_server import Answer, scripted_server
from tests.support.terminal import candidate, reply, shipped_agent, turn, typing, write_task

pytestmark = pytest.mark.terminal

# Blocks until the output is there, however busy the machine is.
PATIENT = """
from coevolve.kit.terminal import *
from harbor.agents.terminus_2 import Terminus2

class Harness(EarlyReturn, {}):
    first_wait = 0.1
"""
# For agents that wait a fixed time, after which a busy shell may not yet have run what they typed.
DONE_SOON = "timeout 60 sh -c 'until test -e /app/done; do sleep 0.1; done'"


def trial(benchmark, harness):
    outcome = benchmark.run(harness, benchmark.tasks("val")[0], 0)
    return outcome, benchmark.context.model().requests


@pytest.mark.parametrize("name", ["terminus", "kira", "bootstrap", "early-return"])
def test_each_agent_solves_a_task_and_is_metered(opened, tmp_path, name):
    write_task(tmp_path / "tasks" / "one", DONE_SOON)
    benchmark = opened(typing("touch done\n", cost=0.25))
    benchmark.check(shipped_agent(name), None)
    outcome, requests = trial(benchmark, shipped_agent(name))

    assert (outcome.score, outcome.crash, outcome.cost) == (1, "", 0.75)
    metrics = outcome.metrics
    assert (metrics["turns"], metrics["input_tokens"], metrics["output_tokens"]) == (3, 300, 30)
    parts = [metrics[f"{part}_seconds"] for part in ("model", "commands", "waiting")]
    assert min(parts) > 0
    assert sum(parts) == pytest.approx(metrics["latency"])
    assert all(request.fresh and request.max_tokens == 8192 for request in requests)
    assert bool(requests[0].tools) == (name != "terminus")
    assert ("[Environment Snapshot]" in requests[0].messages[0]["content"]) == (name == "bootstrap")
    assert ("checklist" in requests[2].messages[-1]["content"]) == (name != "terminus")
    # Each message is in the trace once, although every request repeats it.
    assert outcome.trace.count("Task Description:") == 1
    assert "# touch done" in outcome.trace


@pytest.mark.parametrize(("base", "cap"), [("Kira", 30_000), ("Terminus2", 10_100)])
def test_long_output_is_capped(opened, tmp_path, base, cap):
    benchmark = opened(typing("seq -f 'é line %060g' 1000\n", duration=30))
    _, requests = trial(benchmark, candidate(tmp_path / "agent", PATIENT.format(base)))

    shown = requests[1].messages[-1]["content"]
    assert cap - 300 < len(shown.encode()) <= cap
    assert f"{1:060}" in shown and f"{1000:060}" in shown and f"{500:060}" not in shown
    assert shown.count("bytes omitted") == 1


def test_the_checklist_comes_before_every_finish_and_work_can_go_on(opened, tmp_path):
    benchmark = opened(typing("", "touch done\n", duration=30))
    outcome, requests = trial(benchmark, candidate(tmp_path / "agent", PATIENT.format("Snapshot, Kira")))

    last = [request.messages[-1] for request in requests]
    assert ["checklist" in message["content"] for message in last] == [False, True, False, True]
    for words in ("Make the file /app/done.", "person who asked", "test engineer", "quality reviewer"):
        assert words in last[1]["content"]
    assert "[Environment Snapshot]" in last[0]["content"]
    assert outcome.score == 1
    assert outcome.metrics["latency"] < 30


def test_every_tool_call_gets_a_result_and_mistakes_are_explained(opened, tmp_path):
    write_task(tmp_path / "tasks" / "one", DONE_SOON)
    both = [call for keys in ("touch half\n", "mv half done\n") for call in turn(keys, 0.5, True)[1]]
    replies = [
        reply("I will think about it."),
        reply(calls=[("browse", {})]),
        reply(calls=[("execute_commands", {"commands": "ls"})]),
        Reply("I shall now", "truncated"),
        reply(calls=both),
        *(reply(*turn("", 0, True)) for _ in range(2)),
    ]
    outcome, requests = trial(opened(lambda request: replies.pop(0)), shipped_agent("kira"))

    assert outcome.score == 1
    told = [request.messages[-1]["content"] for request in requests[1:5]]
    for message, words in zip(told, ("No tool", "no tool 'browse'", "commands", "8192 tokens"), strict=True):
        assert words in message
    chat = requests[-1].messages
    for place, message in enumerate(chat):
        ids = [call["id"] for call in message.get("tool_calls") or []]
        assert [result.get("tool_call_id") for result in chat[place + 1 :][: len(ids)]] == ids
    assert sum(message["role"] == "tool" for message in chat) == 5


def test_a_full_window_leads_to_a_summary_and_the_task_goes_on(opened, tmp_path):
    keys = ["seq -f 'word %0100g' 250\n"] * 4 + ["touch done\n", "", ""]

    def answer(request):
        if sum(len(message.get("content") or "") for message in request.messages) > 80_000:
            raise RequestRefused("prompt is too long")
        return reply(*turn(keys.pop(0), 30, True)) if request.tools else "A summary."

    outcome, requests = trial(opened(answer), candidate(tmp_path / "agent", PATIENT.format("Kira")))

    assert (outcome.score, keys) == (1, [])
    assert "the model refused the request" in outcome.trace
    assert "A summary." in requests[-1].messages[1]["content"]


def test_a_failed_or_hung_snapshot_does_not_stop_the_agent(opened, tmp_path):
    write_task(tmp_path / "tasks" / "one")
    benchmark = opened(typing("touch done\n", duration=30))
    for command in ("echo half; exit 3", "sleep 600"):
        tuning = f"    snapshot_seconds = 1\n    snapshot_command = lambda self: {command!r}\n"
        outcome, requests = trial(
            benchmark, candidate(tmp_path / "agent", PATIENT.format("Snapshot, Kira") + tuning)
        )
        assert outcome.score == 1
        assert "Snapshot" not in requests[-1].messages[0]["content"]
        assert outcome.metrics["latency"] < 60


def test_the_mechanisms_run_as_a_plain_harbor_agent(tmp_path, monkeypatch):
    """As after `coevolve export`: no relay and no worker, and LiteLLM speaks to the model's host itself."""
    from harbor.models.agent.context import AgentContext

    from coevolve.kit.terminal import EarlyReturn, Kira, Snapshot
    from tests.support.panes import started

    class Harness(EarlyReturn, Snapshot, Kira):
        snapshot_seconds = 120

    def model(body):
        return Answer(None, turn("touch done\n" * (len(body["messages"]) == 1), 30, True)[1])

    async def solve(url):
        async with started(tmp_path) as environment:
            await environment.exec("touch '{braces}'")
            agent = Harness(logs_dir=tmp_path, model_name="openai/scripted", api_base=url)
            await agent.setup(environment)
            await agent.run("Make the file /app/done.", environment, context)
            return await environment.is_file("/app/done")

    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    context = AgentContext()
    with scripted_server(model) as server:
        assert asyncio.run(solve(server.url))
    chat = server.requests[-1].body["messages"]
    assert [message["role"] for message in chat] == ["user", "assistant", "tool", "assistant", "tool"]
    assert "  {braces}\n" in chat[0]["content"]
    assert context.n_input_tokens == 300
    assert len(json.loads((tmp_path / "trajectory.json").read_text())["steps"]) == 4
