"""Turn a user's tables into the three splits of one data set."""

import argparse
import random
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from coevolve.benchmarks.answering.layout import files_to_seal
from coevolve.benchmarks.answering.splitting import Pair, completed
from coevolve.benchmarks.classification import inference, variants
from coevolve.benchmarks.classification.examples import Labelled, read_examples, shared_instruction
from coevolve.benchmarks.protocol import Split
from coevolve.errors import InputError
from coevolve.kit.labels import split_members

MOST_HELD_OUT: dict[Split, int] = {"val": 200, "test": 500}


@dataclass(frozen=True)
class Prepared:
    splits: dict[Split, list[Pair]]
    instruction: str
    joined_by: str
    """What was put between the members, where the file gave labels as lists."""
    sealed: list[Path]
    """The user's files with validation or test rows."""
    respelt: dict[str, str]
    """Spellings of labels that were replaced, each with its replacement."""
    notes: list[str]

    @property
    def labels(self) -> list[str]:
        return _labels(self.splits)


def prepare(files: dict[Split, Path], args: argparse.Namespace) -> Prepared:
    if "train" not in files:
        raise InputError(
            f"{next(iter(files.values())).parent} has no train table for harnesses to learn from"
        )
    columns = args.input_column, args.label_column
    read = {split: read_examples(file, *columns, args.sheet) for split, file in files.items()}
    examples = [example for each in read.values() for example in each.rows]
    shared, joined_by = shared_instruction(examples), _joiner(examples, files["train"])
    splits = {split: [row.pair(shared, joined_by) for row in each.rows] for split, each in read.items()}

    becomes, respelt = _respellings(_labels(splits), joined_by, args)
    if args.case_sensitive is None:
        variants.refuse_letters(respelt, files["train"])
    splits = {split: [(text, becomes.get(y, y)) for text, y in rows] for split, rows in splits.items()}
    # As sets, the one-hot [0, 1] and [1, 0] are the same label.
    if len({frozenset(split_members(label, joined_by)) for label in set(_labels(splits))}) < 2:
        raise InputError(f"{files['train']}: every row has the same label; choose another --label-column")

    splits = completed(splits, files, args, share=0.25, most=MOST_HELD_OUT)
    if _is_sorted_by_label(splits["train"]):  # learning one label after another misleads a harness
        random.Random(args.split_seed).shuffle(splits["train"])
    instruction = shared if args.instruction is None else args.instruction
    notes = list(dict.fromkeys(note for each in read.values() for note in each.notes))
    return Prepared(splits, instruction, joined_by, files_to_seal(files, splits), respelt, notes)


def _labels(splits: dict[Split, list[Pair]]) -> list[str]:
    return [label for rows in splits.values() for _, label in rows]


def _is_sorted_by_label(rows: list[Pair]) -> bool:
    runs = [label for label, _ in groupby(label for _, label in rows)]
    return len(set(runs)) == len(runs) < len(rows)


def _joiner(examples: list[Labelled], file: Path) -> str:
    members = "".join(member for row in examples if isinstance(row.label, tuple) for member in row.label)
    unused = [mark for mark in ";|¦" if mark not in members]
    if not unused:
        raise InputError(f"{file}: the listed labels hold ';', '|' and '¦', so nothing is left to join them")
    return unused[0] if any(row.is_set for row in examples) else ""


def _respellings(
    labels: list[str], joined_by: str, args: argparse.Namespace
) -> tuple[dict[str, str], dict[str, str]]:
    """What each label becomes, and the rarer spellings of labels and members with the commonest of each."""
    whole = variants.commonest(labels)
    alike = [whole.get(label, label) for label in labels]  # so that one odd row hides no prefix
    form = inference.infer_form(alike, args.prefix, joined_by or args.separators)
    if args.case_sensitive or (
        args.case_sensitive is None and inference.are_smiles([form.bare(label) for label in labels])
    ):
        return {}, {}
    members = variants.commonest(member for label in alike for member in form.members(label))
    becomes = {label: variants.respelt(whole.get(label, label), form, members) for label in set(labels)}
    return becomes, {form.bare(rare): form.bare(usual) for rare, usual in whole.items()} | members
