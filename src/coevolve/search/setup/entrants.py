"""Turn a folder or a shipped harness's name into the files of a candidate."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from coevolve.candidates import Files, digest, snapshot
from coevolve.errors import CandidateError, InputError
from coevolve.execution.arguments import scripts
from coevolve.execution.project import hidden_paths
from coevolve.execution.reports import reports
from coevolve.harnesses import shipped
from coevolve.proposers.command import CommandSettings
from coevolve.search.setup.project import Project
from coevolve.store import Candidate, Reader, Role


class Entrant(NamedTuple):
    """A candidate that is not in the store yet."""

    candidate: Candidate
    files: Files
    identity: str = ""
    """What must stay the same for a resume. A shipped harness may change with coevolve: its copy is stored."""


def baselines(project: Project) -> list[Entrant]:
    found: list[Entrant] = []
    for source in project.config.search.baselines:
        entrant = from_source(project, source, "baseline", [other.candidate.name for other in found])
        for other in found:
            if other.candidate.digest == entrant.candidate.digest:
                raise InputError(
                    f"the baselines {other.candidate.name} and {source} are identical; one is enough"
                )
        holds_the_project = project.config.folder.is_relative_to(_place(project.config.folder, source))
        found.append(_as_it_began(project.store, entrant) if holds_the_project else entrant)
    return found


def _as_it_began(run: Reader, baseline: Entrant) -> Entrant:
    """Reports, exports and notes gather beside coevolve.toml. Files that were only added are not a change."""
    frozen = run.files(baseline.candidate.name)
    begun = run.has_outcomes() and baseline.candidate.name in run.baselines()
    if begun and frozen.items() <= baseline.files.items():
        return Entrant(baseline.candidate._replace(digest=digest(frozen)), frozen, digest(frozen))
    return baseline


def _place(base: Path, source: str) -> Path:
    return (base / Path(source).expanduser()).resolve()


def from_source(
    project: Project, source: str, role: Role, taken: Iterable[str] = (), typed: bool = False
) -> Entrant:
    """`source` is a folder, or else a shipped harness. One that was `typed` may be in the current folder."""
    ready = {harness.name: harness.folder for harness in shipped(project.config.benchmark.kind)}
    path = _place(
        Path.cwd() if typed and Path(source).expanduser().is_dir() else project.config.folder, source
    )
    is_shipped = not path.is_dir() and source in ready
    if not path.is_dir() and not is_shipped:
        choices = f", nor is it one of {', '.join(ready)}" if ready else ""
        raise InputError(f"the harness {source} is not a folder{choices}")
    try:
        files = take_in(project, ready[source] if is_shipped else path)
    except CandidateError as error:
        raise InputError(f"the harness {source}: {error}") from None
    # The project's own folder may be moved or renamed, so its name is not used.
    name = "baseline" if path == project.config.folder else re.sub(r"[^\w.-]+", "-", path.name).strip(".-")
    candidate = Candidate(unique(name[:70] or "harness", taken), role, 0, digest(files))
    return Entrant(candidate, files, source if is_shipped else candidate.digest)


def take_in(project: Project, folder: Path) -> Files:
    """A folder's files, less what belongs to the search and not to a harness. Raises CandidateError."""
    files = snapshot(folder, _left_out(project))
    for path, file in files.items():
        if project.secrets.held_by(file.data):
            raise CandidateError(f"{path} holds the value of a key; read it from the environment instead")
    return files


def _left_out(project: Project) -> list[Path]:
    """Of these, a snapshot drops only what lies strictly inside its folder."""
    benchmark, config = project.benchmark, project.config
    # Also as they are written, since an entry may be a link.
    entries = (*config.sandbox.hidden, *config.sandbox.writable)
    paths = [config.folder / Path(entry).expanduser() for entry in entries]
    paths += [*hidden_paths(config.folder, config.sandbox), *benchmark.sealed(), *benchmark.fixtures()]
    paths += reports(project.record)
    if isinstance(settings := config.proposer.settings, CommandSettings):
        # What the evaluator imports stays, as in ["an-editor", "agent.py"].
        paths += set(scripts(settings.command, config.folder)).difference(benchmark.read_only())
    return paths


def unique(name: str, taken: Iterable[str]) -> str:
    """Letter case does not tell names apart, since on some disks it does not tell folders apart."""
    used, free, number = {other.casefold() for other in taken}, name, 1
    while free.casefold() in used:
        number += 1
        free = f"{name}-{number}"
    return free
