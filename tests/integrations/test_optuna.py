import pytest

from coevolve.errors import InputError
from coevolve.integrations.rejoin import rejoin
from tests.integrations.world import TASKS, solves

optuna = pytest.importorskip("optuna")
from coevolve.integrations.optuna import Objective  # noqa: E402


def objective(calls, tasks=TASKS, **options):
    def score(params, task):
        if params["strength"] == 0:
            raise RuntimeError("this setting crashes")
        calls.append((params["strength"], task))
        return solves(params["strength"], task)

    return Objective(lambda trial: trial.suggest_float("strength", 0, 1), score, tasks, **options)


def study_of(strengths, **options):
    study = optuna.create_study(direction="maximize", study_name="s", load_if_exists=True, **options)
    for strength in strengths:
        study.enqueue_trial({"strength": strength})
    return study


@pytest.mark.parametrize("workers", [1, 3])
def test_equal_parameters_are_one_candidate_and_a_crash_fails_only_its_own_trial(workers):
    calls, study = [], study_of([0.3, 0, 0.9, 0.3, 0.2, 0.4])
    study.optimize(objective(calls, workers=workers), n_trials=6, catch=RuntimeError)
    winner = objective(calls).finish(study)
    assert [trial.state.name for trial in study.trials].count("FAIL") == 1
    assert (winner.params, winner.estimate.candidate) == ({"strength": 0.9}, "2")
    assert len(set(calls)) == len(calls) <= 4 * 20


def test_a_stored_study_resumes_with_its_tasks_in_any_order(tmp_path):
    calls, storage = [], f"sqlite:///{tmp_path}/study.db"
    for strengths, tasks in ([0.3, 0.9, 0.4], TASKS), ([0.2, 0.35], TASKS[::-1]):
        study = study_of(strengths, storage=storage)
        study.optimize(objective(calls, tasks), n_trials=len(strengths))
        assert objective(calls, tasks).finish(study).params == {"strength": 0.9}
        assert {strength for strength, _ in calls} >= set(strengths)
    assert len(set(calls)) == len(calls) <= 5 * 20
    with pytest.raises(InputError, match="tasks have changed"):
        objective(calls, [5, 6]).finish(study)


def test_a_long_study_reads_its_outcomes_once_and_again_only_after_a_failure(monkeypatch):
    rebuilt = []
    monkeypatch.setattr(
        "coevolve.integrations.optuna.rejoin", lambda *args: rebuilt.append(len(args[2])) or rejoin(*args)
    )
    study = study_of([0.1, 0.2, 0.3, 0, 0.4, 0.5, 0.6])
    study.optimize(objective([]), n_trials=7, catch=RuntimeError)
    assert rebuilt == [1, 4]


def test_threads_share_a_study():
    calls, study = [], study_of([0.3, 0.2, 0.95, 0.1, 0.25, 0.35])
    study.optimize(objective(calls, fraction=0.4), n_trials=6, n_jobs=3)
    assert objective(calls, fraction=0.4).finish(study).params == {"strength": 0.95}
    assert len({strength for strength, _ in calls}) == 6


def test_a_tighter_tolerance_takes_the_race_up_again_and_repeats_nothing():
    calls, tasks, study = [], [n / 200 for n in range(200)], study_of([0.5, 0.52, 0.48, 0.51])
    study.optimize(objective(calls, tasks), n_trials=4)
    objective(calls, tasks, tolerance=0.03).finish(study)
    loose = len(calls)
    assert objective(calls, tasks, tolerance=0, fraction=1).finish(study).params == {"strength": 0.52}
    assert len(set(calls)) == len(calls) > loose + 100
    assert sum(map(len, study.user_attrs.values())) > 100 >= 2 * max(map(len, study.user_attrs.values()))


def test_parameters_that_break_a_constraint_cannot_win():
    def suggest(trial):
        trial.set_constraint("budget", trial.suggest_float("strength", 0, 1) - 0.7)

    raced, study = (
        Objective(suggest, lambda p, task: solves(p["strength"], task), TASKS),
        study_of([0.2, 0.95, 0.65]),
    )
    study.optimize(raced, n_trials=3)
    assert raced.finish(study).params == {"strength": 0.65}


def test_a_study_that_minimises_or_is_empty_is_refused():
    with pytest.raises(InputError, match="maximize"):
        optuna.create_study().optimize(objective([]), n_trials=1)
    with pytest.raises(InputError, match="no completed trial"):
        objective([]).finish(study_of([]))
