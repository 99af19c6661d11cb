import json
import random

import numpy as np
import pytest

from coevolve.cli.main import main
from coevolve.search.replays.episodes import Grid
from coevolve.search.replays.replaying import replay
from coevolve.tables.matrix import Matrix, Result, write_matrix

QUICK = ["--episodes", "3", "--fractions", "0.25", "1"]


def ladder(candidates=5, tasks=20, cost=0.5):
    """Candidate c solves the first 3c tasks."""
    return [Result(f"c{c}", f"t{t}", float(t < 3 * c), cost) for c in range(candidates) for t in range(tasks)]


def played(tmp_path, capsys, matrix, *options):
    write_matrix(tmp_path / "m.csv", matrix)
    assert main(["replay", str(tmp_path / "m.csv"), *QUICK, "--json", *options]) == 0
    return json.loads(capsys.readouterr().out)


def test_trials_dollars_and_regret_are_counted(tmp_path, capsys):
    answer = played(tmp_path, capsys, Matrix(ladder()), "--policies", "fixed")
    quarter, whole = answer["matrices"][0]["settings"]
    assert (quarter["trials"], quarter["trials_with_baselines"]) == (15, 55)
    assert (quarter["dollars"], quarter["dollars_with_baselines"]) == (7.5, 27.5)
    assert (whole["regret"], whole["winner_rank"], whole["coverage"], whole["trials"]) == (0, 1, 1, 60)
    assert whole["spearman"] == pytest.approx(1)


def test_the_recommendation_follows_the_tolerance():
    result = replay(Grid(Matrix(ladder())), ["fixed"], [0.05, 1], 12)
    assert result.settings[0].figures.regret > 1
    assert [result.recommended(points).fraction for points in (1, 100)] == [1, 0.05]
    assert replay(Grid(Matrix(ladder())), ["fixed"], [0.05], 12).recommended() is None


def test_the_order_of_rows_does_not_matter(tmp_path, capsys):
    rng = random.Random(0)
    results = [r._replace(score=rng.random(), cost=rng.random()) for r in ladder() * 2 if rng.random() < 0.8]
    parents = {"c3": "c1", "c1": "c4"}
    first = played(tmp_path, capsys, Matrix(results, parents))
    rng.shuffle(results)
    assert played(tmp_path, capsys, Matrix(results, parents)) == first
    assert {setting["policy"] for setting in first["matrices"][0]["settings"]} == {"race", "fixed"}


def test_an_episode_can_keep_the_recorded_order():
    grid = Grid(Matrix(ladder(6)[::-1]))
    falling = [
        {bool(all(np.diff(grid.episode(seed, 4, 20, shuffled=shuffled).truth) < 0)) for seed in range(5)}
        for shuffled in (False, True)
    ]
    assert falling[0] == {True} and False in falling[1]


def test_small_gaps_are_filled_and_large_ones_left_out():
    results = [r for r in ladder(6) if r[:2] != ("c5", "t0")]
    grid = Grid(Matrix([*results, Result("stray", "t1", 1), Result("c0", "rare", 1)]))
    assert (grid.candidates_left_out, grid.tasks_left_out, grid.filled) == (1, 1, 1)
    assert sorted(grid.episode(0, 10, 100).truth) == pytest.approx([0, 0.15, 0.3, 0.45, 0.6, 0.75])


def test_repeats_are_drawn_and_groups_weigh_alike():
    results = [Result(c, t, s) for c in "ab" for t, s in [("x", 0), ("x", 1), ("y", 1), ("z", 1)]]
    grid = Grid(Matrix(results, {"a": "b"}, {"x": "small", "y": "large", "z": "large"}))
    episodes = [grid.episode(seed, 2, 3) for seed in range(10)]
    assert all(e.truth.tolist() == [0.75, 0.75] and e.parents == [None, 0] for e in episodes)
    assert set(np.concatenate([e.recorded for e in episodes])) == {0.5, 1}


def test_equal_candidates_without_costs_give_valid_json(tmp_path, capsys):
    answer = played(tmp_path, capsys, Matrix([r._replace(score=0) for r in ladder(2, cost=None)]))
    assert answer["matrices"][0]["full"]["spearman"] is answer["matrices"][0]["full"]["dollars"] is None
    assert answer["recommended_fraction"] == 0.25


def test_a_real_matrix_gives_a_table_and_a_plot(shared_data, tmp_path, capsys):
    matrix, plot = shared_data / "matrices" / "gepa-facility.csv", tmp_path / "plot.svg"
    assert main(["replay", str(matrix), *QUICK, "--candidates", "8", "--plot", str(plot)]) == 0
    assert "Recommended: fraction" in capsys.readouterr().out
    assert ">race<" in plot.read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--fractions", "20"], "a fraction must be"),
        (["--fractions", "0"], "above 0"),
        (["--policies", "best"], "unknown policy"),
        (["--episodes", "0"], "episodes"),
        (["--plot", "m.csv"], ".svg or .png"),
        (["lonely.csv"], "lonely.csv: a replay needs two candidates"),
        (["."], "coevolve audit DIR --matrix"),
    ],
)
def test_bad_input(tmp_path, monkeypatch, capsys, options, cause):
    monkeypatch.chdir(tmp_path)
    write_matrix(tmp_path / "m.csv", Matrix(ladder()))
    write_matrix(tmp_path / "lonely.csv", Matrix(ladder(1)))
    assert main(["replay", "m.csv", *options]) == 2
    assert cause in capsys.readouterr().err


def test_on_the_projects_own_study_the_race_loses_less_than_the_published_method(pytestconfig):
    matrix = pytestconfig.rootpath / "benchmarks/data/symptom2disease-study.csv"
    race, published = replay(matrix, ["race", "coevolve"], [0.2], episodes=8).settings
    assert race.figures.trials <= published.figures.trials
    assert race.figures.regret < published.figures.regret / 2
