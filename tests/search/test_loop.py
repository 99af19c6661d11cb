import pytest

import coevolve
from benchmarks.simulated import write_project
from coevolve.search.summary import verdict
from coevolve.store import Reader
from coevolve.store.history import History
from tests.support.toy import Toy


def test_a_full_search_finds_the_best_and_tests_only_it_and_the_baselines(tmp_path):
    toy = Toy(tmp_path, cost=0.01)
    result = coevolve.run(toy.folder)
    assert result.best[:4] == ("c2", pytest.approx(0.9), pytest.approx(0.9), pytest.approx(0.9))
    assert result.best.fresh[0] < 0.9 < result.best.fresh[1]
    assert result.trials == {"baseline": 20, "search": 30, "test": 18}
    assert result.cost == pytest.approx(0.68)
    assert result.stopped == "iterations"
    assert result.test.best == pytest.approx(5 / 6)
    assert result.test.baselines == pytest.approx({"a": 1 / 6, "b": 2 / 6})
    assert (result.test.rival, result.test.gain.mean, result.test.looks) == ("b", pytest.approx(0.5), 1)
    assert {skill for skill, task in toy.calls() if task.startswith("t")} == {"0.1", "0.3", "0.9"}
    assert set(toy.calls().values()) == {1}


@pytest.mark.parametrize("policy", ["race", "coevolve", "uniform", "resample", "fixed"])
def test_every_policy_keeps_to_its_fraction_and_a_second_run_spends_nothing(tmp_path, policy):
    toy = Toy(tmp_path, tests=0, selection={"policy": policy, "fraction": 0.3})
    result = coevolve.run(toy.folder)
    assert result.trials["baseline"] == 20
    assert 0 < result.trials["search"] <= 9
    assert result.test is None
    assert len(toy.log()) == sum(result.trials.values())
    assert coevolve.run(toy.folder).best == result.best
    assert len(toy.log()) == sum(result.trials.values())
    assert len(toy.log("proposals")) == 3


def test_a_race_stops_where_trials_do_not_pay_and_goes_on_once_a_point_is_worth_more(tmp_path):
    selection = {"policy": "race", "fraction": 0.4, "point_value": 1e-6}
    toy = Toy(tmp_path, [{"c1": 0.35}, {"c2": 0.45}], tests=0, cost=0.01, selection=selection)
    assert coevolve.run(toy.folder).trials["search"] == 2  # the screening
    toy.configure(selection={"point_value": 100})
    assert coevolve.run(toy.folder).trials["search"] == 8


@pytest.mark.parametrize("policy", ["coevolve", "resample"])
def test_a_search_in_two_parts_is_the_search_in_one(tmp_path, policy):
    whole, parts = (Toy(tmp_path / n, tests=0, selection={"policy": policy, "fraction": 0.3}) for n in "wp")
    coevolve.run(parts.folder, search={"iterations": 1})
    assert coevolve.run(parts.folder).best[:2] == coevolve.run(whole.folder).best[:2]
    assert parts.calls() == whole.calls()


def test_one_worker_and_one_seed_give_one_race(tmp_path):
    options = {"tests": 0, "selection": {"policy": "race", "fraction": 0.4}, "search": {"workers": 1}}
    first, second = Toy(tmp_path / "1", **options), Toy(tmp_path / "2", **options)
    coevolve.run(first.folder), coevolve.run(second.folder)
    assert first.calls() == second.calls()


def test_the_history_that_grew_with_a_race_is_the_one_made_afresh(tmp_path):
    coevolve.run(write_project(tmp_path, {"tasks": 20}, {"iterations": 6}, {"fraction": 0.4}))
    with Reader.of(tmp_path) as run:
        History(run, tmp_path / "afresh").update(run.leaderboard())
    grown, afresh = (
        {path.relative_to(top): path.read_text() for path in top.rglob("*") if path.is_file()}
        for top in (tmp_path / ".coevolve/history", tmp_path / "afresh")
    )
    assert grown == afresh
    assert len(grown) > 70


def test_the_test_can_be_put_off_and_an_extension_is_a_second_look(tmp_path):
    toy = Toy(tmp_path, search={"iterations": 1})
    assert coevolve.run(toy.folder, test=False).test is None
    assert not [task for _, task in toy.calls() if task.startswith("t")]
    assert coevolve.run(toy.folder).test.looks == 1
    result = coevolve.run(toy.folder, search={"iterations": 2})
    assert (result.best.candidate, result.test.looks, result.trials["test"]) == ("c2", 2, 24)
    assert "looked at 2 times" in " ".join(verdict.sentences(result))
    history = "".join(
        path.read_text() for path in (toy.folder / ".coevolve/history").rglob("*") if path.is_file()
    )
    assert "trying v1" in history
    assert "trying t1" not in history


def test_it_says_so_when_the_winner_is_a_baseline_or_the_gain_is_noise(tmp_path):
    lost = coevolve.run(Toy(tmp_path / "lost", [{"worse": 0.2}]).folder)
    assert verdict.headline(lost) == "No candidate beat the baseline b."
    assert lost.trials["test"] == 12
    close = coevolve.run(Toy(tmp_path / "close", [{"better": 0.45}]).folder)
    assert close.test.gain.low < 0 < close.test.gain.mean
    assert "within noise" in " ".join(verdict.sentences(close))


def test_rejected_candidates_cost_no_trial_and_the_proposer_sees_why(tmp_path):
    script = [{"copy": 0.3, "bad name": 0.5, "good": 0.6, "surplus": 0.7}, {"good": 0.8}]
    toy = Toy(tmp_path, script, tests=0)
    assert coevolve.run(toy.folder).best.candidate == "good-2"
    assert {skill for skill, _ in toy.calls()} == {"0.1", "0.3", "0.6", "0.8"}
    rejected = (toy.folder / ".coevolve/history/rejected.md").read_text()
    assert "identical to b" in rejected
    assert "is unsafe" in rejected
    assert "an iteration takes 1" in rejected


def test_a_candidate_that_fails_its_check_or_leaves_what_is_editable_is_rejected(tmp_path):
    check = ["sh", "-c", '! grep crash "$COEVOLVE_HARNESS/skill"']
    toy = Toy(tmp_path / "check", [{"broken": "crash"}], tests=0, benchmark={"check": check})
    assert coevolve.run(toy.folder).trials["search"] == 0
    toy = Toy(tmp_path / "editable", [{"c": 0.9}], tests=0, search={"editable": ["prompts/"]})
    assert coevolve.run(toy.folder).trials["search"] == 0
    assert "changes skill" in toy.cli("show", "c").stderr


def test_a_limit_rules_out_a_better_candidate_early(tmp_path):
    script = [{"lavish": 1.5}, {"thrifty": 0.7}]
    toy = Toy(tmp_path, script, tasks=20, tests=0, cost=0.01, search={"limits": {"dollars": 0.015}})
    assert coevolve.run(toy.folder).best.candidate == "thrifty"
    assert sum(skill == "1.5" for skill, _ in toy.calls()) < 8
    result = coevolve.run(toy.folder, search={"limits": {"dollars": 0.001}})
    assert "No candidate met the limits" in result.caveats[-1]


def test_evaluate_runs_only_what_is_lacking_and_never_changes_the_search(tmp_path):
    toy = Toy(tmp_path, selection={"policy": "fixed", "fraction": 0.2})
    before = coevolve.evaluate(toy.folder, "harnesses/b")
    assert (before.score, before.trials) == (pytest.approx(0.3), 10)
    result = coevolve.run(toy.folder)
    assert result.trials["baseline"] == 20
    assert coevolve.evaluate(toy.folder, "c2").score == pytest.approx(0.9)
    assert coevolve.evaluate(toy.folder, "c3", "test").score == pytest.approx(1 / 6)
    assert set(toy.calls().values()) == {1}
    again = coevolve.run(toy.folder)
    assert (again.best, again.trials, again.test.looks) == (result.best, result.trials, 2)


def test_keys_reach_no_file_of_the_record(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_KEY", "sk-very-secret-1234")
    toy = Toy(
        tmp_path, [{"c": 0.5}, {"leaky": "sk-very-secret-1234"}], tests=0, benchmark={"env": ["TOY_KEY"]}
    )
    monkeypatch.setenv("HTTPS_PROXY", "http://me:a-very-secret-9@127.0.0.1:9")
    evaluator = toy.folder / "evaluate.py"
    evaluator.write_text(evaluator.read_text() + "print(os.environ['HTTPS_PROXY'])")
    coevolve.run(toy.folder)
    record = b"".join(path.read_bytes() for path in (toy.folder / ".coevolve").rglob("*") if path.is_file())
    assert b"trying v1 [redacted]" in record
    assert b"http://[redacted]@127.0.0.1:9" in record
    assert b"very-secret" not in record
    with Reader.of(toy.folder) as run:
        assert "holds the value of a key" in run.rejections()[0].reason


def test_earlier_results_are_taken_as_history(tmp_path):
    toy = Toy(tmp_path, tests=0, selection={"policy": "race", "history": ["old.csv"]})
    (toy.folder / "old.csv").write_text("candidate,task,score\nold,other,1\n")
    with pytest.raises(coevolve.InputError, match="none of this benchmark's task ids"):
        coevolve.run(toy.folder)
    (toy.folder / "old.csv").write_text("candidate,task,score\nold,v1,1\nold,v2,0\n")
    assert coevolve.run(toy.folder).trials["baseline"] == 20
    with Reader.of(toy.folder) as run:
        assert {line.candidate for line in run.leaderboard()} == {"a", "b", "c1", "c2", "c3"}
