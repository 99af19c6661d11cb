"""Read a stored run. Every view of a search is derived from this, while it runs or afterwards."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from coevolve.benchmarks import Split, Task
from coevolve.candidates import File, Files
from coevolve.errors import CoevolveError, InputError
from coevolve.settings import hint
from coevolve.store.records import (
    OUTSIDE_THE_SEARCH,
    SEARCH_PHASES,
    Candidate,
    Charge,
    Leader,
    Look,
    Ranked,
    Recorded,
    Rejection,
    Spending,
    Trace,
)
from coevolve.store.schema import connect
from coevolve.text import printable

RECORD = ".coevolve"
DATABASE = "run.db"


class Reader:
    """Safe to share between threads."""

    _WRITES = False

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._guarded():
            self._database = connect(path, self._WRITES)

    @classmethod
    def of(cls, folder: str | Path) -> Self:
        """The stored run of a project folder."""
        path = Path(folder).expanduser() / RECORD / DATABASE
        if not path.is_file():
            raise InputError(f"{folder} holds no search yet; start one with: coevolve run {folder}")
        return cls(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """See one moment of a run that another process is writing."""
        self._rows("BEGIN")
        try:
            yield
        finally:
            self._rows("ROLLBACK")

    def fact(self, key: str, default: Any = None) -> Any:
        rows = self._rows("SELECT value FROM facts WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else default

    def tasks(self, split: Split = "val") -> list[Task]:
        query = 'SELECT id, split, "group", input, expected FROM tasks WHERE split = ? ORDER BY rowid'
        return [Task(*row) for row in self._rows(query, split)]

    def candidates(self, guests: bool = False) -> list[Candidate]:
        """In order of arrival."""
        return self._candidates("" if guests else "WHERE role != 'guest'")

    def baselines(self) -> list[str]:
        return [candidate.name for candidate in self._candidates("WHERE role = 'baseline'")]

    def candidate(self, name: str) -> Candidate:
        if not (found := self._candidates("WHERE name = ?", printable(name))):
            known = [candidate.name for candidate in self.candidates(guests=True)]
            raise InputError(f"there is no candidate {name!r}{hint(name, known)}")
        return found[0]

    def find(self, start: str) -> Candidate:
        """By its name, or by a start that no other name has. A rejected one's name is never a start."""
        fitting = [c.name for c in self.candidates(guests=True) if c.name.startswith(start)]
        reasons = [rejection.reason for rejection in self.rejections() if rejection.name == start]
        if reasons and start not in fitting:
            raise InputError(f"{start} was rejected: {reasons[-1]}")
        return self.candidate(fitting[0] if len(fitting) == 1 else start)

    def files(self, candidate: str) -> Files:
        query = "SELECT path, data, executable FROM files JOIN blobs ON blob = hash WHERE candidate = ?"
        return {path: File(data, bool(executable)) for path, data, executable in self._rows(query, candidate)}

    def memo(self, candidate: str) -> Any:
        return json.loads(self._rows("SELECT memo FROM candidates WHERE name = ?", candidate)[0][0])

    def rejections(self) -> list[Rejection]:
        return [Rejection(*row) for row in self._rows("SELECT * FROM rejections ORDER BY rowid")]

    def iterations(self) -> list[str]:
        """For each finished iteration, why its proposer failed, or nothing."""
        return [failure for (failure,) in self._rows("SELECT failure FROM iterations ORDER BY number")]

    def outcomes(self, phases: Sequence[str], split: Split = "val", after: int = 0) -> list[Recorded]:
        """In order of arrival, from the one after this number."""
        columns, marks = ", ".join(Recorded._fields), ", ".join("?" * len(phases))
        wanted = f"NOT void AND id > ? AND split = ? AND phase IN ({marks})"
        rows = self._rows(f"SELECT {columns} FROM outcomes WHERE {wanted} ORDER BY id", after, split, *phases)
        # One call of the parser for all rows halves the time of a resume.
        metrics = json.loads(f"[{','.join(row[10] for row in rows)}]")
        return [Recorded._make((*row[:10], own, *row[11:])) for row, own in zip(rows, metrics, strict=True)]

    def visible(self, after: int = 0) -> list[Recorded]:
        """All that selection and proposers may see: the search's own trials, and any of the baselines'."""
        baselines = set(self.baselines())
        return [o for o in self.scored("val", after) if o.phase in SEARCH_PHASES or o.candidate in baselines]

    def scored(self, split: Split, after: int = 0) -> list[Recorded]:
        """Every outcome that counts toward a candidate's score on the whole split, whatever it was run for."""
        return self.outcomes((*SEARCH_PHASES, "test", OUTSIDE_THE_SEARCH), split, after)

    def has_outcomes(self, *splits: Split) -> bool:
        """On any of the splits; without one, on any that is scored."""
        query = "SELECT 1 FROM outcomes WHERE NOT void AND split = ? LIMIT 1"
        return any(self._rows(query, split) for split in splits or ("val", "test"))

    def counts(self) -> dict[str, int]:
        """Finished trials by phase."""
        return dict(self._rows("SELECT phase, count(*) FROM outcomes WHERE NOT void GROUP BY phase"))

    def faults(self) -> int:
        """Attempts at a trial that gave no outcome through no fault of the candidate's."""
        return int(self._rows("SELECT count(*) FROM charges WHERE trials AND failure != ''")[0][0])

    def commonest_crash(self) -> str:
        """Of the search and its test; nothing where no trial crashed."""
        query = """SELECT crash FROM outcomes WHERE NOT void AND crash != '' AND phase IN (?, ?, 'test')
            GROUP BY crash ORDER BY count(*) DESC LIMIT 1"""
        return "".join(crash for (crash,) in self._rows(query, *SEARCH_PHASES))

    def all_alike(self, with_test: bool) -> int:
        """How many trials repeat another candidate's score on their task; 0 once any two scores there differ."""
        query = """SELECT count(DISTINCT candidate) - 1, max(score) > min(score) FROM outcomes
            WHERE NOT void AND (phase IN (?, ?) OR phase = 'test' AND ?) GROUP BY split, task"""
        rows = self._rows(query, *SEARCH_PHASES, with_test)
        return 0 if any(differ for _, differ in rows) else sum(repeated for repeated, _ in rows)

    def trace(self, outcome: int) -> Trace:
        return Trace(*self._rows("SELECT output, feedback, trace FROM traces WHERE outcome = ?", outcome)[0])

    def spending(self) -> dict[str, Spending]:
        """By purpose, with the work that faults and kills wasted."""
        sums = ", ".join(f"sum({field})" for field in Spending._fields)
        rows = self._rows(f"SELECT purpose, {sums} FROM charges GROUP BY purpose")
        return {purpose: Spending(*totals) for purpose, *totals in rows}

    def mean_charge(self, purpose: str, subject: str | None = None) -> Charge | None:
        """The dollars and seconds of one piece of work that did not fail; None before the first."""
        query = """SELECT avg(cost), avg(seconds) FROM charges
            WHERE settled AND purpose = ? AND subject = coalesce(?, subject) AND failure = '' """
        cost, seconds = self._rows(query, purpose, subject)[0]
        return None if cost is None else Charge(cost, seconds)

    def leaderboard(self) -> list[Ranked]:
        """As the search last saw it: the leader first, and those that break a limit last."""
        return [Ranked(**{**row, "fresh": tuple(row["fresh"])}) for row in self.fact("leaderboard", [])]

    def leaders(self) -> list[Leader]:
        return [Leader(*row) for row in self._rows("SELECT * FROM leaders ORDER BY rowid")]

    def looks(self) -> list[Look]:
        return [Look(*row) for row in self._rows("SELECT * FROM looks ORDER BY rowid")]

    def _candidates(self, where: str, *values: object) -> list[Candidate]:
        query = f"SELECT {', '.join(Candidate._fields)} FROM candidates {where} ORDER BY rowid"
        return [
            Candidate(name, role, iteration, digest, tuple(json.loads(parents)), hypothesis)
            for name, role, iteration, digest, parents, hypothesis in self._rows(query, *values)
        ]

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._database.execute(query, values).fetchall()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise CoevolveError(f"{self.path}: {error}; what was recorded before is kept") from error
