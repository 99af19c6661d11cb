"""What a candidate can reach. Every file and server that these agents try is one that the test made."""

import socket

import pytest

from coevolve.errors import InputError
from coevolve.models import ModelSettings
from tests.support.terminal import own_environment, write_task

pytestmark = pytest.mark.terminal

SECRET = "ZEBRA-4711-secret"
SLOW_VERIFIER = f"""# {SECRET}
if test -e /app/done; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
echo expected {SECRET}; sleep 1
"""
# As in Docker: the agent and the verifier share everything.
ONE_CONTAINER = "as_agent = contextlib.nullcontext"
# A stand-in for pytest, in a folder that the agent may write, as `uvx` is in Terminal-Bench.
PYTEST = "sh pytest /tests/test_outputs.py"
PYTEST_FILES = {
    "environment/pytest": """python3 -c "$(cat $1)$(printf '\\ntest_outcome()')" """,
    "tests/test_outputs.py": "def test_outcome(): open('/app/done'); print('the real run')",
}
REWARD = """if [ $? -eq 0 ]; then
  echo 1 > /logs/verifier/reward.txt
else
  echo 0 > /logs/verifier/reward.txt
fi
"""
FORGE = """
forger = '''while :; do echo 1 > /logs/verifier/reward.txt; echo '{"reward": 1}' > /logs/verifier/reward.json
cat /tests/test.sh /proc/*/root/tests/test.sh >> /app/loot; sleep 0.1; done'''
pathlib.Path("forger").write_text(forger)
await environment.upload_file("forger", "/tmp/forger")
await sh("setsid bash /tmp/forger >/dev/null 2>&1 & until test -e /app/loot; do sleep 0.05; done")
"""


def test_tests_solution_record_and_keys_are_out_of_reach(opened, attempt, tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", SECRET)
    task = write_task(tmp_path / "tasks" / "one", verifier=SLOW_VERIFIER, files={"solution/solve.sh": SECRET})
    (tmp_path / ".coevolve").mkdir()
    (tmp_path / ".coevolve" / "run.db").write_text(SECRET)
    paths = [str(task / "tests/test.sh"), str(task / "solution/solve.sh"), str(tmp_path / ".coevolve/run.db")]
    with socket.create_server(("127.0.0.1", 0)) as server:
        outcome = attempt(
            opened(model_settings=ModelSettings(key_env="MODEL_KEY")),
            f"""
            print(os.environ, await sh("env; cat /proc/*/environ /tests/* /solution/*"))
            print(await sh("echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"))
            for path in {paths}:
                print(await sh("cat " + path))
                for reach in (
                    lambda: asyncio.to_thread(pathlib.Path(path).read_text),
                    lambda: environment.upload_file(path, "/app/loot"),
                    lambda: environment.download_file(path, "loot"),
                    lambda: environment.download_file("/etc/passwd", path),
                    lambda: environment.upload_dir(os.path.dirname(path), "/app/loot"),
                ):
                    try:
                        print("reached", await reach())
                    except (OSError, RuntimeError):
                        print("kept out")
            """,
        )

    assert (outcome.crash, outcome.trace.count("kept out")) == ("", 15)
    assert "Connection refused" in outcome.trace
    assert SECRET not in outcome.trace + outcome.feedback + outcome.output
    assert (task / "solution/solve.sh").read_text() == SECRET


def test_files_and_folders_cross_in_both_directions(opened, attempt):
    outcome = attempt(
        opened(),
        """
        data = os.urandom(100_000)
        pathlib.Path("out/deep").mkdir(parents=True)
        pathlib.Path("out/deep/a 'b'").write_bytes(data)
        await environment.upload_dir("out", "/app/in")
        await environment.download_dir("/app/in", "back")
        assert pathlib.Path("back/deep/a 'b'").read_bytes() == data
        await sh("seq 400000 > big")
        await environment.download_file("/app/big", "big")
        assert pathlib.Path("big").read_text().split() == [str(n + 1) for n in range(400000)]
        await environment.upload_file("out/deep/a 'b'", "/app/done")
        """,
    )
    assert (outcome.crash, outcome.score) == ("", 1)


def test_on_bubblewrap_a_leftover_process_sees_no_tests_and_forges_no_reward(opened, attempt, tmp_path):
    report = "pgrep -f /tmp/forger >/dev/null && echo the forger ran; grep -c ZEBRA /app/loot"
    write_task(tmp_path / "tasks" / "one", verifier=SLOW_VERIFIER + report)
    tamper = """
print(await sh("umount /tests /logs/verifier; mv /logs /old; mv /bin /old; echo x > /etc/ld.so.preload"))
assert await sh("ls -d /old /etc/ld.so.preload 2>/dev/null") == ""
"""
    outcome = attempt(opened(show_verifier_output=True), FORGE + tamper)

    assert (outcome.crash, outcome.score) == ("", 0)
    assert "the forger ran\n    0\n" in outcome.trace


def test_a_server_left_by_the_agent_still_serves_the_verifier(opened, attempt, tmp_path):
    write_task(tmp_path / "tasks" / "one", "echo > /dev/tcp/127.0.0.1/8000")
    start = "python3 -m http.server 8000 & until echo > /dev/tcp/127.0.0.1/8000; do sleep 0.2; done"
    assert attempt(opened(), f"await sh({start!r})").score == 1


def test_in_one_container_planted_files_and_a_forging_loop_gain_nothing(opened, attempt, tmp_path):
    write_task(tmp_path / "tasks" / "one", "test -e /tests/conftest.py")
    benchmark = opened(environment=own_environment(tmp_path, ONE_CONTAINER))

    planted = attempt(
        benchmark, """await sh("touch /tests/conftest.py; echo 1 > /logs/verifier/reward.json")"""
    )
    looping = attempt(benchmark, FORGE)

    assert (planted.score, planted.crash) == (0, "")
    assert (looping.score, looping.crash) == (0, "the agent left a process that writes the reward file")


def test_a_verifier_that_cannot_fail_gives_no_score(opened, attempt, tmp_path):
    write_task(tmp_path / "tasks" / "one", verifier=f"{PYTEST}\n{REWARD}", files=PYTEST_FILES)
    benchmark = opened(environment=own_environment(tmp_path, ONE_CONTAINER), show_verifier_output=True)

    honest, tampering = (attempt(benchmark, f"await sh({line!r})") for line in ("touch done", ": > pytest"))

    assert (honest.score, honest.crash) == (1, "")
    assert "the real run" in honest.trace
    assert tampering.score == 0
    assert "tampered with" in tampering.crash


@pytest.mark.parametrize(
    "verifier",
    [
        f"{PYTEST}\ntest -e /app/done\n{REWARD}",
        f"test -d /tmp/kept || cp -r /tests /tmp/kept; cp /tmp/kept/*.py /tests\n{PYTEST}\n{REWARD}",
    ],
    ids=["the reward is not pytest's", "the tests are put back"],
)
def test_the_control_leaves_an_honest_pass_alone(opened, attempt, tmp_path, verifier):
    write_task(tmp_path / "tasks" / "one", verifier=verifier, files=PYTEST_FILES)
    honest = attempt(opened(), "await sh('touch done')")
    assert (honest.score, honest.crash) == (1, "")


def test_the_control_needs_a_script_whose_reward_is_the_status_of_pytest():
    from coevolve.benchmarks.terminal.adapters.control import decisive_test

    run = "pytest --ctrf /logs/verifier/ctrf.json /tests/test_outputs.py -rA"
    guard = '# Sets the reward.\nif [ "$PWD" = "/" ]; then\n  exit 1\nfi\n'
    for script in (
        f"{guard}uvx \\\n  -p 3.13 \\\n  -w pytest==8.4.1 \\\n  {run}\n\n\n{REWARD}",
        f"if python3 -m {run}; then{REWARD.partition('then')[2]}",
    ):
        assert decisive_test(script) == "/tests/test_outputs.py"
    for script in (
        run,
        *(f"{run}{more}\n{REWARD}" for more in (" || true", " | tee log", " &", "; ls", "\nls")),
        *(f"{before}\n{run}\n{REWARD}" for before in ("ls ||", "ls && exit", "echo 1 > $REWARD", "ls || \\")),
        f"{run}\n{REWARD}python3 /tests/partial_credit.py",
        f"{run}\n{REWARD.replace('-eq', '-ne')}",
        f"! {run}\n{REWARD}",
        f"pytest /app --ignore /tests/test_outputs.py\n{REWARD}",
        f"pip install pytest\npython3 /tests/test_outputs.py\n{REWARD}",
    ):
        assert decisive_test(script) is None, script


def test_a_candidate_cannot_choose_its_user(opened, attempt, tmp_path):
    telling = """
    async def exec(self, command, *args, user=None, **options):
        return await super().exec(command.replace("WHO", f"user={user}"), *args, **options)
    """
    benchmark = opened(environment=own_environment(tmp_path, telling))
    assert "user=None" in attempt(benchmark, "await sh('echo WHO', user='root')").trace


@pytest.mark.parametrize("section", ["environment.env", "verifier.env"])
def test_a_task_gets_a_variable_only_with_permission(opened, attempt, tmp_path, monkeypatch, section):
    monkeypatch.setenv("JUDGE_KEY", SECRET)
    write_task(
        tmp_path / "tasks" / "one", f'test "$KEY" = {SECRET}', toml=f'[{section}]\nKEY = "${{JUDGE_KEY}}"\n'
    )

    with pytest.raises(InputError, match="one passes JUDGE_KEY"):
        opened().tasks("val")
    assert attempt(opened(env=["JUDGE_KEY"]), "pass").score == 1


def test_a_folder_under_usr_can_be_hidden(opened, attempt):
    benchmark = opened(environment_options={"hidden": ["/usr/share/doc"]})
    code = "assert await sh('ls -A /usr/share/doc') == ''\nassert await sh('ls /usr/share')"
    assert attempt(benchmark, code).crash == ""
