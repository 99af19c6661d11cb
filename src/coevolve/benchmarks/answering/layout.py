"""Find the tables that `--data` points at, and write the copies that a search folder keeps."""

import argparse
import json
import re
import tempfile
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from coevolve.benchmarks.answering.splitting import Pair
from coevolve.benchmarks.protocol import Split
from coevolve.benchmarks.scaffolding import toml_line
from coevolve.errors import InputError
from coevolve.tables import SUFFIXES
from coevolve.text import one_line

SPLITS_FOLDER = "splits"
_SPLIT_OF_WORD: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "eval", "evaluation"), "val"),
    **dict.fromkeys(("test", "testing", "holdout", "heldout"), "test"),
}


def data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of --data, if a workbook has several")
    parser.add_argument("--val-size", type=int, metavar="N", help="rows to split off for validation")
    parser.add_argument("--test-size", type=int, metavar="N", help="rows to split off for the sealed test")
    parser.add_argument("--split-seed", type=int, default=0, metavar="N", help="seed of the split")


def split_named(name: str) -> Split | None:
    """The one split that the words of a file's or folder's name speak of."""
    named = {_SPLIT_OF_WORD.get(word) for word in re.split(r"[\W_]+", name.lower())} - {None}
    return named.pop() if len(named) == 1 else None


def find_splits(path: Path, besides: Path | None = None) -> dict[Split, Path]:
    """The tables at `path` by split. A lone table is `train`, from which the others will be taken.

    `besides` is a table that has another use, and may lie in the same folder.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir():
        return {"train": path}
    tables = [file for file in visible(path) if _is_table(file)]
    if besides and len(tables) > 1:
        tables = [file for file in tables if file.resolve() != besides.resolve() or split_named(file.stem)]
    if len(tables) == 1:
        return {"train": tables[0]}
    found: dict[Split, Path] = {}
    for file in tables:
        if split := split_named(file.stem):
            if split in found:
                raise InputError(f"{found[split]} and {file} could both be the {split} split; keep one")
            found[split] = file
    if tables and not found:
        raise InputError(f"{path} has several tables, none called train, val or test; give the ones to use")
    if unused := [file.name for file in tables if file not in found.values()]:
        raise InputError(
            f"{path}: cannot tell which split is in {one_line(', '.join(unused))}; "
            "keep only one table each for train, val and test in this folder"
        )
    if found and not {"train", "val"} & set(found):
        raise InputError(f"{path} has no table called train or val")
    return found


def _is_table(file: Path) -> bool:
    """A .txt file is more often a note, unless it is named for a split."""
    suffix = file.suffix.lower()
    return file.is_file() and (suffix in SUFFIXES or (suffix == ".txt" and bool(split_named(file.stem))))


def visible(folder: Path) -> list[Path]:
    """Without hidden files, or the lock files of office programs."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__")))


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `target` once all is written."""
    if target.exists():
        raise InputError(f"{target} exists already; move it or choose another folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as staging:
        (draft := Path(staging, target.name)).mkdir()
        yield draft
        draft.rename(target)


def write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    path.parent.mkdir(exist_ok=True)
    # A lone surrogate is written as the JSON escape that it was read from.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write_splits(
    out: Path, place: str, splits: Mapping[Split, list[Pair]], keys: tuple[str, str], noun: str
) -> list[str]:
    """Write each split under `place`, and give the lines of coevolve.toml that name them."""
    lines = []
    for split, rows in splits.items():
        write_rows(out / f"{place}{split}.jsonl", (dict(zip(keys, row, strict=True)) for row in rows))
        lines.append(toml_line(split, f"{SPLITS_FOLDER}/{place}{split}.jsonl", f"{len(rows):,} {noun}"))
    return lines


def files_to_seal(files: Mapping[Split, Path], splits: Container[Split]) -> list[Path]:
    """The user's own files that hold validation or test rows."""
    held_out: tuple[Split, ...] = ("val", "test")
    return [files.get(split) or files["train"] for split in held_out if split in splits]


def sealed_line(files: Iterable[Path], folder: Path) -> list[str]:
    """Files inside the folder are named from it and others in full, so both are found when it moves."""
    root = folder.resolve()
    paths = dict.fromkeys(file.resolve() for file in files)
    names = [(path.relative_to(root) if path.is_relative_to(root) else path).as_posix() for path in paths]
    return [toml_line("sealed", names, "the originals, hidden from harnesses and proposers")] if names else []
