"""Run by test_ray.py in a network namespace that has only loopback: `python -m ... SCENARIO FOLDER`."""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

import coevolve
from coevolve.errors import CandidateError, InfrastructureError, InputError
from coevolve.execution import Command, ExecutionSettings, Refusal, SandboxSettings, open_executor
from coevolve.execution.installations import python_running
from coevolve.execution.project import command_access
from coevolve.execution.ray.connection import private_ray
from coevolve.store import Reader
from tests.execution.helpers import eventually, running, script

EVALUATOR = """
sleep 0.2
pwd
echo "{\\"score\\": $(cat "$COEVOLVE_HARNESS/score")}" > "$COEVOLVE_RESULT"
"""
PROPOSER = """
mkdir "$COEVOLVE_OUT/c$COEVOLVE_ITERATION"
echo "0.$COEVOLVE_ITERATION" > "$COEVOLVE_OUT/c$COEVOLVE_ITERATION/score"
"""
SMALL_NODE = ["--num-cpus=1", "--object-store-memory=100000000", "--disable-usage-stats"]
CONFIG = """
[benchmark]
kind = "command"
tasks = "tasks.jsonl"
test = "test.jsonl"
command = ["sh", "evaluate.sh"]
[search]
baselines = ["start"]
iterations = 3
workers = 4
retry_wait = 0.2
[selection]
policy = "full"
[proposer]
kind = "command"
command = ["sh", "propose.sh"]
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def private(folder):
    """Without an address: commands, warm workers and handlers, on a Ray that keeps to loopback."""
    write(folder, {"open": "plain ", "test.jsonl": "sealed", ".env": "key", ".coevolve/a/file": "harness"})
    sandbox, frozen = SandboxSettings(), {"HARNESS": folder / ".coevolve/a"}
    access = command_access(folder, folder / ".coevolve", sandbox, sealed=[folder / "test.jsonl"])
    with closing(open_executor(ExecutionSettings(executor="ray"), sandbox, 2)) as executor:
        shell = f'cat open "$HARNESS/file" {folder}/test.jsonl > "$OUT" 2> /dev/null; touch new 2> /dev/null; ls -A'
        command = Command(["sh", "-c", shell], 60, access, folder, shared=frozen, outputs=["OUT"])
        finished = executor.run(command)
        assert not sys.modules["ray"].get_runtime_context().runtime_env, "Ray itself uploaded a folder"
        assert (finished.output, finished.files) == ("open\n", {"OUT": b"plain harness"})
        (folder / ".coevolve/a/file").write_text("changed")
        assert executor.run(command).files == {"OUT": b"plain changed"}
        with pytest.raises(InputError, match="cannot run no-such-program"):
            executor.run(Command(["no-such-program"], 60))

        lessons = []
        setup = "link.call('learn', 1); text = (link.folders['HARNESS'] / 'file').read_text()"
        program = script(setup, folders=frozen, handlers={"learn": lessons.append})
        ask = "value = link.call('model', text)"
        assert [executor.call(program, ask, {"model": str.upper}, 60).value for _ in "12"] == ["CHANGED"] * 2
        assert lessons == [1]
        assert "PermissionError" in executor.call(program, "import socket; socket.socket()", {}, 60).crash

        def failing(kind):
            def handler(_):
                raise kind("why")

            return {"model": handler}

        assert executor.call(program, ask, failing(CandidateError), 60).crash == "why"
        assert executor.call(program, ask, failing(Refusal), 60).crash == "Refusal: why"
        with pytest.raises(InputError, match="why"):
            executor.call(program, ask, failing(InputError), 60)

        family = psutil.Process().children(recursive=True)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                assert "dashboard.py" not in " ".join(process.cmdline())
        listening = {link.laddr.ip for link in psutil.net_connections() if link.status == "LISTEN"}
        assert listening and listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    eventually(lambda: not any(running(process.pid) for process in family))
    with pytest.raises(InfrastructureError):
        executor.run(command)


def lost_node(folder):
    """A whole search on two nodes, one of which is killed in the middle of a trial."""
    tasks = {
        name: "\n".join(json.dumps({"id": f"{name}{n}"}) for n in range(8)) for name in ("tasks", "test")
    }
    write(folder, {f"{name}.jsonl": text for name, text in tasks.items()})
    write(
        folder,
        {"coevolve.toml": CONFIG, "evaluate.sh": EVALUATOR, "propose.sh": PROPOSER, "start/score": "0"},
    )
    with private_ray() as address, ThreadPoolExecutor(1) as pool:
        # Ray takes a plain 127.0.0.1 to mean "find my outside address", so both addresses are spelt otherwise.
        places = [
            f"--address={address.replace('127.0.0.1', '[::ffff:127.0.0.1]')}",
            "--node-ip-address=127.0.0.2",
        ]
        with subprocess.Popen(
            [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", *places, *SMALL_NODE],
            env=os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"},  # Linux's default: nodes may join
            stdout=subprocess.PIPE,
        ) as node:
            try:
                assert any(b"Ray runtime started" in line for line in node.stdout)
                killed = pool.submit(kill_in_a_trial, psutil.Process(node.pid), folder)
                result = coevolve.run(folder, execution={"executor": "ray", "address": address})
                killed.result()
            finally:
                node.kill()
    assert (result.best.candidate, result.best.mean) == ("c3", pytest.approx(0.3))
    traces = [path.read_text() for path in folder.glob(".coevolve/history/candidates/*/traces/*")]
    assert len(traces) == 4 * 8
    assert not any("\ncrash: " in trace or str(folder) in trace for trace in traces)
    homes = {
        line.split("/parcels/")[0] for trace in traces for line in trace.splitlines() if "/parcels/" in line
    }
    assert len(homes) == 2, "both nodes ran trials, each in its own copy"
    with Reader.of(folder) as run:
        assert run.faults() >= 1, "a trial was lost, and run again"


def open_cluster(folder):
    """A Ray that asks for no token is only used without a sandbox, whatever the client's own mode."""
    os.environ.update(RAY_AUTH_MODE="disabled", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    argv = python_running("coevolve.execution.ray.head_process")
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as head:
        address = head.stdout.readline().strip()
        with_token = os.environ | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "dummy"}
        joining = (
            f"from coevolve.execution.ray.connection import connected as c\nwith c({address!r}, True): pass"
        )
        client = subprocess.run([sys.executable, "-c", joining], env=with_token, capture_output=True)
        assert b"InputError: cannot join" in client.stderr, client.stderr
        settings = ExecutionSettings(executor="ray", address=address)
        with pytest.raises(InputError, match="token authentication is off"):
            open_executor(settings, SandboxSettings(), 1).run(Command(["true"], 60))
        with closing(open_executor(settings, SandboxSettings(enabled=False), 1)) as executor:
            assert executor.run(Command(["true"], 60)).status == 0


def kill_in_a_trial(node, folder):
    def sleeping():
        with suppress(psutil.Error):
            family = node.children(recursive=True)
            return any(process.name() == "sleep" for process in family) and family

    eventually(lambda: list(folder.glob(".coevolve/history/candidates/c1")), 240)
    family = eventually(sleeping)
    # The launcher is left to notice by itself, as it would on a machine that only lost its Ray.
    for process in (node, *family):
        with suppress(psutil.Error):
            if "ray" in process.name() or process == node:
                process.kill()
    eventually(lambda: not any(running(process.pid) for process in family))


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup] == []
    fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))  # SIOCSIFFLAGS: up
    os.environ["PYTHONPATH"] = str(Path.cwd())  # the nodes import the tests' program
    globals()[sys.argv[1]](Path(sys.argv[2]))
