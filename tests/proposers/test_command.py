import json
import re
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from coevolve.benchmarks import Outcome, Task
from coevolve.errors import CandidateError, InfrastructureError, InputError
from coevolve.execution import SandboxSettings
from coevolve.proposers.command import CommandProposer
from tests.support.clock import stopped_clock
from tests.support.proposing import make_proposer, make_round

COPY = 'cp -R "$COEVOLVE_HISTORY/candidates/base/source" "$COEVOLVE_OUT/new"'


def propose(root, script, round=None, **settings):
    proposer = make_proposer(root, "command", command=["sh", "-c", script], **settings)
    return proposer.propose(make_round(root, **round or {}))


def test_the_contract(tmp_path, monkeypatch):
    monkeypatch.setenv("NAMED", "named")
    monkeypatch.setenv("UNNAMED", "unnamed")
    script = f"""{COPY}; cat evaluate.py
    echo " $COEVOLVE_ITERATION $COEVOLVE_COUNT $COEVOLVE_SEED $COEVOLVE_RETRY_REASON $NAMED $UNNAMED."
    cat "$COEVOLVE_BRIEF"; echo '{{"cost": 0.25, "input_tokens": 9}}' > "$COEVOLVE_COST"
    """
    round = {"retry_reason": "too slow", "editable": ("*.py",), "limits": {"context": 900}, "max_cost": 4.0}
    effort = propose(tmp_path, script, round, env=["NAMED"], goals="Be $brief", constraints=["No regex"])
    assert (effort.failure, effort.cost, effort.input_tokens) == ("", 0.25, 9)
    assert effort.transcript.startswith("evaluator 3 1 7 too slow named .")
    for part in (
        "holds agent.py",
        "- Be $brief",
        "- No regex",
        "`*.py`",
        "above 900",
        "$4.00",
        "coevolve-try",
    ):
        assert part in effort.transcript
    assert (tmp_path / "project/.coevolve/out/new/agent.py").read_text() == "accepted"


def test_the_manuals_proposer(tmp_path):
    page = (Path(__file__).parents[2] / "docs/proposers.md").read_text()
    (script := tmp_path / "propose.py").write_text(re.search("```python\n(.*?)```", page, re.DOTALL)[1])
    proposer = make_proposer(tmp_path, "command", command=[sys.executable, str(script)])
    assert proposer.propose(round := make_round(tmp_path)).failure == ""
    assert {path.name for path in round.out.glob("brief-3/*")} == {"agent.py", "prompt.txt", "proposal.json"}


@pytest.mark.parametrize(
    ("script", "settings", "failure"),
    [
        ("echo no luck; exit 3", {}, "exited with status 3: no luck"),
        ("echo hanging; sleep 60", {"timeout": 0.1}, "timed out"),
        ("sleep 60", {"max_cost": 0.4}, "spent $0.5, which is over its $0.4"),
    ],
)
def test_a_failed_attempt_says_why_and_still_costs(tmp_path, script, settings, failure):
    with stopped_clock(until="hanging"):
        effort = propose(tmp_path, f"""echo '{{"cost": 0.5}}' > "$COEVOLVE_COST"; {script}""", **settings)
    assert failure in effort.failure
    assert effort.cost == 0.5


def test_a_reading_that_was_held_up_does_not_put_off_the_next(tmp_path, monkeypatch):
    meter, clock = CommandProposer.meter, SimpleNamespace(**vars(time))

    def held_up(proposer, attempt):
        meter(proposer, attempt)
        (attempt.state / "cost.json").write_text('{"cost": 2}')
        clock.monotonic = lambda: time.monotonic() + 100

    monkeypatch.setattr(CommandProposer, "meter", held_up)
    monkeypatch.setattr("coevolve.proposers.process.proposer.time", clock)
    assert "over its $1" in propose(tmp_path, "sleep 20", max_cost=1).failure


@pytest.mark.parametrize("report", ["0.5", '{"cost": -1}', '{"cost": NaN}', '{"cost": true}'])
def test_an_unreadable_cost_is_not_taken_for_zero(tmp_path, report):
    assert "COEVOLVE_COST" in propose(tmp_path, f"""echo '{report}' > "$COEVOLVE_COST" """).failure


def test_its_script_may_lie_outside_the_project_but_naming_opens_nothing_hidden(tmp_path):
    (tmp_path / "propose.sh").write_text('echo ran; cat "$1"')
    argv, sandbox = ["sh", str(tmp_path / "propose.sh"), "answers/1.txt"], SandboxSettings(hidden=["answers"])
    effort = make_proposer(tmp_path, "command", sandbox, command=argv).propose(make_round(tmp_path))
    assert effort.transcript.startswith("ran\ncat: ")


def test_a_wrong_set_up_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="no-such-program"):
        make_proposer(tmp_path, "command", command=["no-such-program"])
    with pytest.raises(InputError, match=r"runs gone\.py"):
        make_proposer(tmp_path, "command", command=["python3", "gone.py"])
    with pytest.raises(InputError, match="NO_SUCH_VARIABLE"):
        make_proposer(tmp_path, "command", command=["true"], env=["NO_SUCH_VARIABLE"])


def test_close_stops_it_and_keeps_the_cost(tmp_path):
    script = """echo '{"cost": 2}' > "$COEVOLVE_COST"; touch "$COEVOLVE_OUT/started"; sleep 600"""
    proposer, round = make_proposer(tmp_path, "command", command=["sh", "-c", script]), make_round(tmp_path)

    def interrupt():
        while not (round.out / "started").exists():
            time.sleep(0.02)
        proposer.close()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(InfrastructureError) as stopped:
        proposer.propose(round)
    assert stopped.value.cost == 2


@pytest.mark.parametrize("place", ["agent.py", "proposal.json"])
def test_keys_reach_neither_transcript_nor_candidate(tmp_path, monkeypatch, place):
    monkeypatch.setenv("MY_API_KEY", "sk-dummy-0123456789")
    script = f'{COPY}; echo "key $MY_API_KEY" | tee "$COEVOLVE_OUT/new/{place}"'
    effort = propose(tmp_path, script, env=["MY_API_KEY"])
    assert effort.transcript == "key [redacted]\n"
    assert "wrote a key into a candidate" in effort.failure
    assert not (tmp_path / "project/.coevolve/out/new").exists()


def test_a_draft_is_tried_from_inside_the_sandbox(tmp_path):
    script = f"""{COPY}; printf draft > "$COEVOLVE_OUT/new/agent.py"
    "$COEVOLVE_TRY" "$COEVOLVE_OUT/new" 2 | tee "$HOME/said"; cat "$(sed -n '1s/.* trace //p' "$HOME/said")"
    """
    effort = propose(tmp_path, script)
    assert effort.transcript.count("output: draft") == 2
    assert effort.transcript.endswith("Mean score 1.00 on 2 training examples.\nthe whole trace")


def test_drafts_and_proposer_share_what_the_cap_leaves(tmp_path):
    def paid(folder, count):
        return [(Task("t1", "train"), Outcome(1.0, cost=0.75))]

    script = f"""{COPY}; "$COEVOLVE_TRY" "$COEVOLVE_OUT/new"; echo '{{"cost": 0.5}}' > "$COEVOLVE_COST"; sleep 60"""
    assert "over its $0.25" in propose(tmp_path, script, {"try_draft": paid, "max_cost": 1.0}).failure


def test_a_refused_draft_tells_the_proposer_why(tmp_path):
    def refuse(folder, count):
        raise CandidateError("the allowance is used up")

    effort = propose(tmp_path, f'{COPY}; "$COEVOLVE_TRY" "$COEVOLVE_OUT/new"; echo $?', {"try_draft": refuse})
    assert effort.transcript == "The draft was not run: the allowance is used up\n1\n"


def test_a_draft_gives_no_way_to_read_or_write_outside(tmp_path):
    request = json.dumps({"count": 1, "files": [[str(tmp_path / "planted"), "eA==", False]]})
    script = f"""cd "$(dirname "$COEVOLVE_TRY")"; "$COEVOLVE_TRY" {tmp_path}/project/.coevolve/candidates/base
    echo '{request}' > draft-requests/r; mv draft-requests/r draft-requests/r.json
    until cat drafts/r.json 2>/dev/null; do sleep 0.05; done"""
    assert propose(tmp_path, script).transcript.count("The draft was not run") == 2
    assert not (tmp_path / "planted").exists()


OVERSTEPS = {
    "test split": "cat test.jsonl",
    "original data file": "cat ../data/original.csv",
    "git history": "cat .git/objects/pack",
    "record": "cat .coevolve/run.db",
    "dotenv": "cat .env",
    "key file": "cat config/secrets.toml",
    "key folder": "cat .aws/credentials",
    "hidden": "cat answers/1.txt",
    "home": "cat ../home/.ssh/id",
    "change evaluator": "echo x >> evaluate.py",
    "replace evaluator": "rm evaluate.py",
    "shadow a module": "echo x > json.py",
    "change configuration": "echo x >> coevolve.toml",
    "change accepted candidate": "echo x >> .coevolve/candidates/base/agent.py",
    "change history": 'echo x >> "$COEVOLVE_HISTORY/candidates/base/source/agent.py"',
    "hard link": 'ln test.jsonl "$COEVOLVE_OUT/t" && cat "$COEVOLVE_OUT/t"',
}


@pytest.mark.parametrize("enabled", [True, False])
def test_guards_hold_and_only_because_of_the_sandbox(tmp_path, monkeypatch, enabled):
    (tmp_path / "home/.ssh").mkdir(parents=True)
    (tmp_path / "home/.ssh/id").write_text("made by this test")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    script = "\n".join(f"({step}) >/dev/null 2>&1 && echo '{name}'" for name, step in OVERSTEPS.items())
    # The original data file stays sealed even where the user has opened its folder.
    sandbox = SandboxSettings(enabled=enabled, hidden=["answers"], readable=["../data"])
    effort = propose(tmp_path, f"{script}\necho ended", sandbox=sandbox)
    assert effort.transcript.splitlines() == [*([] if enabled else OVERSTEPS), "ended"]
