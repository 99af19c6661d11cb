"""The job folders are written by the real Harbor."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from coevolve.cli.main import main
from coevolve.tables.matrix import read_matrix

pytestmark = [pytest.mark.terminal, pytest.mark.skipif(not find_spec("harbor"), reason="needs Harbor")]

ROOT = Path(__file__).parents[2]
OUTAGE = """
from harbor.agents.installed.base import ApiRateLimitError
from harbor.agents.nop import NopAgent

class Outage(NopAgent):
    async def run(self, *arguments, **options):
        raise ApiRateLimitError("scripted")
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbor")
    (folder / "outage.py").write_text(OUTAGE)
    for task in ("count-errors", "sum-orders"):
        shutil.copytree(ROOT / "examples" / "terminal-tasks" / task, folder / "tasks" / task)
    config = {
        "agents": [{"name": "oracle"}, {"name": "nop"}, {"import_path": "outage:Outage"}],
        "datasets": [{"path": "tasks"}],
        "environment": {"import_path": "coevolve.benchmarks.terminal.adapters.bubblewrap:Bubblewrap"},
    }
    (folder / "job.json").write_text(json.dumps(config))
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "PYTHONPATH": str(folder)}
    environment |= {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    command = [Path(sys.executable).with_name("harbor"), "run", "-c", "job.json", "-o", "jobs", "-y", "-q"]
    subprocess.run(command, cwd=folder, env=environment, check=True, timeout=300)
    return folder / "jobs"


@pytest.fixture
def jobs(written, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(written, tmp_path / "jobs")


def imported(capsys, *words):
    assert main(["import", "harbor", *map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)["left_out"], sorted(read_matrix(Path("matrix.csv")).results)


def test_faults_are_left_out_and_a_trial_counts_once(written, jobs, capsys):
    left_out, results = imported(capsys, jobs, written)
    assert left_out == {"ApiRateLimitError": 2}
    assert [result[:3] for result in results] == [
        ("nop", "count-errors", 0),
        ("nop", "sum-orders", 0),
        ("oracle", "count-errors", 1),
        ("oracle", "sum-orders", 1),
    ]


def test_results_that_do_not_say_whether_the_reward_counts(jobs, capsys):
    expected = imported(capsys, jobs)
    for file in jobs.glob("*/*/result.json"):
        trial = json.loads(file.read_text())
        del trial["reward_valid"]
        file.write_text(json.dumps(trial))
        shutil.copy(file, file.parent / "agent")  # an agent's own files are no trials
    assert imported(capsys, jobs, "--force") == expected


def test_unfinished_and_damaged_trials(jobs, capsys):
    first, second, *_ = jobs.glob("*/*/result.json")
    first.unlink()
    assert imported(capsys, jobs)[0]["unfinished"] == 1
    assert main(["import", "harbor", str(jobs)]) == 2
    assert "matrix.csv exists" in capsys.readouterr().err
    second.write_text('{"id": ')
    assert main(["import", "harbor", str(jobs), "--force"]) == 2
    assert f"{second} is not the result" in capsys.readouterr().err


@pytest.mark.parametrize("change", [{"extra_instructions": ["Be brief."]}, {"agent_timeout_multiplier": 2}])
def test_another_prompt_or_time_limit_is_another_candidate(jobs, capsys, change):
    trials = {file: json.loads(file.read_text()) for file in jobs.glob("*/*/result.json")}
    file = next(file for file, trial in trials.items() if trial["agent_info"]["name"] == "oracle")
    trials[file]["config"] |= change
    file.write_text(json.dumps(trials[file]))
    names = {result.candidate for result in imported(capsys, jobs)[1]}
    assert sorted(name.split("#")[0] for name in names) == ["nop", "oracle", "oracle"]
