"""`coevolve export`: a candidate as a folder that works on its own, or as a patch for the user's repository."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from coevolve.benchmarks import Harness
from coevolve.candidates import diff, write
from coevolve.errors import InputError
from coevolve.search.setup import identity
from coevolve.search.setup.config import Config, load_config
from coevolve.search.setup.project import Project
from coevolve.search.summary.result import summarize
from coevolve.store import Candidate, Reader


def export(folder: str | Path, out: str | Path, candidate: str | None = None) -> str:
    """Write the winner, or any other candidate, to a new or empty folder. Returns its name."""
    target = Path(out).expanduser().absolute()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{out} already exists and is not an empty folder; nothing was overwritten")
    with Reader.of(folder) as run, Project(load_config(folder), writing=False) as project:
        chosen = _chosen(run, candidate)
        # The export carries the training examples, which must be those that it was scored with.
        if project.benchmark.uses_model:
            identity.check(project, now=project.benchmark.fingerprint())
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export-") as scratch:
            write(run.files(chosen.name), draft := Path(scratch) / "harness")
            project.benchmark.export(Harness(chosen.name, draft, chosen.digest, run.memo(chosen.name)), draft)
            shutil.copytree(draft, target, dirs_exist_ok=True)
    return chosen.name


class Patch(NamedTuple):
    candidate: str
    text: str
    written: list[str]
    deleted: list[str]
    """Files of the baseline that the candidate was scored without."""


def patch(folder: str | Path, candidate: str | None = None) -> Patch:
    """A candidate's diff against the baseline that it descends from, for `git apply`."""
    with Reader.of(folder) as run:
        chosen = ancestor = _chosen(run, candidate)
        while ancestor.parents:
            ancestor = run.candidate(ancestor.parents[0])
        if not (baselines := run.baselines()):
            raise InputError("no search has run here, so there is no baseline to make a patch against")
        position = baselines.index(ancestor.name) if ancestor.name in baselines else 0
        prefix = _prefix(load_config(folder), run.fact("about")["search"]["baselines"][position])
        old, new = run.files(baselines[position]), run.files(chosen.name)
    # No score depends on a .gitignore, and without it the user's next commit could take in their keys.
    new = {path: file for path, file in old.items() if Path(path).name == ".gitignore"} | dict(new)
    written = [prefix + path for path in sorted(new) if new[path] != old.get(path)]
    deleted = [prefix + path for path in sorted(old) if path not in new]
    return Patch(chosen.name, diff(old, new, prefix=prefix), written, deleted)


def _chosen(run: Reader, name: str | None) -> Candidate:
    return run.find(summarize(run).best.candidate if name is None else name)


def _prefix(config: Config, baseline: str) -> str:
    """Where the baseline lies within its git repository, since `git apply` reads paths from the top."""
    source = (config.folder / Path(baseline).expanduser()).resolve()
    top = next((place for place in (source, *source.parents) if (place / ".git").exists()), source)
    return "" if top == source or not source.is_dir() else f"{source.relative_to(top).as_posix()}/"
