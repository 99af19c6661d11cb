import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import coevolve
from coevolve.errors import CandidateError, InfrastructureError, InputError
from coevolve.execution import LocalExecutor, Refusal, SandboxSettings
from coevolve.models import RequestRefused
from tests.execution.helpers import DAEMON, eventually, running, script
from tests.support.clock import stopped_clock


def raising(error):
    def handler(_):
        raise error

    return handler


def test_the_set_up_runs_once_for_concurrent_calls(executor):
    lessons, everyone = [], threading.Barrier(4, timeout=60)
    program = script("link.call('learn', 1); base = 10", handlers={"learn": lessons.append})

    def call(number):
        request = f"link.call('meet', 0); value = base + {number}"
        return executor.call(program, request, {"meet": lambda _: everyone.wait()}, 60).value

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(4))) == [10, 11, 12, 13]
    assert lessons == [1]


def test_one_call_leaves_nothing_for_the_next(executor):
    program = script("import tempfile; tempfile.gettempdir(); seen = []; open('saved', 'w').write('learned')")
    request = """
value = [len(seen), os.listdir(tempfile.gettempdir()), open("saved").read()]
seen.append(1)
tempfile.mkstemp()
for shared in ("saved", "../left", "/dev/shm/left"):
    try:
        open(shared, "a").write("!")
        value.append(shared)
    except OSError:
        pass
"""
    assert [executor.call(program, request, {}, 60).value for _ in range(2)] == [
        [0, ["saved"], "learned"]
    ] * 2


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("os._exit(0)", "exited without an answer"),
        ("os.abort()", "died of signal 6"),
        ("os.kill(os.getpid(), 9)", "killed itself"),
        ("os.killpg(0, 9)", "killed itself"),
        ("print('hanging'); time.sleep(300)", "timed out after 0.1 s"),
        ("link._channel.sendall(b'junk\\n'); time.sleep(300)", "sent a message that cannot be read"),
    ],
)
def test_a_crash_in_a_call_or_a_set_up_has_a_reason(executor, source, reason):
    source = f"print('last words')\n{source}"
    for program, request in (script(), source), (script(source, timeout=0.1), ""):
        with stopped_clock(until="hanging"):
            returned = executor.call(program, request, {}, 0.1)
        assert returned.crash == reason
        assert "last words" in returned.output
    assert executor.call(script(), "value = 1", {}, 60).value == 1


def test_messages_may_be_large_but_not_endless(executor):
    text = "é" * 2_000_000
    echo = executor.call(script(), f"value = link.call('echo', {text!r})", {"echo": str.upper}, 120)
    assert echo.value == text.upper()
    assert "more than 64 MB" in executor.call(script(), "value = 'x' * 70_000_000", {}, 120).crash
    assert "not JSON serializable" in executor.call(script(), "value = {1}", {}, 60).crash


def test_time_in_a_handler_is_not_the_workers(executor):
    def queue(_):
        clock.now += 100

    with stopped_clock() as clock:
        returned = executor.call(script(), "link.call('queue', 0)", {"queue": queue}, 1)
    assert (returned.crash, returned.seconds) == ("", pytest.approx(100))


CATCHING = "try: link.call('model', 0)\nexcept BaseException as error: value = f'caught {error}'"


@pytest.mark.parametrize("kind", [InfrastructureError, InputError])
def test_a_handlers_fault_cannot_be_caught(executor, kind):
    handlers = {"model": raising(kind("outage"))}
    with pytest.raises(kind, match="outage"):
        executor.call(script(), CATCHING, handlers, 60)
    with pytest.raises(kind, match="outage"):
        executor.call(script(CATCHING, kind.__name__, handlers=handlers), "", {}, 60)
    assert (
        executor.call(script(CATCHING, kind.__name__, handlers={"model": str}), "value = 1", {}, 60).value
        == 1
    )


def test_a_refusal_can_be_caught_and_a_broken_cap_cannot(executor):
    for kind in (Refusal, RequestRefused):
        assert executor.call(script(), CATCHING, {"model": raising(kind("no"))}, 60).value == "caught no"
    assert executor.call(script(), CATCHING, {"model": raising(CandidateError("cap"))}, 60).crash == "cap"


@pytest.mark.parametrize("ending", ["", "print('hanging'); time.sleep(300)"])
def test_no_child_outlives_its_call(executor, ending):
    pids = []
    with stopped_clock(until="hanging"):
        executor.call(script(), f"{DAEMON}\nlink.call('pid', daemon)\n{ending}", {"pid": pids.append}, 0.1)
    eventually(lambda: not running(pids[0]))


def test_memory_and_processes_are_capped():
    with LocalExecutor(SandboxSettings(memory_mb=100, processes=8)) as executor:
        crashes = [
            executor.call(script(), source, {}, 60).crash
            for source in (
                "held = b'x' * 200_000_000",
                "os.fork(); os.fork(); held = b'x' * 40_000_000; time.sleep(300)",
                "for _ in range(4): os.fork()\ntime.sleep(300)",
                "open('big', 'wb').truncate(200_000_000)",
            )
        ]
    assert crashes == [
        "MemoryError: ran out of memory",
        "used more than 100 MB of memory",
        "started more than 8 processes",
        "OSError: [Errno 27] File too large",
    ]


@pytest.mark.parametrize("victim", ["os.getpid()", "os.getppid()"])
def test_a_kill_from_outside_is_a_fault_and_the_next_call_works(executor, victim):
    handlers = {"kill": lambda pid: os.kill(pid, signal.SIGKILL)}
    with pytest.raises(InfrastructureError):
        executor.call(script(), f"link.call('kill', {victim}); time.sleep(300)", handlers, 60)
    assert executor.call(script(), "value = 1", {}, 60).value == 1


def test_ending_its_own_worker_does_not_get_a_program_out_of_a_trial(executor):
    assert executor.call(script(), "os.kill(os.getppid(), 9)", {}, 60).crash == "killed itself"
    setup = "import _thread; a, b = os.pipe(); _thread.start_new(lambda: os._exit(len(os.read(a, 1))), ())"
    returned = executor.call(script(setup), "os.write(b, b'x'); time.sleep(300)", {}, 60)
    assert returned.crash == "its worker exited with status 1"


def test_a_worker_that_died_while_idle_is_replaced_even_before_its_launcher_says_so(executor):
    # Its last spare fork stalls at birth, while it still holds all the worker's descriptors.
    stall = "after_in_child=lambda: len(forks) == 3 and time.sleep(300)"
    program = script(f"forks = []; os.register_at_fork(before=lambda: forks.append(1), {stall})")
    forked = {"forked": lambda pid: eventually(lambda: len(psutil.Process(pid).children()) == 3)}
    first = executor.call(program, "link.call('forked', value := os.getppid())", forked, 60).value
    launcher = executor.launcher().pid
    os.kill(launcher, signal.SIGSTOP)
    os.kill(first, signal.SIGKILL)
    eventually(lambda: not running(first))
    threading.Timer(0.3, os.kill, (launcher, signal.SIGCONT)).start()
    assert executor.call(program, "value = os.getppid()", {}, 60).value not in (None, first)


def test_the_least_recently_used_worker_goes(monkeypatch):
    monkeypatch.setattr("coevolve.execution.local.executor._WARM_WORKERS", 2)
    with LocalExecutor(SandboxSettings()) as executor:
        pids = {key: executor.call(script(key=key), "value = os.getppid()", {}, 60).value for key in "abac"}
        assert {key for key, pid in pids.items() if running(pid)} == {"a", "c"}
    assert not any(map(running, pids.values()))


def test_ordinary_python_works_in_a_call(executor):
    request = """
import asyncio, shutil, sqlite3, subprocess, numpy
shutil.copy2(os.__file__, "copy")
sqlite3.connect("memory.db").execute("create table t (x)")
async def both(): return await asyncio.gather(*(asyncio.to_thread(link.call, "double", n) for n in (1, 2)))
value = [*asyncio.run(both()), subprocess.check_output(["echo", "hi"], text=True), int(numpy.ones(3).sum())]
"""
    assert executor.call(script(), request, {"double": lambda n: 2 * n}, 120).value == [2, 4, "hi\n", 3]


def test_a_worker_imports_the_coordinators_copy_of_coevolve_and_of_its_program(tmp_path):
    """Another copy of each is installed, and a namesake of a standard module lies beside the right ones."""
    home, installed = tmp_path / "home", tmp_path / "site-packages"
    shutil.copytree(Path(coevolve.__file__).parent, home / "coevolve")
    installed.mkdir()
    for decoy in (installed / "plugin.py", installed / "coevolve.py", home / "colorsys.py"):
        decoy.write_text("raise SystemExit('the wrong one')")
    (home / "plugin.py").write_text(
        "import coevolve, colorsys\ndef Where(*_): return lambda _: [coevolve.__file__, __file__]"
    )
    coordinator = f"""
import sys; sys.path.insert(0, {str(home)!r}); sys.path.append({str(installed)!r})
from coevolve.execution import LocalExecutor, Program, SandboxSettings
with LocalExecutor(SandboxSettings()) as executor:
    print(executor.call(Program("key", "plugin:Where"), None, {{}}, 60).value)
"""
    done = subprocess.run([sys.executable, "-c", coordinator], capture_output=True, text=True)
    expected = [str(home / "coevolve/__init__.py"), str(home / "plugin.py")]
    assert done.stdout == f"{expected}\n", done.stderr
