import json
import shutil
import tomllib
from collections import Counter

import openpyxl
import pytest

from coevolve.demo import TICKETS
from coevolve.errors import InputError
from tests.support.answering import init, opened, write_jsonl

ROWS = [{"Text": f"ticket {n}", "Category": "aaaaaabbbc"[n % 10]} for n in range(200)]


def splits(folder, name="all"):
    files = (folder / "splits" / name).iterdir()
    return {file.stem: [json.loads(line) for line in file.read_text("utf-8").splitlines()] for file in files}


def keys(scaffold, name="all"):
    return tomllib.loads(scaffold.benchmark)["benchmark"]["datasets"][name]


def init_rows(tmp_path, rows, *flags, folder="run"):
    return init(
        "classification", tmp_path / folder, "--data", write_jsonl(tmp_path / "all.jsonl", rows), *flags
    )


def test_a_table_is_split_in_proportion_and_by_seed(tmp_path):
    for folder, seed in (("one", 0), ("same", 0), ("other", 1)):
        init_rows(tmp_path, ROWS, "--split-seed", seed, folder=folder)
    parts = splits(tmp_path / "one")
    assert parts == splits(tmp_path / "same") != splits(tmp_path / "other")
    assert sorted(row["input"] for part in parts.values() for row in part) == sorted(r["Text"] for r in ROWS)
    assert {name: len(part) for name, part in parts.items()} == {"train": 100, "val": 50, "test": 50}
    for name in ("val", "test"):
        counts = Counter(row["label"] for row in parts[name])
        assert all(abs(counts[label] - share) <= 1 for label, share in {"a": 30, "b": 15, "c": 5}.items())


def test_copies_stay_on_one_side_and_a_rare_label_is_learned(tmp_path):
    copies = [row | {"Text": row["Text"].upper().replace(" ", "  ")} for row in ROWS]
    init_rows(tmp_path, [*ROWS, *copies, *({"Text": f"odd {n}", "Category": f"rare{n}"} for n in range(9))])
    parts = splits(tmp_path / "run")
    seen = [{" ".join(row["input"].lower().split()) for row in part} for part in parts.values()]
    assert sum(map(len, seen)) == len(set().union(*seen)) == 209
    assert len({row["label"] for row in parts["train"]}) == 12


def test_the_original_is_sealed_and_the_folder_can_move(tmp_path):
    scaffold = init_rows(tmp_path, ROWS)
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    (tmp_path / "all.jsonl").unlink()
    with opened(moved, scaffold) as benchmark:
        assert set(benchmark.sealed()) == {tmp_path / "all.jsonl", moved / "splits/all/test.jsonl"}
        assert len(benchmark.tasks("val")) == 50
        assert benchmark.caveats() == ["all: always giving the commonest label scores 60% on validation."]


def test_validation_is_taken_from_training_where_only_a_test_is_given(tmp_path):
    write_jsonl(tmp_path / "all/Train.jsonl", ROWS[:160])
    write_jsonl(tmp_path / "all/my_test.jsonl", [*ROWS[160:], *ROWS[:160:40]])
    scaffold = init("classification", tmp_path / "run", "--data", tmp_path / "all")
    assert {k: len(v) for k, v in splits(tmp_path / "run").items()} == {"train": 120, "val": 40, "test": 44}
    with opened(tmp_path / "run", scaffold) as benchmark:
        assert any("of the 44 test inputs also occur" in caveat for caveat in benchmark.caveats())


def test_several_tables_are_groups(tmp_path):
    tables = [write_jsonl(tmp_path / side / "My Data.jsonl", ROWS) for side in "ab"]
    with opened(tmp_path / "run", init("classification", tmp_path / "run", "--data", *tables)) as benchmark:
        tasks = benchmark.tasks("val")
    assert Counter(task.group for task in tasks) == {"my-data": 50, "my-data-2": 50}
    assert len({task.id for task in tasks}) == 100


def test_lists_are_sets_and_changing_instructions_join_the_input(tmp_path):
    rows = [
        {"instruction": f"Do {n % 2}.", "text": f"t{n}", "tags": ["x;y", "z"][: n % 2 + 1]} for n in range(20)
    ]
    assert keys(init_rows(tmp_path, rows))["separators"] == "|"
    everything = [row for part in splits(tmp_path / "run").values() for row in part]
    assert {"input": "Do 1.\n\nt1", "label": "x;y|z"} in everything


def test_flags_override_what_is_inferred(tmp_path):
    rows = [{"a": f"t{n}", "b": ["x", "y", "x,y"][n % 3], "label": "no"} for n in range(20)]
    instruction = 'Say "x"\n\\ or \x7f'
    flags = ["--input-column", "A", "--label-column", "b", "--instruction", instruction]
    assert keys(init_rows(tmp_path, rows, *flags))["separators"] == ","
    chosen = keys(init_rows(tmp_path, rows, *flags, "--separators", "", "--case-sensitive", folder="two"))
    assert (chosen["separators"], chosen["case_sensitive"], chosen["instruction"]) == ("", True, instruction)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("billing", "Billing"),
        ("billing", "billing."),
        ("billing", "ｂｉｌｌｉｎｇ"),
        ("billing;login;app", "Billing;login;app"),
    ],
)
def test_a_label_in_another_case_gives_the_same_result_as_a_clean_file(tmp_path, usual, odd):
    rows = [{"text": f"t{n}", "label": ["billing", "login", "app", "app;login"][n % 4]} for n in range(40)]
    clean = init_rows(tmp_path, [{"text": "odd", "label": usual}, *rows], folder="clean")
    messy = init_rows(tmp_path, [{"text": "odd", "label": odd}, *rows], folder="messy")
    assert splits(tmp_path / "messy") == splits(tmp_path / "clean") and keys(messy) == keys(clean)
    assert not keys(messy)["case_sensitive"] and "became 'billing'" in " ".join(messy.notes)


def test_molecules_keep_their_case(tmp_path):
    labels = ["C1CCCCC1", "c1ccccc1", "CC(=O)O"]
    assert keys(init_rows(tmp_path, [{"text": f"t{n}", "label": labels[n % 3]} for n in range(20)]))[
        "case_sensitive"
    ]
    assert {row["label"] for row in splits(tmp_path / "run")["train"]} == set(labels)


@pytest.mark.parametrize("names", [("t_train.jsonl", "t_test.jsonl"), ("train/t.jsonl", "holdout/t.jsonl")])
def test_a_split_is_not_learned_as_a_data_set(tmp_path, names):
    paths = [write_jsonl(tmp_path / name, ROWS) for name in names]
    with pytest.raises(InputError, match="is named as a split"):
        init(
            "classification",
            tmp_path / "run",
            "--data",
            *(tmp_path / path.relative_to(tmp_path).parts[0] for path in paths),
        )


def test_every_table_of_a_folder_is_used_or_named(tmp_path):
    for name in ("train", "eval", "train2"):
        write_jsonl(tmp_path / f"all/{name}.jsonl", ROWS)
    (tmp_path / "all/holdout.txt").write_text("text,label\nlast,a\n")
    (tmp_path / "all/README.txt").write_text("Tickets.")
    with pytest.raises(InputError, match=r"which split is in train2\.jsonl;"):
        init("classification", tmp_path / "run", "--data", tmp_path / "all")
    (tmp_path / "all/train2.jsonl").unlink()
    scaffold = init("classification", tmp_path / "run", "--data", tmp_path / "all")
    assert {k: len(v) for k, v in splits(tmp_path / "run").items()} == {"train": 200, "val": 200, "test": 1}
    assert "eval.jsonl" in scaffold.benchmark and "holdout.txt" in scaffold.benchmark


def test_ids_give_way_to_another_usual_column(tmp_path):
    init_rows(tmp_path, [{"Ticket": f"INC-{n}", **row} for n, row in enumerate(ROWS)])
    assert all(row["input"].startswith("ticket ") for row in splits(tmp_path / "run")["train"])


def test_a_table_named_in_the_configuration_is_read_as_init_reads_it(tmp_path):
    scaffold = init_rows(tmp_path, ROWS)
    file = str(write_jsonl(tmp_path / "own.jsonl", [{"text": "x", "labels": ["a", "b"]}]))
    own = {"train": file, "val": file}
    with opened(tmp_path / "run", scaffold, datasets={"own": own | {"separators": "|"}}) as benchmark:
        assert benchmark.tasks("val")[0].expected == "a|b"
    with (
        opened(tmp_path / "run", scaffold, datasets={"own": own}) as benchmark,
        pytest.raises(InputError, match="set separators"),
    ):
        benchmark.tasks("val")


def test_labels_that_differ_by_case_stay_apart_on_request(tmp_path):
    rows = [{"text": f"t{n}", "label": ["US", "us"][n % 2]} for n in range(20)]
    scaffold = init_rows(tmp_path, rows, "--case-sensitive")
    assert keys(scaffold)["case_sensitive"]
    assert any("count as different labels" in note for note in scaffold.notes)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([*ROWS, {"Text": "x", "Category": ""}], [], "line 201: 'Category' is empty"),
        ([{"a": 1, "b": 2, "c": 3}], [], "--input-column and --label-column"),
        ([row | {"label": "x"} for row in ROWS], [], "--label-column"),
        ([*ROWS, {"Text": "x", "Category": "A"}], [], "'a' and 'A' could be two labels or one"),
        ([{"text": "x", "labels": [0, 1, 0]}], [], "line 1: 'labels' repeats a member"),
        ([{"text": f"t{n}", "labels": [n % 2, 1 - n % 2]} for n in range(20)], [], "the same label"),
        ([{"Ticket": 1037, "Summary": "help", "Category": "a"}], [], "'Ticket' holds IDs.*--input-column"),
        (ROWS[:6], [], "the same label"),
        (ROWS[5:7], [], "2 different inputs cannot give"),
        (ROWS, ["--val-size", 500], "cannot give 500 val"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, rows, flags, message):
    with pytest.raises(InputError, match=message):
        init_rows(tmp_path, rows, *flags)
    assert not list((tmp_path / "run").iterdir())


def test_nothing_is_overwritten(tmp_path):
    init_rows(tmp_path, ROWS)
    before = splits(tmp_path / "run")
    with pytest.raises(InputError, match="exists already"):
        init_rows(tmp_path, ROWS[:50])
    assert splits(tmp_path / "run") == before


def test_init_says_what_it_took_from_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "by"])
    sheet = book.create_sheet("Log")
    for row in [["No.", "Text", "Category"], *([n, *row.values()] for n, row in enumerate(ROWS[:30])), [30]]:
        sheet.append(row)
    book.save(tmp_path / "all.xlsx")
    notes = init("classification", tmp_path / "run", "--data", tmp_path / "all.xlsx", "--sheet", "log").notes
    assert notes == [
        "all: Inputs are in 'Text' and labels in 'Category' on the sheet 'Log'.",
        "all: Rows of all.xlsx that have neither and were left out: 1.",
        "all: 14 train, 8 val, 8 test examples; 3 labels.",
        "all: Too few validation rows (8) to tell harnesses apart; bring 20 at least.",
    ]


def test_an_example_in_other_columns_is_not_left_out(tmp_path):
    rows = [*ROWS[:30], {"txt": "my card was charged twice", "lbl": "billing"}]
    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(InputError, match=r"line 31: .* is empty"):
        init("classification", tmp_path / "run", "--data", tmp_path / "all.jsonl")


def test_the_demo_data(tmp_path):
    scaffold = init("classification", tmp_path / "run", "--data", TICKETS)
    assert scaffold.notes == [
        "tickets: Inputs are in 'text' and labels in 'label'.",
        "tickets: 120 train, 24 val, 48 test examples; 8 labels.",
    ]


def test_the_papers_data_sets_load_and_score(tmp_path, shared_data):
    scaffold = init("classification", tmp_path / "run", "--data", shared_data / "classification")
    with opened(tmp_path / "run", scaffold) as benchmark:
        val, test = benchmark.tasks("val"), benchmark.tasks("test")
        assert (len(val), len(test)) == (130, 412)
        labels = {name: course.labels for name, course in benchmark.courses.items()}
        assert (len(labels["symptom2disease"]), labels["uspto"]) == (22, ())
        assert "窝藏、包庇" in labels["lawbench"]
        for task in val + test:
            if task.group == "lawbench":
                charges = task.expected.removeprefix("罪名:").split(";")[::-1]
                right, wrong = f"[罪名]{'，'.join(charges)}<eoa>", f"[罪名]{';'.join(charges)};别的<eoa>"
            elif task.group == "uspto":
                right, wrong = ".".join(task.expected.split(".")[::-1]), task.expected.swapcase()
            else:
                right, wrong = f"{task.expected.title()}.", ", ".join(labels[task.group])
            verdicts = [benchmark.judge(task, reply)[0] for reply in (task.expected, right, wrong)]
            assert verdicts == [True, True, False], task


def test_a_spreadsheet_as_people_save_it_gives_the_same_splits(tmp_path):
    init_rows(tmp_path, ROWS, folder="clean")
    lines = [
        "Tickets, March;",
        ";",
        " TEXT ;category",
        *(f"{row['Text']} ; {row['Category']}" for row in ROWS),
        ";",
    ]
    (tmp_path / "All.CSV").write_text("\r\n".join(lines), encoding="utf-8-sig", newline="")
    init("classification", tmp_path / "messy", "--data", tmp_path / "All.CSV")
    assert splits(tmp_path / "messy") == splits(tmp_path / "clean")
