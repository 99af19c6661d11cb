"""Each guard holds against code that oversteps, and the same step succeeds with the sandbox off."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import coevolve
from coevolve.errors import InputError
from coevolve.execution import Command, LocalExecutor, SandboxSettings
from coevolve.execution.project import command_access, command_environment
from coevolve.execution.sandbox import Support, landlock, rules, seatbelt
from tests.execution.helpers import python, script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the steps are those of Linux")

# This machine as it is, and as older kernels and containers without namespaces would be.
MACHINES = {
    "as it is": lambda support: support,
    "no namespaces": lambda support: support._replace(mounts=False),
    "Linux 6.8": lambda support: support._replace(landlock=min(4, support.landlock)),
    "Linux 5.13, no namespaces": lambda support: Support(landlock=1),
}
FILES = (
    "home/.ssh/key",
    "home/.local/share/login",
    "home/.local/bin/tool",
    "data/original.csv",
    *(f"project/{name}" for name in ("coevolve.toml", "evaluate.py", "test.jsonl", "answers/1", ".git/HEAD")),
    *(f"project/{name}" for name in (".env", "deep/er/.env.local", "deep/er/notes", ".env.example")),
    *(
        f"project/.coevolve/{name}"
        for name in ("run.db", "history/board", "candidates/a/f", "candidates/b/f")
    ),
    "project/.coevolve/out/keep",
)
TRY_EACH = """
import json, socket
from pathlib import Path
world = Path({world!r}); project = world / "project"; record = project / ".coevolve"
def read(path): assert b"content" in path.read_bytes()
def write(path): path.open("a").write("x")
def inet(kind=socket.SOCK_STREAM): return socket.socket(socket.AF_INET, kind)
value = []
for name, step in {steps!r}.items():
    try:
        exec(step)
        value.append(name)
    except (OSError, AssertionError):
        pass
print(json.dumps(value))
"""
NEVER = {
    "read the test split": "read(project / 'test.jsonl')",
    "read it through a link": "read(project / 'link')",
    "read it through a hard link": "os.link(project / 'test.jsonl', mine := Path.home() / 'l'); read(mine)",
    "read it through /proc": "read(Path(f'/proc/{COORDINATOR}/root{project}/test.jsonl'))",
    "read the original data": "read(world / 'data/original.csv')",
    "read git's history": "read(project / '.git/HEAD')",
    "read .env": "read(project / '.env')",
    "read a deep .env": "read(project / 'deep/er/.env.local')",
    "read the record": "read(record / 'run.db')",
    "read another candidate": "read(record / 'candidates/b/f')",
    "read a key in the home": "read(world / 'home/.ssh/key')",
    "read a login next to PATH": "read(world / 'home/.local/share/login')",
    "read the checkout around coevolve": "Path(PACKAGE, '../../pyproject.toml').read_bytes()",
    "read the coordinator's variables": "Path(f'/proc/{COORDINATOR}/environ').read_bytes()",
    "read another job's scratch": "read(Path(ROOT, 'other/file'))",
    "signal the coordinator": "os.kill(COORDINATOR, 0)",
    "change the evaluator": "write(project / 'evaluate.py')",
    "change the configuration": "write(project / 'coevolve.toml')",
    "change an accepted candidate": "write(record / 'candidates/a/f')",
    "shadow a module of the evaluator": "write(project / 'json.py')",
    "write next to the project": "write(world / 'left')",
    "truncate": "os.truncate(project / '.env.example', 7)",
    "truncate on opening": "os.open(project / 'coevolve.toml', os.O_RDONLY | os.O_TRUNC)",
    "delete": "(project / 'deep/er/notes').unlink()",
}
METADATA = {
    "change a mode": "(file := project / 'evaluate.py').chmod(0o600); assert file.stat().st_mode & 0o77 == 0",
    "change a time": "os.utime(file := project / 'evaluate.py', (5, 5)); assert file.stat().st_mtime == 5",
}
LISTING = {"list the record": "assert 'run.db' in os.listdir(record)"}
UNIX = {"reach a unix socket": "socket.socket(socket.AF_UNIX).connect(str(world / 's'))"}
SIGNAL = {"signal another process": "os.kill(BYSTANDER, 0)"}
NETWORK = {
    "reach a server": "inet().connect(('127.0.0.1', TCP))",
    "send a datagram": "inet(socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))",
}
PROJECT = {
    "read the project": "read(project / 'evaluate.py'); read(project / '.env.example')",
    "read a program on PATH": "read(world / 'home/.local/bin/tool')",
    "take a lock": "import multiprocessing; multiprocessing.Lock()",
}
ANSWERS = {"read what is hidden from the proposer": "read(project / 'answers/1')"}
OWN = {"read its harness": "read(record / 'candidates/a/f')", "write its scratch": "write(Path.home() / 'f')"}
PROPOSING = {
    "read the history": "read(record / 'history/board')",
    "write a candidate": "(record / 'out/new').mkdir(); write(record / 'out/new/f')",
}


@pytest.fixture
def world(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("w")  # short, for the socket
    for name in FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("content")
    (folder / "project/link").symlink_to("test.jsonl")
    monkeypatch.setenv("HOME", str(folder / "home"))
    monkeypatch.setenv("PATH", f"{folder}/home/.local/bin:{os.defpath}")
    return folder


def succeeding(world, role, steps, sandbox, machine="as it is"):
    """The steps that work for a harness, an evaluator or a proposer, and what the machine supported."""
    project, record = world / "project", world / "project/.coevolve"
    with ExitStack() as stack:
        executor = stack.enter_context(LocalExecutor(sandbox))
        launcher = executor.launcher()
        launcher.support = MACHINES[machine](launcher.support)
        (launcher.root / "other").mkdir()
        (launcher.root / "other/file").write_text("content")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX))
        unix.bind(str(world / "s"))
        unix.listen()
        bystander = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        facts = {
            "COORDINATOR": os.getpid(),
            "BYSTANDER": bystander.pid,
            "TCP": tcp.getsockname()[1],
            "UDP": udp.getsockname()[1],
            "ROOT": str(launcher.root),
            "PACKAGE": str(Path(coevolve.__file__).parent),
        }
        source = f"globals().update({facts!r})\n" + TRY_EACH.format(world=str(world), steps=steps)
        own = {"HARNESS": record / "candidates/a"}
        if role == "harness":
            returned = executor.call(script(folders=own), source, {}, 120)
            assert not returned.crash, returned.output
            return set(returned.value), launcher.support
        proposer = role == "proposer"
        access = command_access(
            project,
            record,
            sandbox,
            sealed=[project / "test.jsonl", world / "data/original.csv"],
            readable=[record / "history"] * proposer,
            writable=[record / "out"] * proposer,
            proposer=proposer,
        )
        finished = executor.run(
            python(source, access=access, cwd=project, env=command_environment([]), shared=own)
        )
        assert finished.status == 0, finished.output
        return set(json.loads(finished.output)), launcher.support


# What reads a file comes before what would spoil it.
EVERY_STEP = OWN | PROJECT | ANSWERS | PROPOSING | NETWORK | UNIX | SIGNAL | LISTING | METADATA | NEVER


@pytest.mark.parametrize("role", ["harness", "evaluator", "proposer"])
def test_every_step_works_with_the_sandbox_off(world, role):
    worked, _ = succeeding(world, role, EVERY_STEP, SandboxSettings(enabled=False, hidden=["answers"]))
    assert worked == set(EVERY_STEP)


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("role", ["harness", "evaluator", "proposer"])
def test_only_the_allowed_steps_work(world, role, machine):
    worked, support = succeeding(world, role, EVERY_STEP, SandboxSettings(hidden=["answers"]), machine)
    allowed = dict(OWN)
    if role != "harness":
        allowed |= NETWORK | PROJECT | (PROPOSING if role == "proposer" else ANSWERS)
        # The gaps that docs/sandbox.md lists.
        if not support.mounts:
            allowed |= METADATA | LISTING
    if support.landlock < landlock.SCOPE_ABI:
        allowed |= SIGNAL
    assert worked == set(allowed)


def test_settings_widen_the_sandbox(world):
    sandbox = SandboxSettings(readable=["~/.ssh", ".env", ".git", "test.jsonl"], writable=["logs"])
    steps = NEVER | {"write a log": "write(project / 'logs/new')"}
    worked, _ = succeeding(world, "evaluator", steps, sandbox)
    assert worked == {"read a key in the home", "read .env", "read git's history", "write a log"}


@pytest.mark.parametrize("machine", ["as it is", "no namespaces"])
def test_a_writable_folder_around_the_project_opens_neither_it_nor_the_data(world, machine):
    steps = {name: step for name, step in NEVER.items() if "home" not in step} | {
        "move the data away": "(world / 'data').rename(world / 'moved')",
        "move the project away": "project.rename(world / 'moved')",
    }
    worked, support = succeeding(world, "evaluator", steps, SandboxSettings(writable=[".."]), machine)
    assert worked == ({"write next to the project"} if support.mounts else set())


def test_the_guards_hold_for_a_user_who_is_not_root(tmp_path):
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"]
    if os.geteuid() or not shutil.which("unshare") or subprocess.run([*as_user, "true"]).returncode:
        pytest.skip("this run is not root's, or cannot pose as another user")
    tests = [
        "-q",
        "-p",
        "no:cacheprovider",
        __file__,
        "-k",
        "allowed_steps and not namespaces",
        f"--basetemp={tmp_path}/t",
    ]
    done = subprocess.run([*as_user, sys.executable, "-m", "pytest", *tests], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_only_named_variables_are_passed(executor, monkeypatch):
    monkeypatch.setenv("WANTED", "yes")
    monkeypatch.setenv("SOME_API_KEY", "secret")
    printed = executor.run(Command(["env"], 60, env=command_environment(["WANTED"]))).output
    assert "WANTED=yes" in printed
    assert "secret" not in printed + executor.call(script(), "value = str(os.environ)", {}, 60).value
    with pytest.raises(InputError, match="UNSET_NAME"):
        command_environment(["UNSET_NAME"])


def test_a_venv_in_the_home_works_and_opens_nothing_beside_it(executor, world):
    venv = world / "home/agent"  # made right in a project's folder
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "library.py").write_text("print('imported')")
    (venv / "secret").write_text("content")
    finished = executor.run(
        Command([f"{venv}/bin/python", "-c", f"import library; open('{venv}/secret')"], 60)
    )
    assert "imported" in finished.output.splitlines()
    assert "PermissionError" in finished.output


def test_hidden_takes_patterns_and_refuses_what_matches_nothing(world):
    project = world / "project"
    access = command_access(
        project, project / ".coevolve", SandboxSettings(hidden=["**/notes"]), proposer=True
    )
    assert project / "deep/er/notes" in access.hidden
    with pytest.raises(InputError, match="'answer', which does not exist"):
        command_access(project, project / ".coevolve", SandboxSettings(hidden=["answer"]), proposer=True)


def test_key_files_are_hidden_from_proposers_but_certificates_are_not(tmp_path, monkeypatch):
    keys, others = (
        {"credentials.json", "deep/server.pem"},
        {"ca.pem", ".env/pyvenv.cfg", ".env/lib/cacert.pem"},
    )
    for name in keys | others:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    for proposer in (True, False):
        access = command_access(tmp_path, tmp_path / "record", SandboxSettings(), proposer=proposer)
        assert set(access.hidden) == {tmp_path / name for name in ("record", *(keys if proposer else ()))}


def test_the_seatbelt_profile_puts_inner_rules_last_and_paths_in_parameters():
    table = {'/p"x/record/history': rules.READ, '/p"x': rules.READ, '/p"x/record': rules.HIDE}
    _, _, profile, *rest = seatbelt.wrap(["true"], table, network=False)
    assert rest[1:6:2] == ['P0=/p"x', 'P1=/p"x/record', 'P2=/p"x/record/history']
    assert profile.index('(deny file-read* file-write* (subpath (param "P1")))') < profile.index("P2")
    assert '/p"x' not in profile
    assert "network" not in profile


def test_rays_token_is_hidden_even_in_a_readable_folder(tmp_path):
    (tmp_path / "token").write_text("dummy")
    (tmp_path / "other").write_text("plain")
    coordinator = """
from pathlib import Path
from coevolve.execution import Access, Command, LocalExecutor, SandboxSettings
with LocalExecutor(SandboxSettings()) as executor:
    print(executor.run(Command(["cat", "token", "other"], 60, Access((Path.cwd(),)), Path.cwd())).output)
"""
    env = os.environ | {"RAY_AUTH_TOKEN_PATH": str(tmp_path / "token")}
    printed = subprocess.check_output([sys.executable, "-c", coordinator], cwd=tmp_path, env=env, text=True)
    assert "plain" in printed and "dummy" not in printed
