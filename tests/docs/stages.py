"""What the manual's pages assume to exist, and what must be true after their blocks have run.

Every page gets `common`. A function named after a page adds to it before its `yield`, and checks after it.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import coevolve
from benchmarks.generated import LABELS, Inputs
from coevolve.models import ModelSettings, Request
from tests.docs.pages import TOP, blocks

# A scripted model stands in for the local one. An example keeps six tasks a split, and any search but the
# tutorial's gets one candidate.
PRELUDE = """
coevolve() {
    case "$1 $2" in
    "init classification" | "init math") command coevolve "$@" --model benchmarks.generated:guesser ;;
    *) command coevolve "$@" ;;
    esac || return
    [ "$1" = init ] && [ -f "$3/coevolve.toml" ] || return 0
    for file in "$3/tasks.jsonl" "$3/test.jsonl"; do [ ! -f "$file" ] || sed -i.old '7,$d' "$file"; done
    [ "$3" = my-search ] || sed -i.old -E 's/^(iterations|candidates) = .*/\\1 = 1/' "$3/coevolve.toml"
}
"""
UPPER_CASE = """
cp -R "$COEVOLVE_HISTORY/candidates/baseline/source" "$COEVOLVE_OUT/upper"
echo "answer = str.upper" > "$COEVOLVE_OUT/upper/agent.py"
"""


def shell(script):
    """In the working folder, with no key and an empty home."""
    env = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "HOME": str(Path("../home").resolve())}
    env |= {"PYTHONPATH": str(TOP), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1", "LANG": "C.UTF-8"}
    argv = ["sh", "-ec", PRELUDE + script]
    done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stderr}"


def common():
    """Writes the usual files into the working folder, and returns the usual names."""
    given = Inputs(Path("../generated").resolve(), 1)
    Path("tickets.csv").write_text(
        "text,label\n" + "".join(f"ticket {n} on {LABELS[n % 2]},{LABELS[n % 2]}\n" for n in range(24))
    )
    given.matrix(candidates=4, tasks=12).rename("results.csv")

    def score(candidate, task):
        return float(candidate in ("shorter-prompt", "terse", "Be brief.") or int(task) % 3 == 0)

    return {"tasks": list(map(str, range(40))), "score": score, "run": score, "given": given}


def bare(names):
    yield


def readme(names):
    yield
    assert names["selector"].best().candidate == "shorter-prompt"


def tutorial(names):
    """With the pages that go on from its `my-search`."""
    yield
    assert len(Path("winner/formats.txt").read_text().splitlines()) > 1
    assert Path("my-winner/harness.py").exists()


def architecture(names):
    Path("coevolve.toml").write_text(blocks(TOP / "docs/architecture.md", "toml")[0].text)
    yield
    result = coevolve.run(".")
    assert result.best[:2] == ("step-3", pytest.approx(1))
    assert (result.trials["search"], result.full_trials) == (47, 80)  # so the page's own policy chose them


def harnesses(names):
    shell("coevolve init classification DIR --data tickets.csv")
    yield


def math(names):
    import pyarrow.csv
    import pyarrow.parquet

    rows = ({"problem": f"What is {n} plus {n * n}?", "answer": n + n * n} for n in range(10))
    Path("problems.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(names["given"].problems(20)), "solved.parquet")
    yield


def models(names):
    names["my_client"] = lambda messages, max_tokens: ("billing", 10, 1)
    yield
    model = names["MyModel"](ModelSettings(name="mine:MyModel"))
    assert model.complete(Request([{"role": "user", "content": "Refund?"}])).text == "billing"


def selection(names):
    yield
    assert names["selector"].best().candidate == "terse"
    played = coevolve.replay("results.csv", [f"{names['__name__']}:Shortest"], [0.5], episodes=2)
    assert played.settings[0].figures.trials == 2 * 6


def integrations(names):
    import optuna

    from tests.integrations.test_gepa import Adapter
    from tests.integrations.world import TASKS

    names["given"].harbor_jobs(4).rename("jobs")
    names |= {
        "seed": {"text": "0.35"},
        "trainset": ["train"] * 6,
        "valset": TASKS,
        "adapter": Adapter(),
        "lm": None,
    }
    names |= {"optuna": optuna, "suggest": lambda trial: trial.suggest_int("level", 0, 5)}
    yield
    assert names["result"].best_candidate["text"].startswith("0.9")


def your_agent(names):
    """A free proposer stands in for the coding agent, which tests/proposers/agents runs on the same page."""
    page = TOP / "docs/your-agent.md"
    config = blocks(page, "toml")[0].text.replace("[search]", "[search]\niterations = 1")
    own = f'kind = "command"\ncommand = {json.dumps(["sh", "-c", UPPER_CASE])}'
    config, replaced = re.subn('kind = "claude"', lambda _: own, config)
    assert replaced
    files = {
        "coevolve.toml": config,
        "agent.py": "answer = str\n",
        "grader.py": "grade = lambda reply, expected: float(reply == expected)\n",
    }
    for name in ("tasks", "test"):
        rows = ({"id": f"{name}{n}", "input": name, "expected": name.upper()} for n in range(3))
        files[f"{name}.jsonl"] = "\n".join(map(json.dumps, rows))
    for name, text in (files | {".gitignore": ".venv/\n*.csv\n"}).items():
        Path(name).write_text(text)
    shell("git init -q && python3 -m venv --without-pip .venv")
    yield
    assert Path("agent.py").read_text() == "answer = str.upper\n"


STAGES = {
    stage.__name__.replace("_", "-"): stage
    for stage in (
        readme,
        tutorial,
        architecture,
        harnesses,
        math,
        models,
        selection,
        integrations,
        your_agent,
    )
}
