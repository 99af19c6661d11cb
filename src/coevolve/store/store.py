"""Write a stored run. Each method is one transaction, so a kill at any moment leaves a whole record."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from coevolve.benchmarks import Outcome, Split, Task
from coevolve.candidates import Files
from coevolve.store.reader import Reader
from coevolve.store.records import SEARCH_PHASES, Candidate, Charge, Leader, Recorded, Rejection
from coevolve.text import clip

TEXT_LIMIT = 4_000_000
"""Characters of one trace or transcript; a longer one keeps its start and end."""


class Store(Reader):
    _WRITES = True

    def __init__(self, path: Path | None, redact: Callable[[str], str] = str) -> None:
        super().__init__(path)
        self._redact = redact

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make several writes one; transactions nest."""
        with self._guarded():
            if self._database.in_transaction:
                yield
                return
            with self._database:
                self._database.execute("BEGIN IMMEDIATE")
                yield

    def sync(self) -> None:
        """Put all commits beyond the reach of a power cut."""
        self._rows("PRAGMA wal_checkpoint(PASSIVE)")

    def set_fact(self, key: str, value: Any) -> None:
        self._write("INSERT OR REPLACE INTO facts VALUES (?, ?)", key, json.dumps(value))

    def set_tasks(self, split: Split, tasks: Iterable[Task]) -> None:
        with self.transaction():
            self._write("DELETE FROM tasks WHERE split = ?", split)
            for task in tasks:
                texts = self._clean(task.input), self._clean(task.expected)
                self._insert("tasks", split, task.id, task.group, *texts)

    def add_candidate(self, candidate: Candidate, files: Files, memo: Any) -> None:
        name, role, iteration, digest, parents, hypothesis = candidate
        row = name, role, iteration, digest, json.dumps(parents), self._clean(hypothesis)
        with self.transaction():
            if role == "baseline":
                self._make_way_for(candidate)
            self._insert("candidates", *row, self._redact(json.dumps(memo)))
            for path, file in files.items():
                blob = hashlib.sha256(file.data).hexdigest()
                self._write("INSERT OR IGNORE INTO blobs VALUES (?, ?)", blob, file.data)
                self._insert("files", name, path, blob, file.executable)

    def forget_candidates(self) -> None:
        """For a run that has no outcome yet, whose baselines may be mended. What it spent stays."""
        with self.transaction():
            for table in ("candidates", "files", "blobs", "rejections", "iterations", "leaders"):
                self._write(f"DELETE FROM {table}")
            self._write("DELETE FROM facts WHERE key != 'seconds'")

    def reject(self, rejection: Rejection) -> None:
        iteration, *texts = rejection
        self._insert("rejections", iteration, *(self._clean(str(text)) for text in texts))

    def end_iteration(self, number: int, failure: str = "") -> None:
        self._insert("iterations", number, self._clean(failure))

    def reopen_iterations(self, first: int) -> None:
        self._write("DELETE FROM iterations WHERE number >= ?", first)

    def charge(self, purpose: str, subject: str, iteration: int, trials: int, expected_cost: float) -> int:
        """Note work that is about to start, and return the number by which to `settle` it."""
        query = "INSERT INTO charges (purpose, subject, iteration, trials, cost) VALUES (?, ?, ?, ?, ?)"
        return self._write(query, purpose, subject, iteration, trials, expected_cost)

    def settle(self, number: int, charge: Charge) -> None:
        texts = {"failure": self._clean(charge.failure), "transcript": self._clean(charge.transcript)}
        columns = ", ".join(f"{field} = ?" for field in Charge._fields)
        values = (charge._asdict() | texts).values()
        self._write(f"UPDATE charges SET settled = 1, {columns} WHERE id = ?", *values, number)

    def record(self, trial: Recorded, outcome: Outcome) -> Recorded:
        """Keep a finished trial with its texts, and return it with its number."""
        trial = trial._replace(crash=self._clean(trial.crash))
        row = (trial._asdict() | {"id": None, "metrics": json.dumps(trial.metrics)}).values()
        texts = [self._clean(text) for text in (outcome.output, outcome.feedback, outcome.trace)]
        with self.transaction():
            number = self._insert("outcomes", *row, False)
            self._insert("traces", number, *texts)
        return trial._replace(id=number)

    def void(self, outcomes: Sequence[Recorded]) -> None:
        with self.transaction():
            for outcome in outcomes:
                self._write("UPDATE outcomes SET void = 1 WHERE id = ?", outcome.id)
                if outcome.phase in SEARCH_PHASES:  # the winner was picked with it
                    self.set_fact("finished", None)

    def add_leader(self, leader: Leader) -> None:
        """Unless nothing has happened since the last."""
        if self._rows("SELECT iteration, trials FROM leaders ORDER BY rowid DESC LIMIT 1") != [leader[:2]]:
            self._insert("leaders", *leader)

    def add_look(self, candidate: str, phase: str) -> None:
        self._insert("looks", datetime.now(UTC).isoformat(timespec="seconds"), candidate, phase)

    def _make_way_for(self, baseline: Candidate) -> None:
        """A guest of the same name is renamed; one with the same files becomes the baseline, with its trials."""
        for guest in self.candidates(guests=True):
            if guest.name == baseline.name and guest.digest != baseline.digest:
                self._rename(guest.name, f"{guest.name}-{guest.digest[:8]}")
        for guest in self.candidates(guests=True):
            if guest.digest == baseline.digest:
                self._write("DELETE FROM candidates WHERE name = ?", guest.name)
                self._write("DELETE FROM files WHERE candidate = ?", guest.name)
                self._rename(guest.name, baseline.name)

    def _rename(self, old: str, new: str) -> None:
        self._write("UPDATE candidates SET name = ? WHERE name = ?", new, old)
        for table in ("files", "outcomes", "looks"):
            self._write(f"UPDATE {table} SET candidate = ? WHERE candidate = ?", new, old)

    def _insert(self, table: str, *row: object) -> int:
        return self._write(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)

    def _write(self, query: str, *values: object) -> int:
        with self._guarded():
            return self._database.execute(query, values).lastrowid or 0

    def _clean(self, text: str) -> str:
        # SQLite refuses the lone surrogates that JSON can carry.
        return clip(self._redact(text), TEXT_LIMIT).encode(errors="backslashreplace").decode()
