"""Take in a folder that may be a user's repository, or the work of an untrusted proposer."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from coevolve.candidates import ignore
from coevolve.candidates.files import PROPOSAL_FILE, File, Files, read_file
from coevolve.errors import CandidateError
from coevolve.text import one_line, printable

MAX_FILES = 10_000
MAX_BYTES = 100_000_000
MAX_PATH = 500
_CURE = "remove what the harness does not need, or list it in .gitignore"


def snapshot(folder: Path, exclude: Iterable[Path] = ()) -> Files:
    """The files of `folder`, less `exclude` and all that `ignore` leaves out.

    A link to something else in the snapshot becomes a copy of it. Nothing is read through a link.
    """
    if folder.is_symlink() or not folder.is_dir():
        raise CandidateError(f"{one_line(folder.name)} is {'a link' if folder.is_symlink() else 'no folder'}")
    root = folder.resolve()
    # A path to exclude may itself be a link: leave out both the link and its target.
    excluded = {form for path in exclude for form in (path.resolve(), path.parent.resolve() / path.name)}
    excluded.add(root / PROPOSAL_FILE)
    files: Files = {}
    size = 0
    try:
        for name, file in _contents(root, excluded):
            files[name] = file
            size += len(file.data)
            if len(files) > MAX_FILES:
                raise CandidateError(f"it has more than {MAX_FILES:,} files; {_CURE}")
            if size > MAX_BYTES:
                raise CandidateError(f"it is too large: over {MAX_BYTES // 10**6} MB with {name}; {_CURE}")
    except OSError as error:
        raise CandidateError(f"cannot read {one_line(str(error.filename))}: {error.strerror}") from None
    if not files:
        raise CandidateError("it is empty: it has no files, or only ignored ones")
    return dict(sorted(files.items()))


def _contents(root: Path, excluded: set[Path]) -> Iterator[tuple[str, File]]:
    plain: Files = {}
    links = []
    for path in _walk(root, ignore.rules_above(root), excluded, 0):
        name = path.relative_to(root).as_posix()
        if printable(name) != name or "\n" in name or "\t" in name:
            raise CandidateError(f"the file name {one_line(ascii(name))} is unsafe")
        if path.is_symlink():
            links.append(name)
        elif not ignore.holds_private_key((file := read_file(path, MAX_BYTES)).data):
            plain[name] = file
            yield name, file
    for link in links:
        target = Path(os.path.realpath(root / link))
        if not target.is_relative_to(root):
            raise CandidateError(f"{link} is a link that leads out of the folder; {_CURE}")
        inside = target.relative_to(root).as_posix()
        if inside in plain:
            yield link, plain[inside]
        elif target.is_dir():
            below = (name for name in plain if name.startswith(f"{inside}/"))
            yield from ((link + name.removeprefix(inside), plain[name]) for name in below)


def _walk(folder: Path, rules: list[ignore.Rules], excluded: set[Path], length: int) -> Iterator[Path]:
    rules = rules + ignore.rules_in(folder)
    for path in sorted(folder.iterdir()):
        # Links count as folders here, so that `data/` in .gitignore also covers a link called data.
        is_folder = path.is_dir()
        if path in excluded or ignore.never_taken(path, is_folder) or ignore.ignored(path, is_folder, rules):
            continue
        if length + len(path.name) > MAX_PATH:
            raise CandidateError(f"a path in it is longer than {MAX_PATH} characters")
        if is_folder and not path.is_symlink():
            yield from _walk(path, rules, excluded, length + len(path.name) + 1)
        else:
            yield path
