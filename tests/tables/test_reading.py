import csv
import datetime
import json
import random
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from coevolve.errors import InputError
from coevolve.tables import Wanted, csv_text, limits, read_table

EXPECT = ["text", "question", "label", "id"]
ROWS = [['café, "hot";\nnow', "007"], ["登录", "NA"], ["=1+1", "None"], ["why?", "question"]]
OBJECTS = [{"text": text, "label": label} for text, label in ROWS]


@pytest.fixture
def read(tmp_path):
    def written_and_read(content, name="t.csv", expect=EXPECT):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, expect)

    return written_and_read


def cells(table):
    columns = table.column("input", ["text"]), table.column("label", ["label"])
    return [[row.text(column) for column in columns] for row in table]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("seed", range(150))
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, seed):
    pick = random.Random(seed).choice
    header = pick([["text", "label"], ["Text ", " LABEL"]])
    title = pick([[], [["Tickets, spring; final"], []], [["Question"]], [["Exported by", "the desk"], []]])
    blank, left, right = pick([[], [[]], [["", " "]]]), pick([[], [""]]), pick([[], ["", ""]])
    rows = [
        *title,
        header,
        *ROWS[:2],
        *blank,
        *pick([[], [header]])[: header[0] == "text"],
        *ROWS[2:],
        *blank,
    ]
    path = tmp_path / pick(["t.csv", "t.TSV", "t.txt"])
    with path.open("w", newline="", encoding=pick(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])) as file:
        ending, quoting = pick(["\n", "\r\n"]), pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(file, delimiter=pick(",;\t|"), lineterminator=ending, quoting=quoting)
        writer.writerows([*left, *row, *right] for row in rows)
    table = read_table(path, EXPECT)
    assert cells(table) == ROWS and len(table.columns) == 2


def test_a_label_that_is_a_usual_name_does_not_become_the_header(read):
    table = read("Frage,Art\nhello,greeting\n\nwhy?,question\nbye,greeting\n")
    assert table.columns == ["Frage", "Art"] and len(table) == 3


def test_markdown_fences_are_no_rows(read):
    for name, content in ("t.csv", "```csv\nid,text\n1,a\n```\n"), ("t.json", '```json\n\n{"id": 1}\n```\n'):
        assert [(row.line, row.text("id")) for row in read(content, name)] == [(3, "1")]


def test_one_column_under_a_title(read):
    assert [row.values for row in read("My tasks\n\nid\n007\n8\n")] == [{"id": "007"}, {"id": "8"}]


def test_quotes_are_text_in_a_tsv_that_does_not_use_them(read):
    table = read('text\tlabel\n"Hi" she said\ta\n"open\tb\nlast\tc\n', "t.tsv")
    assert cells(table) == [['"Hi" she said', "a"], ['"open', "b"], ["last", "c"]]


def test_rows_know_the_line_where_they_start(read):
    assert [row.line for row in read('Title\n\ntext,label\n"a\nb",x\n\nc,y\n')] == [4, 7]
    assert [row.line for row in read('[\n {"id":\n 1},\n\n {"id": 2}\n]', "t.json")] == [2, 5]


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
@pytest.mark.parametrize(
    "content",
    [
        "\r\n\r\n".join(map(json.dumps, OBJECTS)),
        "\ufeff" + json.dumps(OBJECTS, indent=2, ensure_ascii=False),
        "".join(json.dumps(row, indent=1) for row in OBJECTS),
        json.dumps({"id": "spring", "data": OBJECTS}),
        json.dumps({key: [row[key] for row in OBJECTS] for key in OBJECTS[0]}),
        json.dumps({key: dict(enumerate(row[key] for row in OBJECTS)) for key in OBJECTS[0]}),
    ],
    ids=["lines", "list", "pretty", "wrapped", "columns", "pandas"],
)
def test_shapes_of_json(read, name, content):
    assert cells(read(content, name)) == ROWS


def test_a_single_task_keeps_its_nested_values(read):
    task = {"id": 7, "steps": [{"id": 1, "run": "ls"}], "expected": {"ok": True}}
    (row,) = read(json.dumps(task), "t.jsonl")
    assert row.values == task and row.text("id") == "7"


def test_a_workbook(tmp_path):
    rows = [
        [],
        [None, "Tickets"],
        [],
        [None, "Text", "Label"],
        [None, "a", "007"],
        [None, 0.5, 3],
        [None, "c", True],
    ]
    table = read_table(workbook(tmp_path / "t.xlsx", notes=[["Read me"]], data=rows), EXPECT)
    assert cells(table) == [["a", "007"], ["0.5", "3"], ["c", "TRUE"]]
    assert str(table.rows[0].error("x")).endswith("t.xlsx, row 5: x") and table.columns == ["Text", "Label"]


def test_workbooks_that_cannot_be_trusted(tmp_path):
    rows = [["text", "label"], ["a", "#N/A"]]
    with pytest.raises(InputError, match="row 2: 'label' holds the spreadsheet error #N/A"):
        cells(read_table(workbook(tmp_path / "t.xlsx", data=rows), EXPECT))
    with pytest.raises(InputError, match="sheets 'train', 'test'"):
        read_table(workbook(tmp_path / "t.xlsx", train=rows, test=rows), EXPECT)


def test_a_legend_is_not_taken_for_the_longer_table_beside_it(tmp_path):
    log = [["Said", "Team"], *([f"help {n}", "it"] for n in range(5))]
    path = workbook(tmp_path / "t.xlsx", Log=log, Legend=[["Label", "Text"], ["it", "computers"]])
    with pytest.raises(InputError, match="sheets 'Log', 'Legend'; choose one with --sheet"):
        read_table(path, Wanted(EXPECT, sheet_option="--sheet"))
    assert read_table(path, Wanted(EXPECT, ["said", None])).sheet == "Log"
    assert len(read_table(path, Wanted(EXPECT, sheet="legend"))) == 1
    with pytest.raises(InputError, match="no sheet 'Logs'; it has 'Log', 'Legend'"):
        read_table(path, Wanted(sheet="Logs"))


def test_totals_that_cannot_be_data_are_no_row(read):
    assert cells(read("id;text;label;minutes\n1;a;x;5\n2;b;y;7\nTotal;;;12\n")) == [["a", "x"], ["b", "y"]]


@pytest.mark.parametrize("last", [",average,", "Total,,", "5/10,average,", "sum,,3"])
def test_a_last_row_that_adds_nothing_up_is_not_dropped(read, last):
    with pytest.raises(InputError, match="line 4: this looks like a row of totals"):
        read(f"text,label,stars\nfine,good,5\nawful,bad,1\n{last}\n")


def test_parquet_gives_json_values(tmp_path):
    row = {"id": "007", "spec": {"steps": [1, 2]}, "day": datetime.date(2024, 1, 2), "cost": float("nan")}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "t.parquet")
    (found,) = read_table(tmp_path / "t.parquet")
    assert found.values == {**row, "day": "2024-01-02", "cost": None}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "text,label\na,x\nb, c,y\n", "line 3: 3 cells, but the header on line 1 has 2"),
        ("t.csv", 'text,label\na,x\n"b,y\nc,z\n', "line 3: a quote is not closed"),
        ("t.csv", "text,label\na,x\ncafé,y\n".encode("cp1252"), "line 3: the encoding is not UTF-8"),
        ("t.csv", "text,label\n\n", "has no rows"),
        ("t.csv", "id,cost\n1,2.5\nTotal,2.5\n", "line 3: this looks like a row of totals"),
        ("t.csv", "", "has no rows"),
        ("t.csv", "text,label,label\na,b,c\n", "could be in 'label', 'label_'"),
        ("t.csv", "text,kind\na,b\n", "no column for the label among 'text', 'kind'"),
        ("t.csv", b"PK\x03\x04\x14\0\0\0", "not a text file"),
        ("t.jsonl", '{"id": 1}\n{"id": 2\n{"id": 3}\n', "line 2: not valid JSON"),
        ("t.jsonl", '{"id": 1}\n7\n', "line 2: a row must be a JSON object"),
        ("t.jsonl", '{"id": 1, "id": 2}', "line 1: the key 'id' is there twice"),
        ("t.jsonl", '{"id": "\\ud83d"}', "line 1: text holds half of a character"),
        ("t.jsonl", '{"id": ' + "[" * 70 + "]" * 70 + "}", "limit of 64 levels"),
        ("t.jsonl", '{"id": ' + "[" * 50_000, "limit of 64 levels"),
        ("t.json", '[{"id": 1}, {"id": 2}', "does not end with"),
        ("t.json", '{"train": [{"id": 1}], "test": [{"id": 2}]}', "several tables"),
        ("t.xlsx", "text,label\n", "as a workbook"),
        ("t.parquet", "text,label\n", "as Parquet"),
        ("t.pdf", "x", "no known kind of table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_named_with_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        cells(read(content, name))
    assert name in str(caught.value) and "\n" not in str(caught.value)


def test_limits(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 2,000,000,000 bytes"):
        read_table(tmp_path / "huge.csv")
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    for name, content in ("t.csv", "id\n1\n2\n3\n"), ("t.jsonl", '{"id": 1}\n' * 3):
        with pytest.raises(InputError, match="limit of 2 rows"):
            read(content, name)
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 20_000)
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        read_table(tmp_path / "t.xlsx")


def test_the_users_name_for_a_column_wins(read):
    table = read("Text,Gold Label,label\na,b,c\n")
    assert table.column("label", ["label"], "gold_label") == "Gold Label"
    assert table.find("group", ["group"]) is None
    with pytest.raises(InputError, match="no column 'gold'; it has 'Text', 'Gold Label', 'label'"):
        table.find("label", ["label"], "gold")


def test_numbers_as_people_write_them(read):
    typed = {"0,125": 0.125, "1,000": 1, "7 %": 0.07, "$1.25": 1.25, "1,234.5": 1234.5, "1.234,5": 1234.5}
    table = read("id;score\n" + "".join(f"x;{text}\n" for text in typed))
    assert [row.number("score") for row in table] == list(typed.values())


@pytest.mark.parametrize("text", ["1,234", "nan", "inf", "1e999", "1_0", "true", "1,2,3", ""])
def test_what_is_not_plainly_a_number_is_refused(read, text):
    with pytest.raises(InputError, match="line 2: 'score' is"):
        read(f"id;score\nx;{text}\n").rows[0].number("score")


def test_written_text_is_no_formula_and_reads_back_unchanged(tmp_path):
    generator = random.Random(0)
    texts = ["".join(generator.choices("=+-@'\"\t\r\n ,;aé", k=generator.randint(0, 5))) for _ in range(2000)]
    path = tmp_path / "t.csv"
    path.write_text(csv_text(["id", "text"], [(-1.5, text) for text in texts]), "utf-8", newline="")
    with path.open(encoding="utf-8-sig", newline="") as file:
        _, *written = csv.reader(file)
    assert all(n == "-1.5" and not text.lstrip().startswith(tuple("=+-@")) for n, text in written)
    assert [row.values["text"] for row in read_table(path, EXPECT, guarded=True)] == texts


@pytest.mark.parametrize("separator", "\t,;")
def test_stray_quotes_do_not_swallow_the_rows_between_them(read, separator):
    rows = ["text label", "fine a", '"never b', "between a", '15" b', "last b"]
    with pytest.raises(InputError, match="line 3: a quote opens a cell of 3 lines"):
        read("\n".join(rows).replace(" ", separator))


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize(
    "content",
    [
        'text label/fine a/"never a/15" b/last b',
        'id text label/1 fine a/2 "never new/3 15" b',
        'id text label/1 fine a/2 "never new/3 wide 15"',
        'id text label cost/1 fine a /2 "never a /3 15" b ',
        ' text label/ fine a/ "never a// 15" b',
    ],
    ids=["known label", "new label", "other column", "empty last column", "margin"],
)
def test_stray_quotes_do_not_merge_two_rows(read, separator, content):
    with pytest.raises(InputError, match="line 3: a quote opens a cell of 2 lines"):
        read(content.replace(" ", separator).replace("/", "\n"))


@pytest.mark.parametrize(
    ("content", "count"),
    [
        ('text,label\n"f(x,y)\nis odd",a\n"one\ntwo",b\n', 2),
        ('text,label\n"f(x,y)\nis odd",a\n"so, what",b\n', 2),
        ('text,label\n"Hi,\nThanks,\nJo",a\nHi,b\nThanks,b\n"one\ntwo",a\n', 4),
        ('id,text,label\n1,"take 1, 2\nor 2, 3",a\n2,more,b\n3,most,b\n', 3),
        ('label\ttext\na\t"if x:\n\treturn"\nb\tmore\n', 2),
    ],
)
def test_a_file_that_quotes_its_line_breaks_may_have_cells_like_rows(read, content, count):
    assert len(read(content)) == count


@pytest.mark.parametrize(
    ("separator", "text"),
    [
        (",", "Hi,\nhelp"),
        (",", "I paid $1,200\ntwice"),
        (",", "Hi, Jo\nhelp"),
        (",", "Hi, Jo\nwell, no\nbye"),
        ("\t", "if x:\n\treturn"),
        ("\t", "one\ntwo"),
    ],
)
def test_ordinary_text_may_span_lines(read, separator, text):
    table = read(f'text{separator}label\n"{text}"{separator}a\nmore{separator}b\n')
    assert cells(table) == [[text, "a"], ["more", "b"]]


def test_a_title_with_one_usual_name_is_no_header(read):
    assert cells(read("Question,Tickets 2024\ntext,label\nhi,a\n")) == [["hi", "a"]]
    table = read("Frage,label,form\nhi,question,text\nbye,greeting,text\n")
    assert table.columns == ["Frage", "label", "form"] and len(table) == 2


@pytest.mark.parametrize("rule", ["|---|---|", "| :-- | -: |"])
def test_a_markdown_rule_is_no_row(read, rule):
    assert cells(read(f"| text | label |\n{rule}\n| hi | a |\n| -- | - |\n")) == [["hi", "a"], ["--", "-"]]
