"""Turn a user's tables into the three splits of one data set, and describe its answers."""

import argparse
import random
from itertools import groupby
from pathlib import Path

from coevolve.benchmarks.answering.splitting import Pair, completed, split_notes
from coevolve.benchmarks.classification import inference, variants
from coevolve.benchmarks.classification.examples import Labelled, read_examples, shared_instruction
from coevolve.benchmarks.classification.form import Form
from coevolve.benchmarks.protocol import Split
from coevolve.errors import InputError
from coevolve.kit.labels import split_members
from coevolve.text import one_line

MOST_HELD_OUT: dict[Split, int] = {"val": 200, "test": 500}


class Prepared:
    def __init__(self, files: dict[Split, Path], args: argparse.Namespace) -> None:
        if "train" not in files:
            raise InputError(f"{files['val'].parent} has no train table for harnesses to learn from")
        self.files, file = files, files["train"]
        read = {
            split: read_examples(files[split], args.input_column, args.label_column, args.sheet)
            for split in files
        }
        self._found = list(dict.fromkeys(note for _, notes in read.values() for note in notes))
        examples = [example for rows, _ in read.values() for example in rows]
        shared, joined_by = shared_instruction(examples), _joiner(examples, file)
        self.instruction: str = shared if args.instruction is None else args.instruction
        self.splits = {
            split: [row.pair(shared, joined_by) for row in rows] for split, (rows, _) in read.items()
        }

        labels = self._labels()
        usual = {} if args.case_sensitive else variants.commonest(labels)
        alike = [usual.get(label, label) for label in labels]  # so that one odd row hides no prefix
        self.form = inference.infer_form(alike, self.instruction, joined_by, args)
        self._respelt = {} if self.form.case_sensitive else self._respell(usual, alike)
        if args.case_sensitive is None and (letters := variants.letters(self._respelt)):
            raise InputError(
                f"{file}: {letters[0][1]!r} and {letters[0][0]!r} could be two labels or one; "
                "choose with --case-sensitive or --no-case-sensitive"
            )
        labels = self._labels()
        # As sets, the one-hot [0, 1] and [1, 0] are the same label.
        if len({frozenset(split_members(label, joined_by)) for label in set(labels)}) < 2:
            raise InputError(f"{file}: every row has the same label; choose another --label-column")
        self.is_open: bool = (
            inference.are_open(self.form, labels) if args.open_answers is None else args.open_answers
        )

        self.splits = completed(self.splits, files, args, share=0.25, most=MOST_HELD_OUT)
        if _is_sorted_by_label(self.splits["train"]):  # learning one label after another misleads a harness
            random.Random(args.split_seed).shuffle(self.splits["train"])

    def notes(self) -> list[str]:
        form, members = self.form, self.form.all_members(self._labels())
        taught = set(map(form.key, form.all_members(label for _, label in self.splits["train"])))
        sizes = ", ".join(f"{len(rows):,} {split}" for split, rows in self.splits.items())
        kind = "open answers" if self.is_open else f"{len(taught):,} labels"
        sets = f"; an answer is a set, split on {form.separators!r}" if form.separators else ""
        notes = [*self._found, f"{sizes} examples; {kind}{sets}."]
        if not self.is_open and (unseen := set(map(form.key, members)) - taught):
            notes.append(
                f"Labels that no training example has, and so no harness is told of: {len(unseen):,}."
            )
        if form.case_sensitive and (twins := inference.confused(Form(case_sensitive=True), Form(), members)):
            pair = " and ".join(repr(one_line(twin, 40)) for twin in twins)
            notes.append(f"{pair} count as different labels; if they are one, set case_sensitive = false.")
        if self._respelt:
            rare, usual = (repr(one_line(label, 40)) for label in next(iter(self._respelt.items())))
            notes.append(
                f"Labels that differ only by case, width, spacing or a full stop are one, so {rare} became {usual} "
                f"({len(self._respelt):,} in all); --case-sensitive keeps them apart."
            )
        return notes + split_notes(self.splits)

    def _labels(self) -> list[str]:
        return [label for rows in self.splits.values() for _, label in rows]

    def _respell(self, usual: dict[str, str], alike: list[str]) -> dict[str, str]:
        """Write labels, and then their members, the commonest way. Returns what was replaced by what."""
        form = self.form
        members = variants.commonest(member for label in alike for member in form.members(label))
        becomes = {label: variants.respelt(label, form, members) for label in set(alike)}
        for rows in self.splits.values():
            rows[:] = [(text, becomes[usual.get(label, label)]) for text, label in rows]
        return {form.bare(rare): form.bare(label) for rare, label in usual.items()} | members


def _is_sorted_by_label(rows: list[Pair]) -> bool:
    runs = [label for label, _ in groupby(label for _, label in rows)]
    return len(set(runs)) == len(runs) < len(rows)


def _joiner(examples: list[Labelled], file: Path) -> str:
    members = "".join(member for row in examples if isinstance(row.label, tuple) for member in row.label)
    unused = [mark for mark in ";|¦" if mark not in members]
    if not unused:
        raise InputError(f"{file}: the listed labels hold ';', '|' and '¦', so nothing is left to join them")
    return unused[0] if any(row.is_set for row in examples) else ""
