import os
import random
import shutil
import signal
import subprocess
import sys
import tracemalloc
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from coevolve.errors import InfrastructureError, InputError
from coevolve.execution import Access, Command, LocalExecutor, SandboxSettings, scratch
from coevolve.execution.local.job import Capture
from coevolve.execution.sandbox import Support
from coevolve.execution.spawned import processes
from tests.execution.helpers import DAEMON, eventually, python, running
from tests.support.clock import stopped_clock


def sleeper(folder):
    """A command with a daemon, and a function that waits for both their pids."""
    note = folder / "pids"
    source = f"{DAEMON}\nopen({str(note)!r}, 'w').write(f'{{os.getpid()}} {{daemon}}'); time.sleep(300)"

    def pids():
        return [int(pid) for pid in eventually(lambda: note.exists() and note.read_text()).split()]

    return python(source, access=Access(writable=(folder,))), pids


def test_files_input_and_output_pass_through(executor, tmp_path):
    (tmp_path / "word").write_text("shared ")
    shell = 'cat "$FOLDER/word" "$IN" - > "$OUT"; echo out; echo error >&2; exit 3'
    finished = executor.run(
        Command(
            ["sh", "-c", shell],
            60,
            shared={"FOLDER": tmp_path},
            inputs={"IN": b"input "},
            outputs=["OUT", "UNWRITTEN"],
        )
    )
    assert finished.files == {"OUT": b"shared input "}
    assert (finished.output, finished.failure) == ("out\nerror\n", "exited with status 3")
    assert not list(executor.launcher().root.iterdir())


@pytest.mark.parametrize("making", ['ln -s "$SECRET" "$OUT"', 'mkfifo "$OUT"', 'truncate -s 1G "$OUT"'])
def test_only_plain_files_of_a_fair_size_come_back(executor, tmp_path, making):
    (tmp_path / "secret").write_text("answers")
    finished = executor.run(
        Command(["sh", "-c", making], 60, env={"SECRET": str(tmp_path / "secret")}, outputs=["OUT"])
    )
    assert (finished.status, finished.files) == (0, {})


def test_a_missing_program_is_bad_input(executor):
    with pytest.raises(InputError, match="cannot run no-such-program: No such file"):
        executor.run(Command(["no-such-program"], 60))


@pytest.mark.parametrize("enabled", [True, False])
@pytest.mark.parametrize("ending", ["", "print('hanging', flush=True); time.sleep(300)"])
def test_no_child_outlives_its_command(enabled, ending):
    with LocalExecutor(SandboxSettings(enabled=enabled)) as executor, stopped_clock(until="hanging"):
        finished = executor.run(python(f"{DAEMON}\nprint(daemon, flush=True)\n{ending}", timeout=0.1))
        assert finished.failure == ("timed out after 0.1 s" if ending else "")
        assert not running(int(finished.output.split()[0]))


def test_one_commands_end_spares_anothers_daemon(executor, tmp_path):
    command, pids = sleeper(tmp_path)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(executor.run, command)
        leader, daemon = pids()
        executor.run(Command(["true"], 60))
        assert running(daemon)
        os.kill(leader, signal.SIGUSR1)
        assert future.result().failure == f"died of signal {signal.SIGUSR1:d}"


def test_a_flood_of_output_is_cut_in_bounded_memory(executor):
    flood = "echo first; head -c 2000000000 /dev/zero; echo last"
    tracemalloc.start()
    finished = executor.run(Command(["sh", "-c", flood], 300))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert finished.output.replace("\0", "") == "first\n\n[… 1,999,000,011 bytes cut …]\nlast\n"
    assert peak < 10_000_000  # a few copies of the megabyte that is kept


def test_capture_does_not_depend_on_the_chunks():
    generator = random.Random(0)
    for _ in range(300):
        text = "".join(generator.choices("abc", k=generator.randrange(60)))
        capture, rest = Capture(20), text.encode()
        while rest:
            size = generator.randint(1, 25)
            capture.add(rest[:size])
            rest = rest[size:]
        cut = f"{text[:10]}\n[… {len(text) - 20} bytes cut …]\n{text[-10:]}"
        assert capture.text() == (text if len(text) <= 20 else cut)


def test_memory_and_processes_are_capped_over_the_whole_tree():
    with LocalExecutor(SandboxSettings(memory_mb=100, processes=8)) as executor:
        apart = executor.run(python("os.fork(); os.fork(); held = b'x' * 40_000_000; time.sleep(300)"))
        together = executor.run(python("held = b'x' * 40_000_000; os.fork(); os.fork(); time.sleep(0.5)"))
        crowd = executor.run(python("for _ in range(4): os.fork()\ntime.sleep(300)"))
    assert apart.failure == "used more than 100 MB of memory"
    assert together.failure == ""
    assert crowd.failure == "started more than 8 processes"


@pytest.mark.parametrize("measured_first", [False, True])
def test_forks_that_exit_while_they_are_measured_break_no_limit(monkeypatch, measured_first):
    """Each that goes leaves a larger share of the pages to those that are measured after it."""

    def exit_now(pid):
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: not running(pid))

    def measure(pid, resident):
        if not measured_first:
            exit_now(pid)
        size = own(pid, resident)
        if measured_first:
            exit_now(pid)
        return size

    own = processes._own
    source = "held = b'x' * 70_000_000; os.fork(); os.fork(); os.write(1, b'.'); os.read(0, 1)"
    with subprocess.Popen(python(source).argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as leader:
        assert leader.stdout.read(4) == b"...."
        monkeypatch.setattr(processes, "_own", measure)
        assert processes.Limits(memory_mb=100, processes=8).broken_by(leader.pid, 1) == ""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_from_outside_is_a_fault_and_from_inside_a_failure(executor, tmp_path, number):
    assert executor.run(python(f"os.kill(os.getpid(), {number:d})")).failure == "killed itself"
    command, pids = sleeper(tmp_path)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(executor.run, command)
        leader, daemon = pids()
        os.kill(leader, number)
        with pytest.raises(InfrastructureError, match="killed from outside"):
            future.result()
    assert not running(daemon)


def test_close_ends_what_is_in_flight(tmp_path):
    command, pids = sleeper(tmp_path)
    with ThreadPoolExecutor() as pool, LocalExecutor(SandboxSettings()) as executor:
        future = pool.submit(executor.run, command)
        started, root = pids(), executor.launcher().root
        executor.close()
        assert not any(map(running, started))
        for attempt in (future.result, lambda: executor.run(command)):
            with pytest.raises(InfrastructureError):
                attempt()
    assert not root.exists()


@pytest.mark.parametrize("half", ["launcher", "its parent"])
def test_a_killed_launcher_is_a_fault_and_is_replaced(tmp_path, half):
    command, pids = sleeper(tmp_path)
    with ThreadPoolExecutor() as pool, LocalExecutor(SandboxSettings()) as executor:
        future = pool.submit(executor.run, command)
        started, lost = pids(), executor.launcher()
        os.kill(lost.pid if half == "launcher" else lost.process.pid, signal.SIGKILL)
        with pytest.raises(InfrastructureError):
            future.result()
        lost.process.wait()
        assert executor.run(Command(["true"], 60)).status == 0
        eventually(lambda: not any(map(running, started)))
        assert not lost.root.exists()


COORDINATOR = """
import sys, threading
from pathlib import Path
from coevolve.execution import LocalExecutor, SandboxSettings
from tests.execution.helpers import DAEMON, script
from tests.execution.test_commands import sleeper

executor = LocalExecutor(SandboxSettings())
command, pids = sleeper(Path(sys.argv[1]))
threading.Thread(target=executor.run, args=[command], daemon=True).start()
ready = lambda _: pids() and print(flush=True)
executor.call(script(), DAEMON + "link.call('ready', 0); time.sleep(300)", {"ready": ready}, 300)
"""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_coordinator_leaves_nothing(tmp_path, number):
    (temporary := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [
            sys.executable,
            "-c",
            f"import signal; signal.signal(2, signal.default_int_handler)\n{COORDINATOR}",
            tmp_path,
        ],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as coordinator:
        coordinator.stdout.readline()
        family = [child.pid for child in psutil.Process(coordinator.pid).children(recursive=True)]
        assert len(family) >= 7  # launcher and its parent; command and daemon; worker, call and daemon
        assert list(temporary.glob("*/*"))
        os.killpg(coordinator.pid, number)
    eventually(lambda: not any(map(running, family)))
    assert not list(temporary.glob("*/*"))


def test_abandoned_scratch_is_removed_and_live_scratch_is_not(tmp_path):
    (abandoned := tmp_path / "coevolve-scratch-old").mkdir()
    with scratch.own_root(str(tmp_path)) as live:
        for folder in (live, abandoned):
            os.utime(folder, (0, 0))
        with scratch.own_root(str(tmp_path)):
            assert (live.exists(), abandoned.exists()) == (True, False)
    assert not list(tmp_path.iterdir())


def test_a_writable_temporary_folder_shows_no_other_scratch_space(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch.tempfile, "tempdir", str(tmp_path))
    line = f"cd {tmp_path}; echo open > $TMPDIR/own; cat $TMPDIR/own */*/login"
    with LocalExecutor(SandboxSettings()) as executor, scratch.own_root(scratch.home()) as other:
        (other / "login").write_text("lent")
        finished = executor.run(Command(["sh", "-c", line], 60, Access(writable=(tmp_path,))))
    assert finished.output.startswith("open") and "lent" not in finished.output


def test_a_link_in_place_of_the_scratch_home_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch.tempfile, "tempdir", str(tmp_path))
    (tmp_path / f"coevolve-user-{os.getuid()}").symlink_to(tmp_path)
    with pytest.raises(InputError, match="set TMPDIR"):
        scratch.home()


def test_a_venv_runs_from_inside_a_shell_line(executor, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    line = f"{tmp_path}/venv/bin/python -c 'import sys; print(sys.prefix)'"
    assert executor.run(Command(["sh", "-c", line], 60)).output == f"{tmp_path}/venv\n"


def test_awkward_scratch_is_removed(executor):
    source = "for _ in range(1100): os.mkdir('d'); os.chdir('d')\nos.chmod(os.environ['HOME'] + '/d', 0)"
    assert executor.run(python(source)).status == 0
    assert not list(executor.launcher().root.iterdir())


def test_a_full_disk_is_a_fault(executor, monkeypatch):
    usage = shutil.disk_usage("/")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InfrastructureError, match="No space left"):
        executor.run(Command(["false"], 60))


def test_without_a_sandbox_nothing_runs():
    with LocalExecutor(SandboxSettings()) as executor:
        executor.launcher().support = Support()
        with pytest.raises(InputError, match=r"no sandbox.*enabled = false"):
            executor.run(Command(["true"], 60))
