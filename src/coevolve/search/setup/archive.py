"""`run --restart`: earlier runs of a folder are set aside, never deleted."""

from pathlib import Path

from coevolve.search.setup.identity import TEST_TASKS
from coevolve.search.setup.project import Project, claim
from coevolve.store import DATABASE, RECORD, Reader


def set_aside(folder: Path) -> Path | None:
    """Move a folder's run out of the way, whole, and say where to. The reply cache and indexes stay."""
    record = folder / RECORD
    if not (record / DATABASE).exists():
        return None
    with claim(record, record):
        numbers = [int(path.name) for path in record.glob("earlier/*") if path.name.isdecimal()]
        archive = record / "earlier" / str(max(numbers, default=0) + 1)
        archive.mkdir(parents=True)
        for name in ("history", "candidates", "proposal", f"{DATABASE}-wal", f"{DATABASE}-shm", DATABASE):
            if (record / name).exists():
                (record / name).rename(archive / name)
    return archive


def earlier_looks(project: Project) -> int:
    """A restart does not make a test split unseen, and a study has seen it too."""
    looks, test_digest = 0, project.store.fact("conditions")[TEST_TASKS]
    for path in (*project.home.glob(f"earlier/*/{DATABASE}"), *project.home.glob(f"studies/*/*/{DATABASE}")):
        with Reader(path) as run:
            if run.fact("conditions", {}).get(TEST_TASKS) == test_digest:
                looks += len(run.looks())
    return looks
