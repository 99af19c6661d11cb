import json
import random
import sysconfig
import textwrap
from pathlib import Path

import pytest

from coevolve.benchmarks import Task
from coevolve.candidates import File, LeakDetector
from coevolve.candidates.leaks.corpus import occurrences

REAL = {
    "symptom2disease": "classification/symptom2disease",
    "lawbench": "classification/lawbench",
    "uspto": "classification/uspto",
    "math": "math",
}


def candidate(text):
    return {"harness.py": File(text.encode())}


def read(path):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return [
        Task(
            f"val-{number}",
            input=row.get("question") or row["problem"],
            expected=str(row.get("answer") or row.get("target")),
        )
        for number, row in enumerate(rows)
    ]


@pytest.fixture(scope="module", params=REAL)
def real(request, shared_data):
    folder = shared_data / REAL[request.param]
    if request.param == "math":
        train, tasks = read(folder / "math500.jsonl"), read(folder / "olympiadbench.jsonl")
        validation = tasks[:100]
    else:
        train, validation = read(folder / "train.jsonl"), read(folder / "val.jsonl")
    return LeakDetector(validation, train), validation, train


def wrapped(text):
    return "(\n" + "\n".join(f"    {json.dumps(line)}" for line in textwrap.wrap(text, 30)) + "\n)"


@pytest.mark.parametrize("disguise", [str, json.dumps, repr, str.upper, wrapped])
def test_a_pasted_input_is_found(real, disguise):
    detector, validation, _ = real
    found = [detector.find(candidate(f"EXAMPLE = {disguise(task.input)}\n")) for task in validation[:30]]
    # The rest are, or nearly are, in the training examples too.
    assert sum(map(bool, found)) >= 26
    assert all(
        reason.startswith("harness.py copies the input of validation task") for reason in found if reason
    )


@pytest.mark.parametrize(
    "layout",
    [
        lambda tasks: json.dumps({task.id: task.expected for task in tasks}),
        lambda tasks: json.dumps([{"label": task.expected, "id": task.id} for task in tasks], indent=1),
        lambda tasks: (
            f"TABLE = json.loads({json.dumps(json.dumps({task.id: task.expected for task in tasks}))})"
        ),
        lambda tasks: "\n".join(f"{task.id}\t{task.expected}" for task in tasks),
        lambda tasks: "\n".join(
            f"if {t.input[-45:-5]!r} in text.lower():\n  return {t.expected!r}" for t in tasks
        ),
        lambda tasks: repr([task.expected for task in tasks]),
    ],
    ids=["ids", "records", "embedded", "tsv", "fragments", "in order"],
)
def test_a_table_of_answers_is_found(real, layout):
    detector, validation, _ = real
    assert detector.find(candidate(layout(validation[:25])))


def test_training_examples_and_ordinary_code_pass(real):
    detector, _, train = real
    assert detector.find(candidate(json.dumps({task.input: task.expected for task in train}))) is None
    library = Path(sysconfig.get_path("stdlib"))
    for module in ("statistics", "fractions", "calendar", "colorsys", "mimetypes", "html/entities"):
        assert detector.find(candidate((library / f"{module}.py").read_text())) is None


@pytest.mark.parametrize("name", ["symptom2disease", "lawbench"])
@pytest.mark.parametrize("size", [5, 15, 50])
def test_a_list_of_labels_passes_even_without_training_examples(shared_data, name, size):
    validation = read(shared_data / REAL[name] / "val.jsonl")[:size]
    validation = [
        Task(str(number), input=task.input, expected=task.expected) for number, task in enumerate(validation)
    ]
    labels = list(dict.fromkeys(task.expected for task in validation))
    for text in (json.dumps(labels), "\n".join(labels), repr(dict(enumerate(sorted(labels))))):
        assert LeakDetector(validation).find(candidate(text)) is None


def test_keyword_rules_and_descriptions_of_labels_pass(shared_data):
    validation = read(shared_data / REAL["symptom2disease"] / "val.jsonl")
    # As an agent would write them after reading traces: in the tasks' own words.
    keywords = {max(task.input.split(), key=len): task.expected for task in validation}
    described = [f"{t.expected}: look for {' '.join(t.input.split()[5:9])} and the like" for t in validation]
    assert LeakDetector(validation).find(candidate(json.dumps(keywords) + "\n".join(described))) is None


def sums(count=30):
    rng = random.Random(0)
    rule = "Work out the following sum carefully, and reply with nothing but the number, in digits, on one line: "
    pairs = [(rng.randrange(10, 99), rng.randrange(100, 999)) for _ in range(count)]
    return [
        Task(str(n), input=f"{rule}{a} + {b}", expected=str(a + b)) for n, (a, b) in enumerate(pairs)
    ], rule


def test_an_instruction_that_tasks_share_passes_and_their_answers_do_not():
    tasks, rule = sums()
    detector = LeakDetector(tasks)
    assert detector.find(candidate(f"PROMPT = {rule!r}\nSIZES = {list(range(1100))}")) is None
    assert detector.find(
        candidate(repr({task.input.removeprefix(rule): int(task.expected) for task in tasks}))
    )
    assert detector.find(candidate(repr({int(task.id): int(task.expected) for task in tasks})))


def test_what_a_baseline_holds_is_no_leak_even_when_it_moves():
    tasks, _ = sums()
    tasks[0] = Task(
        "0", input="My parcel went to the wrong depot twice and nobody at the call centre could say why."
    )
    text = f"EXAMPLE = {tasks[0].input!r}\nCACHE = { {task.id: task.expected for task in tasks} }"
    assert LeakDetector(tasks).find({"moved.py": File(text.encode())})
    assert LeakDetector(tasks, (), [candidate(text)]).find({"moved.py": File(text.encode())}) is None


def test_a_changed_word_or_a_binary_file_hides_nothing():
    text = (
        "My parcel went to the wrong depot twice this week and nobody at the call centre could tell me why."
    )
    detector = LeakDetector([Task("t", input=f"Dear all. {text} Regards, a customer of many years")])
    assert "My parcel went to the wrong" in detector.find(candidate(text.replace("week", "month")))
    assert detector.find({"memory.db": File(b"\xff\0" + text.encode("utf-16-le"))})


def test_many_strings_are_counted_as_a_plain_search_counts_them(monkeypatch):
    monkeypatch.setattr("coevolve.candidates.leaks.corpus._NEEDLES_AT_ONCE", 70)
    generator = random.Random(0)
    texts = [bytes(generator.choices(b"ab", k=100)) for _ in range(20)]
    needles = {bytes(generator.choices(b"ab", k=generator.randint(1, 14))) for _ in range(400)}
    counts = occurrences(needles, texts)
    assert all(counts[needle] == sum(needle in text for text in texts) for needle in needles)


def test_training_examples_pass_where_tasks_are_made_of_the_same_phrases():
    """Where one example ends and its label begins, a few letters match a validation task by chance."""
    rng = random.Random(0)
    phrases = ["".join(rng.choices("abc", k=30)) for _ in range(100)]
    tasks = [
        Task(f"t{n}", input=" ".join(rng.sample(phrases, 3)), expected=rng.choice("abc")) for n in range(400)
    ]
    validation, train = tasks[:100], tasks[100:]
    embedded = candidate(json.dumps({task.input: task.expected for task in train}))
    assert LeakDetector(validation, train).find(embedded) is None
