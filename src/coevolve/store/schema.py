"""The format of a stored run, and how one is opened."""

import os
import sqlite3
from pathlib import Path

from coevolve.errors import InputError

FORMAT = 1
"""Kept in `user_version`. A change to a released format needs a new number and a tested migration."""

TABLES = """
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE tasks (
    split TEXT NOT NULL, id TEXT NOT NULL, "group" TEXT NOT NULL, input TEXT NOT NULL, expected TEXT NOT NULL,
    PRIMARY KEY (split, id)
);

CREATE TABLE candidates (
    name TEXT PRIMARY KEY, role TEXT NOT NULL, iteration INTEGER NOT NULL, digest TEXT NOT NULL,
    parents TEXT NOT NULL, hypothesis TEXT NOT NULL, memo TEXT NOT NULL
);
CREATE TABLE files (
    candidate TEXT NOT NULL, path TEXT NOT NULL, blob TEXT NOT NULL, executable INTEGER NOT NULL,
    PRIMARY KEY (candidate, path)
);
CREATE TABLE blobs (hash TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE rejections (
    iteration INTEGER NOT NULL, name TEXT NOT NULL, hypothesis TEXT NOT NULL, reason TEXT NOT NULL
);
CREATE TABLE iterations (number INTEGER PRIMARY KEY, failure TEXT NOT NULL);

-- All that was ever spent. A row is written with the expected cost before the work starts and is corrected
-- afterwards, so work that a kill cut short still counts toward the caps. Rows are never deleted.
CREATE TABLE charges (
    id INTEGER PRIMARY KEY, purpose TEXT NOT NULL, subject TEXT NOT NULL, iteration INTEGER NOT NULL,
    trials INTEGER NOT NULL, cost REAL NOT NULL, settled INTEGER NOT NULL DEFAULT 0,
    seconds REAL NOT NULL DEFAULT 0, calls INTEGER NOT NULL DEFAULT 0,
    input_tokens INTEGER NOT NULL DEFAULT 0, output_tokens INTEGER NOT NULL DEFAULT 0,
    failure TEXT NOT NULL DEFAULT '', transcript TEXT NOT NULL DEFAULT ''
);

-- Finished trials in order of arrival. A void one was blamed on the set-up, or was run again.
CREATE TABLE outcomes (
    id INTEGER PRIMARY KEY, phase TEXT NOT NULL, candidate TEXT NOT NULL, split TEXT NOT NULL,
    task TEXT NOT NULL, repeat INTEGER NOT NULL, score REAL NOT NULL CHECK (score BETWEEN 0 AND 1),
    crash TEXT NOT NULL, cost REAL NOT NULL, seconds REAL NOT NULL, metrics TEXT NOT NULL,
    iteration INTEGER NOT NULL, at REAL NOT NULL, void INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE traces (
    outcome INTEGER PRIMARY KEY, output TEXT NOT NULL, feedback TEXT NOT NULL, trace TEXT NOT NULL
);

CREATE TABLE leaders (
    iteration INTEGER NOT NULL, trials INTEGER NOT NULL, cost REAL NOT NULL, at REAL NOT NULL,
    candidate TEXT NOT NULL, mean REAL NOT NULL, low REAL NOT NULL, high REAL NOT NULL
);
CREATE TABLE looks (time TEXT NOT NULL, candidate TEXT NOT NULL, phase TEXT NOT NULL);
"""


def connect(path: Path | None, writing: bool) -> sqlite3.Connection:
    """Open a run's database; None is one in memory. Only a writer creates one, so a reader cannot race it."""
    address = "file::memory:" if path is None else path.absolute().as_uri()
    if path and not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists():
        address += "?immutable=1"  # otherwise even a reader must create files beside it
    database = sqlite3.connect(address, uri=True, timeout=60, isolation_level=None, check_same_thread=False)
    try:
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise InputError(
                f"{path} has format {version}, but this coevolve reads up to format {FORMAT}; upgrade coevolve"
            )
        if version == 0 and not writing:
            database.close()
            return connect(None, writing=True)
        if version == 0:
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(f"BEGIN; {TABLES} PRAGMA user_version = {FORMAT}; COMMIT;")
        # Survives any kill. A power cut can lose the commits since the last `Store.sync`, never the file.
        database.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        database.close()
        raise
    return database
