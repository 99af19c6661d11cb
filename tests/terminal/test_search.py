"""Whole searches from the command line: real Harbor, tmux and verifiers, and a scripted model over HTTP."""

import json
import signal
import subprocess
import sys

import pytest

from coevolve.cli.main import main
from coevolve.harnesses import shipped
from tests.support.scripted_server import Answer, scripted_server
from tests.support.terminal import (
    TASKS,
    agent_source,
    candidate,
    own_environment,
    running,
    turn,
    wait_until,
    write_task,
)

pytestmark = pytest.mark.terminal

SOLUTIONS = {
    (task / "instruction.md").read_text().strip(): (task / "solution" / "solve.sh").read_text()
    for task in sorted(TASKS.iterdir())
}
PROPOSER = """
import os, shutil
for name, folder in {folders}.items():
    shutil.copytree(folder, os.path.join(os.environ["COEVOLVE_OUT"], name))
"""


def model(body):
    """Solves two tasks as it is, four with native tools, and all eight once it has seen the snapshot."""
    texts = [message.get("content") or "" for message in body["messages"]]
    tools = body.get("tools")
    able = 8 if "[Environment Snapshot]" in texts[0] else 4 if tools else 2
    [(rank, solution)] = [(i, s) for i, (task, s) in enumerate(SOLUTIONS.items()) if task in texts[0]]
    if len(texts) == 1:
        script = solution if rank < able else "ls\n"
        keys = f"bash <<'SCRIPT'\n{script}SCRIPT\necho over-$((6 * 7))\n"
    else:
        keys = "" if any("over-42" in text for text in texts) else " "
    text, calls = turn(keys, 0.3, tools)
    return Answer(text or None, calls)


def command(*words):
    return [sys.executable, "-m", "coevolve", *map(str, words)]


def test_a_search_picks_the_agent_that_solves_more(tmp_path, capsys):
    folders = {h.name: str(h.folder) for h in shipped("terminal") if h.name in ("early-return", "bootstrap")}
    (tmp_path / "propose.py").write_text(PROPOSER.format(folders=folders))
    with scripted_server(model) as server:
        (tmp_path / "coevolve.toml").write_text(f"""
            [benchmark]
            kind = "terminal"
            data = "{TASKS}"
            environment = "bubblewrap"
            [model]
            name = "scripted"
            base_url = "{server.url}"
            input_price = 1.0
            output_price = 10.0
            [search]
            baselines = ["terminus", "kira"]
            iterations = 1
            candidates = 2
            max_cost = 100.0
            trial_cost = 0.01
            [selection]
            policy = "race"
            fraction = 0.75
            [proposer]
            kind = "command"
            command = ["{sys.executable}", "propose.py"]
        """)
        done = subprocess.run(command("run", tmp_path, "--json"), capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert (result["best"]["candidate"], result["test"]) == ("bootstrap", None)
    assert result["trials"]["baseline"] == 16
    assert 0 < result["trials"]["search"] <= 12
    assert result["cost"] == pytest.approx(len(server.requests) * (100 * 1 + 10 * 10) / 1e6)

    history = [path for path in (tmp_path / ".coevolve" / "history").rglob("*") if path.is_file()]
    traces = [(path, text) for path in history if "result: the verifier's" in (text := path.read_text())]
    assert all("time: model" in text and "over-42" in text for _, text in traces)

    def rewards(name):
        return ["reward is 1" in text for path, text in traces if name in path.parts]

    assert (sum(rewards("terminus")), sum(rewards("kira"))) == (2, 4)
    assert rewards("bootstrap") and all(rewards("bootstrap"))
    assert main(["status", str(tmp_path)]) == 0
    assert "not held out" in capsys.readouterr().out


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_a_run_stops_its_environments(tmp_path, stop):
    # Docker and the clouds keep an environment until `stop` is called, so see that it is, to its end.
    recording = f"""
    async def stop(self, delete):
        await asyncio.sleep(0.5)
        await super().stop(delete)
        pathlib.Path("{tmp_path}", f"{{self.environment_name}}.stopped").touch()
    """
    for name in ("a", "b"):
        write_task(tmp_path / "tasks" / name)
    word = f"{tmp_path}-sleeper"
    candidate(tmp_path / "agent", agent_source(f"await sh('exec -a {word} sleep 600')"))
    (tmp_path / "coevolve.toml").write_text(f"""
        [benchmark]
        kind = "terminal"
        data = "tasks"
        environment = "{own_environment(tmp_path, recording)}"
        [model]
        name = "scripted"
        base_url = "http://127.0.0.1:1/never-called"
        [search]
        baselines = ["agent"]
        iterations = 0
    """)
    # A shell starts its background jobs with Ctrl-C switched off.
    with subprocess.Popen(
        command("run", tmp_path), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as run:
        try:
            wait_until(lambda: len(running(word)) == 2 or run.poll() is not None)
            run.send_signal(stop)
            assert run.wait(60) == (1 if stop == signal.SIGINT else -stop)
        finally:
            run.kill()

    if stop == signal.SIGKILL:
        wait_until(lambda: len(list(tmp_path.glob("*.stopped"))) == 2)
    assert len(list(tmp_path.glob("*.stopped"))) == 2
    wait_until(lambda: not running(word))  # the kernel kills them once their sandboxes have ended
