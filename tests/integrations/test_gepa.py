import pytest

from coevolve.errors import InputError
from tests.integrations.world import TASKS, solves

gepa = pytest.importorskip("gepa")
from coevolve.integrations.gepa import optimize  # noqa: E402

STRENGTHS = [0.35, 0.4, 0.9, 0.3, 0.5, 0.45]


class Adapter:
    """A candidate's text is its strength. Training tasks are ties, so every proposal is accepted."""

    def __init__(self, scale=1, outage_at=None):
        self.validated, self.calls, self.proposed = [], 0, 0
        self.scale, self.outage_at = scale, outage_at

    def evaluate(self, batch, candidate, capture_traces=False):
        if batch[0] != "train" and self.outage_at and self.calls >= self.outage_at:
            self.outage_at = None
            raise ConnectionError("outage")
        self.calls += len(batch)
        strength = float(candidate["text"].split()[0])
        self.validated += [(candidate["text"], task) for task in batch if task != "train"]
        scores = [0.5 if task == "train" else self.scale * solves(strength, task) for task in batch]
        return gepa.EvaluationBatch(scores, scores, scores if capture_traces else None)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {"text": [{"Feedback": "none"}]}

    def propose_new_texts(self, candidate, reflective_dataset, components_to_update):
        self.proposed += 1
        return {"text": f"{STRENGTHS[self.proposed % len(STRENGTHS)]} {self.calls}"}


def search(adapter, **options):
    return optimize({"text": "0.35"}, ["train"] * 6, TASKS, adapter=adapter, **options)


@pytest.mark.parametrize("cap", [10, 45, 101])
def test_every_call_is_counted_and_the_cap_holds(cap):
    adapter = Adapter()
    result = search(adapter, max_metric_calls=cap)
    assert adapter.calls == result.total_metric_calls <= cap
    assert len(set(adapter.validated)) == len(adapter.validated) == sum(map(len, result.val_subscores))
    assert len(adapter.validated) <= 20 * (1 + adapter.proposed)


def test_the_winner_is_ours_and_is_built_on():
    result = search(Adapter(), max_metric_calls=200)
    assert result.best_candidate["text"].startswith("0.9")
    assert result.best == result.estimates[result.best_idx]
    # Parents are drawn among those that may be the best. One candidate in six is strong.
    strong = [result.candidates[parents[0]]["text"].startswith("0.9") for parents in result.parents[3:]]
    assert sum(strong) > len(strong) / 3
    assert len(result.val_subscores[result.best_idx]) > 8  # it was raced, not only screened


def test_a_resumed_run_repeats_no_trial_but_one_of_the_seed(tmp_path):
    adapter = Adapter()
    first = search(adapter, max_metric_calls=100, run_dir=str(tmp_path))
    second = search(adapter, max_metric_calls=160, run_dir=str(tmp_path))
    assert len(second.candidates) > len(first.candidates)
    assert len(adapter.validated) == len(set(adapter.validated)) + 1
    assert adapter.calls <= 161


def test_the_final_race_is_saved_as_it_goes(tmp_path):
    options = {"stop_callbacks": lambda state: adapter.proposed == 5, "tolerance": 0, "fraction": 1}
    search(adapter := Adapter(), **options)
    adapter = Adapter(outage_at=adapter.calls - 3)
    with pytest.raises(ConnectionError):
        search(adapter, run_dir=str(tmp_path), **options)
    saved = gepa.core.state.GEPAState.load(str(tmp_path))
    assert adapter.proposed == 5 and saved.total_num_evals == adapter.calls


def test_an_outage_is_no_score():
    result = search(Adapter(outage_at=55), max_metric_calls=150, raise_on_exception=False)
    for candidate, scores in zip(result.candidates, result.val_subscores, strict=True):
        assert all(s == solves(float(candidate["text"].split()[0]), TASKS[i]) for i, s in scores.items())
    assert result.best_candidate["text"].startswith("0.9")


@pytest.mark.parametrize(
    ("scale", "options", "cause"),
    [
        (100, {"max_metric_calls": 99}, "from 0 to 1, not 100"),
        (1, {}, "nothing would stop"),
        (1, {"max_metric_calls": 99, "frontier_type": "hybrid"}, "frontier_type"),
    ],
)
def test_bad_input(scale, options, cause):
    with pytest.raises(InputError, match=cause):
        search(Adapter(scale), **options)
