"""`coevolve init classification`: split the user's tables, copy them in, and describe their answers."""

import argparse
import re
from pathlib import Path

from coevolve.benchmarks.answering import layout
from coevolve.benchmarks.classification.preparing import Prepared
from coevolve.benchmarks.protocol import Split
from coevolve.benchmarks.scaffolding import Scaffold, toml_line
from coevolve.errors import InputError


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
    datasets = {name: Prepared(source, args) for name, source in _sources(args.data).items()}
    sealed = [
        file for dataset in datasets.values() for file in layout.files_to_seal(dataset.files, dataset.splits)
    ]
    lines = ["[benchmark]", 'kind = "classification"', *layout.sealed_line(sealed, folder)]
    with layout.staged(folder / layout.SPLITS_FOLDER) as out:
        for name, dataset in datasets.items():
            lines += ["", f"[benchmark.datasets.{name}]"]
            lines += layout.write_splits(out, f"{name}/", dataset.splits, ("input", "label"), "examples")
            lines += _keys(dataset)
    notes = [f"{name}: {note}" for name, dataset in datasets.items() for note in dataset.notes()]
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


def _keys(dataset: Prepared) -> list[str]:
    form = dataset.form
    lines = [
        toml_line("instruction", dataset.instruction, "the task, in a sentence or two for the model"),
        toml_line("separators", form.separators, "if an answer is a set: the characters between its members"),
        toml_line("case_sensitive", form.case_sensitive, "whether letter case tells answers apart"),
    ]
    seldom_needed = (
        ("loose_separators", form.loose_separators, "these count as separators too, in scoring"),
        ("prefix", form.prefix, "starts every label; a reply may leave it out"),
        ("markers", form.markers, "a reply may put these around its answer"),
        ("open_answers", dataset.is_open, "answers rarely recur, so harnesses get no list of labels"),
    )
    return lines + [toml_line(*key) for key in seldom_needed if key[1]]
