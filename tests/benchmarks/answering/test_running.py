"""Real workers in the sandbox; only the model's replies are scripted."""

import itertools
import random
import shutil
import sys
from dataclasses import replace

import pytest

from coevolve.benchmarks.loading import load
from coevolve.demo import TICKETS
from coevolve.errors import CandidateError, InfrastructureError, InputError
from coevolve.models import Reply, RequestRefused, ScriptedModel
from tests.support.answering import frozen, init, opened, write_jsonl

ASKS = """
    class Harness:
        def __init__(self, model, setting):
            self.model = model

        def answer(self, query):
            print("thinking")
            return self.model.complete("Label it: " + query)
"""
TAKES_NOTES = """
    class Harness:
        def __init__(self, model, setting):
            self.model, self.notes = model, []

        def learn(self, example):
            if self.model.fits(example.input):
                self.notes.append(self.model.complete("Note " + example.input))

        def answer(self, query):
            return self.model.complete(" ".join(self.notes))
"""


def answering(body):
    return ASKS.replace('print("thinking")', body)


def priced(text="Big Cat"):
    return ScriptedModel(lambda request: Reply(text, input_tokens=7, output_tokens=2, cost=0.25, seconds=3.0))


@pytest.fixture
def search(tmp_path):
    labels = {"train": ["Big Cat", "dog"] * 5, "val": ["Big Cat", "only-val"], "test": ["only-test"]}
    for split, part in labels.items():
        rows = [{"text": f"{split} {n}", "label": label} for n, label in enumerate(part)]
        write_jsonl(tmp_path / "pets" / f"{split}.jsonl", rows)
    scaffold = init("classification", tmp_path / "run", "--data", tmp_path / "pets")
    return lambda model, **keys: opened(tmp_path / "run", scaffold, model, **keys)


def test_a_trial_is_scored_metered_and_traced(tmp_path, search):
    model, harness = priced("big cat."), frozen(tmp_path / "h", ASKS)
    with search(model) as benchmark:
        checked = benchmark.check(harness, None)
        first, second = benchmark.tasks("val")
        right, wrong = benchmark.run(harness, first, 0), benchmark.run(harness, second, 1)
    assert (checked.memo, checked.calls, checked.cost) == (None, 1, 0.25)
    assert [(r.messages[0]["content"], r.fresh) for r in model.requests] == [
        ("Label it: train 0", False),
        ("Label it: val 0", False),
        ("Label it: val 1", True),
    ]
    assert (right.score, wrong.score, right.cost) == (1, 0, 0.25)
    assert wrong.feedback == "expected 'only-val', got 'big cat.'"
    assert right.metrics["context"] == len("Label it: ")
    assert (right.metrics["input_tokens"], right.metrics["output_tokens"]) == (7, 2)
    assert right.metrics["latency"] >= 3
    assert all(part in right.trace for part in ("Label it: val 0", "3.000 s", "big cat.", "thinking"))


def test_a_cached_reply_is_free_but_keeps_its_price(tmp_path, search):
    with search(ScriptedModel(lambda request: Reply("dog", cost=0.25, cached=True))) as benchmark:
        outcome = benchmark.run(frozen(tmp_path / "h", ASKS), benchmark.tasks("val")[0], 0)
    assert (outcome.cost, outcome.metrics["dollars"]) == (0, 0.25)


def test_a_harness_knows_training_data_only_and_no_other_trial(tmp_path, search):
    source = """
        class Harness:
            def __init__(self, model, setting):
                self.seen = list(setting.labels)

            def learn(self, example):
                self.seen.append(example.input)

            def answer(self, query):
                self.seen.append("asked")
                return ",".join(self.seen)
    """
    with search(priced()) as benchmark:
        harness = frozen(tmp_path / "h", source)
        outputs = [benchmark.run(harness, task, 0).output for task in benchmark.tasks("val")]
        drafts = benchmark.tasks("train")
        tried = benchmark.run(harness, drafts[0], 0).output
    assert outputs == [",".join(["Big Cat", "dog", *(f"train {n}" for n in range(10)), "asked"])] * 2
    assert [task.input for task in drafts] == ["train 8", "train 9"]
    assert tried.endswith("train 7,asked")


@pytest.mark.parametrize(
    ("body", "reason", "cost"),
    [
        ("self.model.complete('a'); 1 / 0", "ZeroDivisionError", 0.25),
        ("return ['dog']", "must return a string", 0),
        ("return 'x' * 300_000", "at most 200,000", 0),
        ("while True: self.model.complete('again')", "max_calls = 3", 0.75),
        ("while True: self.model.fits('again')", "model.fits more than", 0),
        ("self.model.complete([{'role': 'tool', 'content': 1}])", "role", 0),
    ],
)
def test_a_harness_that_fails_scores_nothing_and_is_charged(tmp_path, search, body, reason, cost):
    with search(priced(), max_calls=3) as benchmark:
        outcome = benchmark.run(frozen(tmp_path / "h", answering(body)), benchmark.tasks("val")[0], 0)
    assert (outcome.score, outcome.cost) == (0, cost)
    assert reason in outcome.crash
    assert reason in outcome.trace


def test_a_refusal_is_the_harness_fault_and_an_outage_is_not(tmp_path, search):
    def reply(request):
        prompt = request.messages[0]["content"]
        if prompt == "first":
            return Reply("ok", cost=0.25)
        raise RequestRefused("too long") if prompt.endswith("0") else InfrastructureError("down")

    with search(ScriptedModel(reply)) as benchmark:
        harness = frozen(tmp_path / "h", answering("self.model.complete('first')"))
        refused, down = benchmark.tasks("val")
        assert "too long" in benchmark.run(harness, refused, 0).crash
        with pytest.raises(InfrastructureError) as error:
            benchmark.run(harness, down, 0)
    assert error.value.cost == 0.25


def test_learning_is_paid_for_once_and_replayed_at_resume_and_in_the_export(tmp_path, search):
    counter = itertools.count()
    harness = frozen(tmp_path / "h", TAKES_NOTES)
    with search(ScriptedModel(lambda request: Reply(f"n{next(counter)}", cost=0.25))) as benchmark:
        checked, again = benchmark.check(harness, None), benchmark.check(harness, None)
    assert (checked.calls, checked.cost, again.calls, again.memo) == (11, 2.75, 1, checked.memo)

    notes, harness = " ".join(f"n{n}" for n in range(10)), replace(harness, memo=checked.memo)
    resumed = ScriptedModel(lambda request: "dog", window=0)
    with search(resumed) as benchmark:
        benchmark.run(harness, benchmark.tasks("val")[0], 0)
        benchmark.export(harness, shutil.copytree(harness.folder, tmp_path / "out"))
    assert [request.messages[0]["content"] for request in resumed.requests] == [notes]

    prompts = []
    loaded = load(tmp_path / "out", model=lambda prompt: prompts.append(prompt) or "BIG CAT.")
    assert loaded.answer("new") == loaded("new") == "Big Cat"
    assert prompts == [notes, notes]


@pytest.mark.parametrize(
    ("source", "keys", "max_cost", "reason", "cost"),
    [
        ("def broken(:", {}, None, "SyntaxError", 0),
        (TAKES_NOTES, {"max_learning_calls": 4}, None, "max_learning_calls = 4", 1.0),
        (TAKES_NOTES, {}, 0.6, "max_cost", 0.5),
        (TAKES_NOTES.replace('"Note "', '__import__("os").urandom(8).hex()'), {}, None, "other prompts", 2.5),
    ],
)
def test_the_smoke_check_says_why_and_what_it_cost(tmp_path, search, source, keys, max_cost, reason, cost):
    with search(priced(), **keys) as benchmark, pytest.raises(CandidateError, match=reason) as error:
        benchmark.check(frozen(tmp_path / "h", source), max_cost)
    assert error.value.cost == cost


def test_a_loaded_harness_samples_as_in_the_search_and_leaves_the_callers_random_alone(tmp_path, search):
    source = """
    import random

    class Harness:
        def __init__(self, model, setting):
            self.draws = []

        def learn(self, example):
            self.draws.append(random.random())

        def answer(self, query):
            return str(self.draws)
    """
    harness = frozen(tmp_path / "h", source)
    with search(priced()) as benchmark:
        searched = benchmark.run(harness, benchmark.tasks("val")[0], 0).output
        benchmark.export(harness, harness.folder)
    state = random.getstate()
    assert load(harness.folder, priced())("x") == searched
    assert random.getstate() == state


def test_loaded_harnesses_keep_their_own_modules(tmp_path, search, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    source = "import words\n" + "\n".join(line[4:] for line in answering("query = words.WORD").splitlines())
    with search(priced()) as benchmark:
        for name in ("one", "two"):
            harness = frozen(tmp_path / name, source)
            (harness.folder / "words.py").write_text(f"WORD = {name!r}")
            benchmark.export(harness, harness.folder)
    one, two = (load(tmp_path / name, lambda messages: messages[0]["content"]) for name in ("one", "two"))
    assert (one("x"), two("x")) == ("Label it: one", "Label it: two")
    assert "words" not in sys.modules
    with pytest.raises(InputError, match="no data set 'pest'; did you mean 'pets'"):
        load(tmp_path / "one", priced(), dataset="pest")
    with pytest.raises(InputError, match="one text at a time, not a float"):
        one(float("nan"))
    with pytest.raises(InputError, match=r"has no coevolve\.json"):
        load(tmp_path)


def test_labels_are_out_of_reach_even_where_they_lie_inside_the_installation(tmp_path):
    harness = frozen(tmp_path / "h", answering("return open(query).read(9)"))
    with opened(tmp_path / "run", init("classification", tmp_path / "run", "--data", TICKETS)) as benchmark:
        files = [TICKETS / f"{split}.jsonl" for split in ("train", "val", "test")]
        task = benchmark.tasks("val")[0]
        outputs = [
            benchmark.run(harness, replace(task, input=str(file)), 0).output
            for file in (*files, *benchmark.fixtures())
        ]
    assert outputs == ['{"text": ', "", "", "", ""]
