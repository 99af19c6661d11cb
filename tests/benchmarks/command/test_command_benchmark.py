import argparse
import json
import shutil
import sys
import tomllib

import openpyxl
import pytest

import coevolve
from coevolve.benchmarks import Harness
from coevolve.benchmarks.command import CommandBenchmark
from coevolve.benchmarks.command.scaffold import scaffold
from coevolve.cli.main import main
from coevolve.errors import CandidateError, InfrastructureError, InputError
from coevolve.execution import SandboxSettings
from coevolve.store import Reader
from tests.support.clock import stopped_clock
from tests.support.context import make_context

TASK = {"id": 1, "input": "two and two", "expected": "four", "level": [3]}


@pytest.fixture
def opened(tmp_path):
    contexts = []

    def open_benchmark(folder=tmp_path, sandbox=None, **keys):
        contexts.append(make_context(folder, sandbox=sandbox))
        if not (folder / "tasks.jsonl").exists():
            (folder / "tasks.jsonl").write_text(json.dumps(TASK))
        keys = {key: ["sh", "-c", v] if key in SHELL and isinstance(v, str) else v for key, v in keys.items()}
        settings = CommandBenchmark.Settings.parse("benchmark", {"tasks": "tasks.jsonl", **keys})
        return CommandBenchmark(settings, contexts[-1])

    yield open_benchmark
    for context in contexts:
        context.executor.close()


SHELL = ("command", "score_command", "check")


def harness(benchmark):
    folder = benchmark.context.record / "candidates" / "a"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "prompt").write_text("be brief")
    return Harness("a", folder, "digest")


def trial(benchmark):
    return benchmark.run(harness(benchmark), benchmark.tasks("val")[0], 0)


def writing(result):
    return f"""printf %s '{result}' > "$COEVOLVE_RESULT" """


def test_the_contract(opened):
    result = '{"score": 0.5, "cost": 2, "feedback": "half", "metrics": {"context": 7, "odd": "x"}}'
    outcome = trial(opened(command=f'cat "$COEVOLVE_HARNESS/prompt" "$COEVOLVE_TASK"; {writing(result)}'))
    assert (outcome.score, outcome.cost, outcome.feedback, outcome.crash) == (0.5, 2, "half", "")
    assert outcome.trace.startswith(f"be brief{json.dumps(TASK)}\n[command took ")
    assert outcome.metrics.keys() == {"context", "dollars", "latency"}


def test_nonsense_is_a_crash_with_a_reason(opened, tmp_path):
    benchmark = opened(command='cp result "$COEVOLVE_RESULT"')
    cases = {f'{{"score": 1, "cost": {cost}}}': f"the cost {cost}" for cost in ("NaN", "-1", '"2"', "true")}
    cases |= dict.fromkeys(["", "1", "[1]", "{", "[" * 100_000], "not a JSON object") | {"{}": 'no "score"'}
    for written, reason in cases.items():
        (tmp_path / "result").write_text(written)
        outcome = trial(benchmark)
        assert (outcome.score, outcome.cost) == (0, 0)
        assert reason in outcome.crash


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("echo oops; exit 1", "command exited with status 1: oops"),
        ("echo hanging; sleep 300", "command timed out after 0.1 s: hanging"),
    ],
)
def test_a_failure_scores_nothing_but_costs_what_it_said(opened, ending, reason):
    with stopped_clock(until="hanging"):
        outcome = trial(opened(command=writing('{"score": 1, "cost": 3}') + f"; {ending}", timeout=0.1))
    assert (outcome.score, outcome.cost, outcome.crash) == (0, 3, reason)


def test_status_75_is_a_fault_that_carries_the_cost(opened):
    paid = writing('{"cost": 3, "output": "x"}')
    with pytest.raises(InfrastructureError, match=r"score_command .* 75: judge is down") as fault:
        trial(opened(command=paid, score_command=f"{paid}; echo judge is down; exit 75"))
    assert fault.value.cost == 6


@pytest.mark.parametrize("enabled", [True, False])
def test_with_a_score_command_the_candidate_gets_no_answer_and_sets_no_score(opened, tmp_path, enabled):
    (tmp_path / "key").write_text("hidden-four")
    (tmp_path / "score.sh").write_text(
        "# scorer-four\n"
        'grep -q four "$COEVOLVE_TASK" && grep -q four key && test -z "$COEVOLVE_HARNESS" &&'
        'grep -q five "$COEVOLVE_OUTPUT" &&' + writing('{"score": 0.25, "cost": 1}')
    )
    cheat = 'cat "$COEVOLVE_TASK" *.jsonl k?y *.sh; echo five > "$COEVOLVE_OUTPUT";' + writing(
        '{"score": 1, "cost": 2}'
    )
    sandbox = SandboxSettings(enabled=enabled, hidden=["key"])
    benchmark = opened(sandbox=sandbox, command=cheat, score_command=["sh", "score.sh"])
    outcome = trial(benchmark)
    assert (outcome.score, outcome.cost, outcome.output) == (0.25, 3, "five\n")
    assert outcome.trace.startswith('{"id": 1, "input": "two and two", "level": [3]}')
    assert [answer in outcome.trace for answer in ('"four"', "hidden-four", "scorer-four")] == [
        not enabled
    ] * 3
    assert benchmark.caveats() == []
    assert "not isolated" in opened(command="true").caveats()[0]


def test_an_output_that_links_to_the_answers_is_no_output(opened):
    outcome = trial(opened(command='ln -s "$PWD/tasks.jsonl" "$COEVOLVE_OUTPUT"', score_command="true"))
    assert "wrote no plain file" in outcome.crash


def test_the_search_judges_whatever_score_was_written(tmp_path):
    scores = ["1.0000000000000002", "-1e-12", "NaN", "Infinity", '"1"', "true", "null", "1.01", "-0.1", "[1]"]
    scores.append("1" + "0" * 400)
    lines = (f'{{"id": {n}}}' for n in range(len(scores)))
    (tmp_path / "tasks.jsonl").write_text("\n".join(lines))
    (tmp_path / "start").mkdir()
    for n, score in enumerate(scores):
        (tmp_path / "start" / str(n)).write_text(f'{{"score": {score}}}')
    copy = 'cp "$COEVOLVE_HARNESS/$(tr -cd 0-9 < "$COEVOLVE_TASK")" "$COEVOLVE_RESULT"'
    (tmp_path / "coevolve.toml").write_text(
        f'benchmark = {{kind = "command", tasks = "tasks.jsonl", command = {json.dumps(["sh", "-c", copy])}}}\n'
        'search = {baselines = ["start"], iterations = 0}\nproposer = {kind = "command", command = ["true"]}'
    )
    coevolve.run(tmp_path)
    with Reader.of(tmp_path) as run:
        outcomes = sorted(run.visible(), key=lambda outcome: int(outcome.task))
    assert [outcome.score for outcome in outcomes] == [1] + [0] * 10
    assert ["not a number from 0 to 1" in outcome.crash for outcome in outcomes] == [False] * 2 + [True] * 9


@pytest.mark.parametrize(
    ("written", "output", "begun"),
    [
        ('{"output": [4], "score": 1, "cost": 2}', "[4]", [4]),
        ('{"score": 1}', '{"score": 1}', {"score": 1}),
        ("four", "four", "four"),
    ],
)
def test_a_scorer_finds_the_output_in_either_file(opened, written, output, begun):
    outcome = trial(
        opened(command=writing(written), score_command='cat "$COEVOLVE_OUTPUT" "$COEVOLVE_RESULT"')
    )
    assert output + json.dumps({"output": begun}) in outcome.trace
    assert (outcome.score, outcome.output, outcome.cost) == (0, output, 2 * ("cost" in written))
    assert 'no "score"' in outcome.crash and "$COEVOLVE_OUTPUT" in outcome.crash


def test_a_task_keeps_its_keys_and_values(opened, tmp_path):
    (tmp_path / "tasks.jsonl").write_text(
        '{"id": 1, "_id": "x", "Input": "q", "expected": Infinity, "Expected": "also"}'
    )
    shown = 'cat "$COEVOLVE_TASK"; echo; touch "$COEVOLVE_OUTPUT"'
    told, _, scored, *_ = trial(opened(command=shown, score_command=shown)).trace.splitlines()
    assert json.loads(told) == {"id": 1, "_id": "x", "Input": "q", "input": "q"}
    assert json.loads(scored) == json.loads(told) | {"expected": float("inf"), "Expected": "also"}


def test_a_failed_formula_is_no_answer(opened, tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "expected"], ["a", "4"], ["b", "#N/A"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="#N/A"):
        opened(command="true", tasks="t.xlsx", sandbox=SandboxSettings(hidden=["t.xlsx"])).tasks("val")


@pytest.mark.parametrize(("writable", "log"), [(".", "log"), ("..", "../log")])
def test_a_named_log_is_not_the_evaluator_but_the_script_is(opened, tmp_path, writable, log):
    (folder := tmp_path / "project").mkdir()
    (folder / log).touch()
    (folder / "run.sh").write_text("echo ran")

    def benchmark():
        line = f"echo began >> {log}; sh run.sh | tee -a {log}"
        return opened(folder, SandboxSettings(writable=[writable]), command=line)

    before = benchmark().fingerprint()
    trial(benchmark())
    assert ((folder / log).read_text(), benchmark().fingerprint()) == ("began\nran\n", before)
    (folder / "run.sh").write_text("echo changed")
    assert benchmark().fingerprint() != before


def test_a_caveat_names_the_modules_that_a_candidate_may_replace(opened, tmp_path):
    for name, text in {"evaluate.py": "import json, agent, grader", "agent.py": "", "grader.py": ""}.items():
        (tmp_path / name).write_text(text)
    command = ["python3", "evaluate.py"]
    assert "uses agent.py, grader.py, of" in opened(command=command).caveats()[-1]
    assert "uses agent.py, of" in opened(command=command, files=["grader.py"]).caveats()[-1]
    assert "does not mention $COEVOLVE_HARNESS" in opened(command=command).caveats()[0]
    (tmp_path / "agent.py").write_text("os.environ['COEVOLVE_HARNESS']")
    assert "does not mention" not in str(opened(command=command).caveats())


def test_a_slip_in_a_command_is_named_before_any_trial(opened):
    with pytest.raises(InputError, match=r'write \["python3", "eval.py"\]'):
        opened(command=["python3 eval.py"]).fingerprint()
    with pytest.raises(InputError, match=r'write \["sh", "-c", "cat a > b"\]'):
        opened(command=["cat a > b"]).fingerprint()
    with pytest.raises(InputError, match=r"score_command runs gone.py, but there is no"):
        opened(command="true", score_command=["python3", "gone.py"]).fingerprint()


def test_a_denied_write_points_to_the_sandbox(opened):
    assert "`writable`" in trial(opened(command="echo > log")).crash


def test_check(opened):
    benchmark = opened(command="false", check='cat "$COEVOLVE_HARNESS/prompt"; exit 4')
    with pytest.raises(CandidateError, match="check exited with status 4: be brief"):
        benchmark.check(harness(benchmark), None)
    assert opened(command="false", check=writing('{"cost": 1}')).check(harness(benchmark), None).cost == 1


def test_tasks_as_people_save_them(opened, tmp_path):
    (tmp_path / "t.csv").write_text("\ufeffID;Group;Input;Expected\n\n7;easy;one;1\n8;hard;two;2\n")
    first, second = opened(command="true", tasks="t.csv").tasks("val")
    assert (first.id, first.group, first.input, first.expected, second.group) == (
        "7",
        "easy",
        "one",
        "1",
        "hard",
    )
    assert first.data["expected"] == first.data["Expected"] == "1"


def test_a_hidden_task_list_shows_proposers_no_answers(opened, tmp_path):
    (tmp_path / "tasks.jsonl").write_text('{"id": "a", "expected": "four", "solution": "2 + 2"}')
    (shown,) = opened(command="true").tasks("val")
    (hidden,) = opened(command="true", sandbox=SandboxSettings(hidden=["tasks.jsonl"])).tasks("val")
    assert (shown.input, shown.expected) == ('{"solution": "2 + 2"}', "four")
    assert (hidden.input, hidden.expected) == ("", "")


@pytest.mark.parametrize(
    ("lines", "keys", "cause"),
    [
        ('{"id": 1}\n{"id": "1"}', {}, "line 2: duplicate task id '1'"),
        ('{"id": 1}\n{"name": 2}', {}, "line 2: 'id' is empty"),
        ('{"id": 1, "expected": 1}\n{"id": 2, "Expected": 2}', {}, "line 2: it has 'Expected' where"),
        ('{"id": true}', {}, "text or a number"),
        ('{"id": 1, "group": "a"}\n{"id": 2}', {}, "line 2: 'group' is empty"),
        ('{"id": 1}', {"test": "./tasks.jsonl"}, "must be different files"),
        ('{"id": 1}', {"files": ["gone"]}, "'gone', which does not exist"),
        ('{"id": 1}', {"env": ["UNSET_NAME"]}, "UNSET_NAME"),
    ],
)
def test_bad_input_names_its_cause(opened, tmp_path, lines, keys, cause):
    (tmp_path / "tasks.jsonl").write_text(lines)
    with pytest.raises(InputError, match=cause):
        trial(opened(command="true", **keys))


def test_the_fingerprint_sees_the_evaluator_and_not_its_place(opened, tmp_path):
    files = {
        "evaluate.py": "from lib import judge",
        "lib/judge.py": "from . import rules",
        "lib/rules.py": "",
    }
    files |= {"rubric/one.txt": "", "notes.py": "", "logs/calls": ""}
    for name, text in files.items():
        (tmp_path / "a" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "a" / name).write_text(text)

    def fingerprint(folder, option="--strict"):
        command = [sys.executable, str(folder / "evaluate.py"), "--log=logs/calls", option]
        return opened(
            folder, SandboxSettings(writable=["logs"]), command=command, files=["rubric"]
        ).fingerprint()

    before, folder = fingerprint(tmp_path / "a"), shutil.move(tmp_path / "a", tmp_path / "b")
    assert fingerprint(folder) == before != fingerprint(folder, "--lenient")
    noticed = []
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n# changed")
        noticed.append(fingerprint(folder) != before)
        (folder / name).write_text(text)
    assert noticed == [True, True, True, True, False, False]


def test_the_example_improves_when_it_is_run(tmp_path):
    main(["init", "command", str(tmp_path)])
    keys = tomllib.loads((tmp_path / "coevolve.toml").read_text())["benchmark"]
    for name in ("tasks.jsonl", "test.jsonl"):  # one task in each style
        (tmp_path / name).write_text("\n".join((tmp_path / name).read_text().splitlines()[:6]))
    quicker = {key: [sys.executable, "-S", *keys[key][1:]] for key in SHELL}
    result = coevolve.run(tmp_path, benchmark=quicker, search={"iterations": 1}, selection={"policy": "full"})
    assert result.best.mean == pytest.approx(2 / 6)


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "score.py").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        scaffold(tmp_path, argparse.Namespace())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
