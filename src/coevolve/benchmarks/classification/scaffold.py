"""`coevolve init classification`: split the user's tables, copy them in, and describe their answers."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from coevolve.benchmarks.answering import layout
from coevolve.benchmarks.answering.splitting import split_notes
from coevolve.benchmarks.classification import inference
from coevolve.benchmarks.classification.form import Form
from coevolve.benchmarks.classification.preparing import Prepared, prepare
from coevolve.benchmarks.protocol import Split
from coevolve.benchmarks.scaffolding import Scaffold, toml_line
from coevolve.errors import InputError
from coevolve.text import one_line


def arguments(parser: argparse.ArgumentParser) -> None:
    add, switch = parser.add_argument, argparse.BooleanOptionalAction
    data = "a table, a folder of train/val/test, or a folder of such folders; each is a data set"
    add("--data", type=Path, nargs="+", action="extend", required=True, metavar="PATH", help=data)
    add("--input-column", metavar="NAME", help="the column of texts, if it has no usual name")
    add("--label-column", metavar="NAME", help="the column of labels, if it has no usual name")
    add("--instruction", metavar="TEXT", help="the task, in a sentence or two for the model")
    layout.data_arguments(parser)
    add("--separators", metavar="CHARS", help="answers are sets, split on these; '' if they are not")
    add("--prefix", metavar="TEXT", help="what every label starts with, and a reply may leave out")
    add("--markers", nargs=2, metavar=("OPEN", "CLOSE"), help="what a reply may put around its answer")
    add("--case-sensitive", action=switch, help="whether letter case tells answers apart")
    add("--open-answers", action=switch, help="whether answers are free text, not labels from a list")


def scaffold(folder: Path, args: argparse.Namespace) -> Scaffold:
    if args.markers and not all(args.markers):
        raise InputError("--markers needs two texts that are not empty")
    datasets = {name: prepare(source, args) for name, source in _sources(args.data).items()}
    sealed = [file for dataset in datasets.values() for file in dataset.sealed]
    lines = ["[benchmark]", 'kind = "classification"', *layout.sealed_line(sealed, folder)]
    notes = []
    for name, dataset in datasets.items():
        form, is_open = _describe(dataset, args)
        lines += ["", *_section(name, dataset, form, is_open)]
        notes += [f"{name}: {note}" for note in _notes(dataset, form, is_open)]
    with layout.splits_folder(folder) as splits:
        for name, dataset in datasets.items():
            for split, rows in dataset.splits.items():
                layout.write_rows(
                    splits / name / f"{split}.jsonl", [{"input": x, "label": y} for x, y in rows]
                )
    return Scaffold("\n".join(lines) + "\n", ["zero-shot", "few-shot"], notes)


def _sources(paths: list[Path]) -> dict[str, dict[Split, Path]]:
    """The data sets by name. A name is safe as a folder, a TOML key and part of a task's id."""
    sources: dict[str, dict[Split, Path]] = {}
    held_out = []
    for path in paths:
        places = [path] if layout.find_splits(path) else [sub for sub in layout.visible(path) if sub.is_dir()]
        found = {place: source for place in places if (source := layout.find_splits(place))}
        if not found:
            raise InputError(f"{path} holds no table, and no folder of tables")
        for place, source in found.items():
            title = place.resolve().name if place.is_dir() else place.stem
            stem = name = re.sub(r"[^a-z0-9_]+", "-", title.lower()).strip("-")[:40] or "data"
            while name in sources:
                name = f"{stem}-{len(sources) + 1}" if name == stem else f"{name}x"
            sources[name] = source
            named = {layout.split_named(text) for text in (title, *(file.stem for file in source.values()))}
            if len(source) == 1 and named & {"val", "test"}:
                held_out.append(place)
    if held_out and len(sources) > 1:
        raise InputError(
            f"{held_out[0]} is named as a split, but would be learned as a data set of its own; "
            "put the tables of one data set in one folder and give that, or else rename it"
        )
    return sources


def _describe(dataset: Prepared, args: argparse.Namespace) -> tuple[Form, bool]:
    """The form of the answers and whether they are open: from the flags, or else from the labels."""
    labels = dataset.labels
    form = inference.infer_form(labels, args.prefix, dataset.joined_by or args.separators)
    bare = [form.bare(label) for label in labels]
    form = replace(
        form,
        markers=tuple(args.markers or inference.infer_markers(dataset.instruction, bare)),
        case_sensitive=inference.are_smiles(bare) if args.case_sensitive is None else args.case_sensitive,
    )
    if args.separators is None:
        form = replace(form, loose_separators=inference.infer_loose_separators(form, labels))
    return form, inference.are_open(form, labels) if args.open_answers is None else args.open_answers


def _case_twins(form: Form, labels: list[str]) -> tuple[str, str] | None:
    members = [member for label in dict.fromkeys(labels) for member in form.members(label)]
    return inference.confused(Form(case_sensitive=True), Form(), members)


def _section(name: str, dataset: Prepared, form: Form, is_open: bool) -> list[str]:
    lines = [f"[benchmark.datasets.{name}]"]
    for split, rows in dataset.splits.items():
        lines.append(
            toml_line(split, f"{layout.SPLITS_FOLDER}/{name}/{split}.jsonl", f"{len(rows):,} examples")
        )
    lines += [
        toml_line("instruction", dataset.instruction, "the task, in a sentence or two for the model"),
        toml_line("separators", form.separators, "if an answer is a set: the characters between its members"),
        toml_line("case_sensitive", form.case_sensitive, "whether letter case tells answers apart"),
    ]
    seldom_needed = (
        ("loose_separators", form.loose_separators, "these count as separators too, in scoring"),
        ("prefix", form.prefix, "starts every label; a reply may leave it out"),
        ("markers", form.markers, "a reply may put these around its answer"),
        ("open_answers", is_open, "answers rarely recur, so harnesses get no list of labels"),
    )
    return lines + [toml_line(*key) for key in seldom_needed if key[1]]


def _notes(dataset: Prepared, form: Form, is_open: bool) -> list[str]:
    members = {
        split: {form.key(member) for label in {label for _, label in rows} for member in form.members(label)}
        for split, rows in dataset.splits.items()
    }
    sizes = ", ".join(f"{len(rows):,} {split}" for split, rows in dataset.splits.items())
    kind = "open answers" if is_open else f"{len(members['train']):,} labels"
    sets = f"; an answer is a set, split on {form.separators!r}" if form.separators else ""
    notes = [*dataset.notes, f"{sizes} examples; {kind}{sets}."]
    if not is_open and (unseen := set().union(*members.values()) - members["train"]):
        notes.append(f"Labels that no training example has, and so no harness is told of: {len(unseen):,}.")
    if form.case_sensitive and (twins := _case_twins(form, dataset.labels)):
        pair = " and ".join(repr(one_line(twin, 40)) for twin in twins)
        notes.append(f"{pair} count as different labels; if they are one, set case_sensitive = false.")
    if dataset.respelt:
        rare, usual = (repr(one_line(label, 40)) for label in next(iter(dataset.respelt.items())))
        notes.append(
            f"Labels that differ only by case, width, spacing or a full stop are one, so {rare} became {usual} "
            f"({len(dataset.respelt):,} in all); --case-sensitive keeps them apart."
        )
    return notes + split_notes(dataset.splits)
