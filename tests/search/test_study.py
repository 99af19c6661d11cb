import json
import random
from collections import Counter
from pathlib import Path

import pytest
from scipy.stats import spearmanr

import coevolve
from benchmarks.simulated import Mutator, Sleeper, write_project
from coevolve.benchmarks import Outcome, Task
from coevolve.cli.main import main
from coevolve.proposers import Effort
from coevolve.search.setup.config import load_config
from coevolve.search.study.figures import Figures, summaries
from coevolve.search.summary.measures import over_seeds
from coevolve.tables.matrix import read_matrix
from tests.support.browser import CHROMIUM, opened

CALLS = Counter()


class Counted(Sleeper):
    """Deterministic in the harness's content, with a test split, and a cent a trial."""

    price = 0.01

    def tasks(self, split):
        return [Task(f"{split}{i}", split) for i in range({"val": 10, "test": 8}.get(split, 0))]

    def run(self, harness, task, repeat):
        CALLS[harness.digest, task.id] += 1
        ability = float((harness.folder / "ability").read_text())
        solved = ability + self.settings.seed > random.Random(task.id).gauss(0, 0.5)
        return Outcome(float(solved), cost=self.price, metrics={"input_tokens": 7, "context": abs(ability)})


@pytest.fixture
def folder(tmp_path):
    CALLS.clear()
    search = {"iterations": 2, "candidates": 2, "workers": 1}
    return write_project(tmp_path, {"tasks": 10}, search, {"fraction": 0.3}, f"{__name__}:Counted")


def study(folder, capsys, *words):
    capsys.readouterr()
    assert main(["study", str(folder), "--json", *words]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_study_shares_trials_within_a_seed_reports_each_search_alone_and_resumes(folder, capsys):
    words = "--seeds", "2", "--swap", "--audit"
    planned = sum(study(folder, capsys, *words, "--dry-run")["trials"].values())
    assert not CALLS
    found = study(folder, capsys, *words)
    assert max(CALLS.values()) == 2  # once for each seed
    assert CALLS.total() < planned
    searches = {(search["policy"], search["seed"]): search for search in found["searches"]}
    assert len(searches) == 16
    full, fixed = searches["full", 1], searches["fixed", 1]
    assert (full["trials"], full["winner_rank"], full["regret"], fixed["trials"]) == (40, 1, 0, 12)
    assert (fixed["dollars"], fixed["tokens"]) == (pytest.approx(0.32), 7 * 32)
    spent = CALLS.total()
    assert study(folder, capsys, *words) == found
    assert CALLS.total() == spent
    output = Path(found["output"])
    matrix = read_matrix(output / "matrix.csv")
    assert len(matrix.results) == 10 * len(matrix.candidates) == 10 * len({digest for digest, _ in CALLS})
    ladder = [(step["before"], step["after"]) for step in json.loads((output / "ladder.json").read_text())]
    assert ladder[0] == ("fixed", "resample")
    assert ("full", "race") in ladder
    assert ladder[-1] == ("coevolve/hajek", "coevolve/difference")
    if CHROMIUM:
        with opened(output / "study.html") as (page, complaints):
            assert page.locator("svg").count() >= 11
            assert complaints == []


def test_under_hajek_uniform_is_not_presented_as_an_effect(folder, capsys):
    config = folder / "coevolve.toml"
    config.write_text(config.read_text().replace("tasks = 10", "tasks = 10\nseed = 2"))  # all is solved
    assert main(["study", str(folder), "--policies", "resample", "uniform", "--seeds", "2"]) == 0
    assert "one method under Hájek" in capsys.readouterr().out


def test_the_caps_bind_the_whole_study(folder, capsys):
    config = folder / "coevolve.toml"
    config.write_text(config.read_text().replace("workers = 1", "workers = 1\nmax_cost = 2.0"))
    assert main(["study", str(folder), "--policies", "full", "--seeds", "4"]) == 0
    assert "max_cost" in capsys.readouterr().err
    assert 100 < CALLS.total() <= 200
    config.write_text(config.read_text().replace("2.0", "4.0"))
    assert len(study(folder, capsys, "--policies", "full", "--seeds", "4")["searches"]) == 4
    assert CALLS.total() <= 4 * 84


@pytest.mark.parametrize("price", [0.1, 1.0])  # dear only as a whole, and dear within the first search
def test_a_dear_study_asks_as_soon_as_it_knows_the_price(folder, capsys, monkeypatch, price):
    monkeypatch.setattr(Counted, "price", price)
    words = "--policies", "full", "--seeds", "4"
    assert main(["study", str(folder), *words]) == 2
    assert "--yes" in capsys.readouterr().err
    assert CALLS.total() * price < 20
    assert study(folder, capsys, *words, "--dry-run")["cost"] > 20


def test_a_plan_prices_trials_and_proposals_each_at_their_own_rate(folder, capsys, monkeypatch):
    def planned():
        plan = study(folder, capsys, "--policies", "full", "--seeds", "2", "--dry-run")
        return plan["cost"] - 0.01 * sum(plan["trials"].values()), plan["proposer_cost"]

    def paid(self, round):
        propose(self, round)
        return Effort(cost=3.0)

    propose = Mutator.propose
    monkeypatch.setattr(Mutator, "propose", paid)
    monkeypatch.setattr(Mutator, "expected_cost", 1.0)
    coevolve.evaluate(folder, load_config(folder).search.baselines[0])
    assert planned() == pytest.approx((4, 4))  # 2 searches of 2 iterations
    coevolve.run(folder, yes=True)
    assert planned() == pytest.approx((12, 12))


def test_searches_may_end_after_different_iterations(folder, capsys, monkeypatch):
    propose = Mutator.propose

    def tiring(self, round):
        tired = round.seed == 1 and round.iteration == 2
        return Effort(failure="no idea left", exhausted=True) if tired else propose(self, round)

    monkeypatch.setattr(Mutator, "propose", tiring)
    found = study(folder, capsys, "--policies", "full", "--seeds", "2")
    assert [search["trials"] for search in found["searches"]] == [40, 20]


def test_a_proposer_that_never_works_stops_the_study(folder, capsys, monkeypatch):
    monkeypatch.setattr(Mutator, "propose", lambda self, round: Effort(failure="broken"))
    assert main(["study", str(folder)]) == 1
    assert "Cause: broken" in capsys.readouterr().err
    assert CALLS.total() == 20  # the first search's baselines


def test_a_mean_is_never_over_only_the_seeds_that_happen_to_have_it():
    blank = Figures._make([None] * len(Figures._fields))._replace(policy="race", fraction=0.5)
    audited = blank._replace(seed=0, test=0.5, score=0.5, regret=0, spearman=1)
    (means,) = (line.means for line in summaries([audited, blank._replace(seed=1, test=0.7)]))
    assert (means["test"].mean, means["regret"], means["spearman"]) == (0.6, None, None)


def test_an_audit_checks_the_estimates_and_never_changes_the_winner(folder):
    with pytest.raises(coevolve.InputError, match="only a finished search"):
        coevolve.audit(folder)
    before = coevolve.run(folder)
    audit = coevolve.audit(folder, test=True, matrix=folder / "matrix.csv")
    assert set(CALLS.values()) == {1}
    assert len(CALLS) == 6 * 18
    results = read_matrix(folder / "matrix.csv").results
    truth = [sum(r.score for r in results if r.candidate == row.candidate) / 10 for row in audit.candidates]
    assert [row.score for row in audit.candidates] == pytest.approx(truth)
    assert audit.winner_rank == 1 + sum(score > truth[0] for score in truth)
    assert audit.spearman == pytest.approx(
        spearmanr([round(row.estimate, 12) for row in audit.candidates], truth)[0]
    )
    assert audit.describe() in coevolve.write_report(folder).read_text().replace("&#39;", "'")
    after = coevolve.run(folder)
    assert (after.best, after.trials, after.test.looks) == (before.best, before.trials, 7)
    assert main(["replay", str(folder / "matrix.csv"), "--episodes", "2", "--json"]) == 0


def test_the_interval_over_seeds_is_students():
    assert over_seeds([1, 2, 3, None]) == pytest.approx((2, 2.920 / 3**0.5), abs=1e-3)
    assert (over_seeds([4]), over_seeds([None])) == ((4, None), None)
