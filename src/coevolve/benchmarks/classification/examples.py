"""Read labelled examples from a table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from coevolve.errors import InputError
from coevolve.tables import Row, Table, Wanted, read_table
from coevolve.tables.table import listed, plain

INPUTS = (
    *("input", "text", "question", "query", "prompt", "sentence", "utterance", "message", "ticket"),
    *("content", "body", "review", "comment", "description", "document"),
)
LABELS = (
    *("label", "labels", "answer", "target", "class", "category", "intent", "output", "expected"),
    *("tag", "tags", "topic", "sentiment"),
)
INSTRUCTIONS = ("instruction", "instructions")
_ID = re.compile(r"#?([A-Z]*|[A-Za-z]+[-_#])\d[\d-]*|[0-9a-fA-F-]{16,}")


@dataclass(frozen=True, slots=True)
class Labelled:
    input: str
    label: str | tuple[str, ...]
    """A tuple where the file gives a list."""
    instruction: str = ""

    def pair(self, shared_instruction: str, joined_by: str) -> tuple[str, str]:
        """The input and label as texts. An instruction that differs from row to row is part of the input."""
        own = "" if shared_instruction else self.instruction
        label = self.label if isinstance(self.label, str) else joined_by.join(self.label)
        return f"{own}\n\n{self.input}".strip(), label

    @property
    def is_set(self) -> bool:
        return isinstance(self.label, tuple) and len(self.label) > 1


def shared_instruction(examples: Iterable[Labelled]) -> str:
    instructions = {example.instruction for example in examples}
    return instructions.pop() if len(instructions) == 1 else ""


def read_examples(
    path: Path, input_column: str | None = None, label_column: str | None = None, sheet: str | None = None
) -> tuple[list[Labelled], list[str]]:
    """The examples, and notes on where they were found, for the user to check."""
    table = read_table(path, Wanted([*INPUTS, *LABELS], [input_column, label_column], sheet, "--sheet"))
    inputs, labels = _columns(table, input_column, label_column)
    instructions = table.find("instruction", INSTRUCTIONS)
    if instructions in (inputs, labels):
        instructions = None
    used = [row for row in table if row.text(inputs) or row.text(labels) or not _only_numbered(row)]
    if not used:
        raise InputError(f"{path}: {inputs!r} and {labels!r} are empty in every row")
    rows = [
        Labelled(row.text(inputs, required=True), _label(row, labels), row.text(instructions)) for row in used
    ]
    place = f" on the sheet {table.sheet!r}" if table.sheet else ""
    notes = [f"Inputs are in {inputs!r} and labels in {labels!r}{place}."]
    if skipped := len(table) - len(used):
        notes.append(f"Rows of {path.name} that have neither and were left out: {skipped:,}.")
    return rows, notes


def _only_numbered(row: Row) -> bool:
    """Whether it holds only IDs and figures. One with words may be an example in the wrong columns."""
    cells = (str(cell or "").strip() for cell in row.values.values())
    return all(_ID.fullmatch(cell) or not any(map(str.isalpha, cell)) for cell in cells)


def _columns(table: Table, inputs: str | None, labels: str | None) -> tuple[str, str]:
    # A column that the user gave one role is no candidate for the other.
    input_names = [name for name in INPUTS if name != (labels or "").casefold()]
    label_names = [name for name in LABELS if name != (inputs or "").casefold()]
    found_label = table.find("label", label_names, labels, "--label-column")
    ids = [] if inputs else _id_columns(table, input_names, found_label)
    input_names = [name for name in input_names if name not in map(plain, ids)]
    found_input = table.find("input", input_names, inputs, "--input-column")
    if ids and not found_input:
        raise InputError(
            f"{table.path}: {ids[0]!r} holds IDs; choose the column of texts with --input-column"
        )
    if not (found_input or found_label):
        raise InputError(
            f"{table.path} has no column with a usual name among {listed(table.columns)}; "
            "choose two with --input-column and --label-column"
        )
    others = [column for column in table.columns if column not in (found_input, found_label)]
    if len(table.columns) == 2 and len(others) == 1 and others[0].casefold() != "id":
        return found_input or others[0], found_label or others[0]
    return (
        found_input or table.column("input", input_names, option="--input-column"),
        found_label or table.column("label", label_names, option="--label-column"),
    )


def _id_columns(table: Table, names: list[str], label: str | None) -> list[str]:
    """The columns with one of the names that hold only IDs, if some other column could be the input."""
    columns = [column for column in table.columns if column != label and plain(column) not in INSTRUCTIONS]
    ids = [c for c in columns if all(_ID.fullmatch(str(row.values.get(c) or 0).strip()) for row in table)]
    return [column for column in ids if plain(column) in names] if label and ids != columns else []


def _label(row: Row, column: str) -> str | tuple[str, ...]:
    value = row.values.get(column)
    if not isinstance(value, list):
        return row.text(column, required=True)
    if not value or any(isinstance(member, list | dict | None) or member == "" for member in value):
        raise row.error(f"{column!r} must be a label or a list of one or more labels")
    members = tuple(str(member).strip() for member in value)
    if len(set(members)) < len(members):
        raise row.error(f"{column!r} repeats a member; a list is a set of labels, so name them, not 0 and 1")
    return members
