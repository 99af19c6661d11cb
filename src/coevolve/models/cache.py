"""Replies kept in SQLite by model and request, so that no answer is paid for twice."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from coevolve.errors import CoevolveError
from coevolve.models.once import once
from coevolve.models.protocol import Model, Reply, Request
from coevolve.models.settings import ModelSettings


class CachedModel:
    def __init__(
        self, load: Callable[[], Model], settings: ModelSettings, identity: dict[str, Any], path: Path
    ) -> None:
        self._model, self._settings, self._path = once(load), settings, path
        # These two are defaults for a request, and reach the key as part of it.
        self._identity = {k: v for k, v in identity.items() if k not in ("max_tokens", "temperature")}
        self._in_flight: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    @property
    def window(self) -> int | None:
        return self._model().window

    def fits(self, request: Request) -> bool:
        return self._find(self._key(request)) is not None or self._model().fits(request)

    def complete(self, request: Request) -> Reply:
        # A harness that samples five times to take a vote must get five samples.
        if request.fresh or self._settings.filled(request).temperature:
            return self._model().complete(request)
        key = self._key(request)
        with self._lock:
            turn = self._in_flight.setdefault(key, threading.Lock())
        with turn:
            if found := self._find(key):
                return found
            reply = self._model().complete(request)
            # A host's empty reply or refusal may be a passing fault; a local model would only repeat it.
            if self._settings.kind == "local" or reply.finish not in ("empty", "refused"):
                self._keep(key, reply)
            return reply

    def _key(self, request: Request) -> str:
        asked = vars(replace(self._settings.filled(request), fresh=False))
        return hashlib.sha256(json.dumps([self._identity, asked], sort_keys=True).encode()).hexdigest()

    def _find(self, key: str) -> Reply | None:
        with self._database() as database:
            row = database.execute("SELECT reply FROM replies WHERE key = ?", (key,)).fetchone()
        return replace(Reply(**json.loads(row[0])), cached=True) if row else None

    def _keep(self, key: str, reply: Reply) -> None:
        with self._database(cost=reply.cost) as database:
            database.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", (key, json.dumps(vars(reply))))

    @contextmanager
    def _database(self, cost: float = 0.0) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or _connect(self._path)
                yield self._connection
            except (sqlite3.Error, OSError) as cause:
                error = CoevolveError(f"cannot use the reply cache {self._path} (safe to delete): {cause}")
                error.cost = cost
                raise error from cause


def _connect(path: Path) -> sqlite3.Connection:
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
    # SQLite does not wait its turn to switch to WAL, so processes that start together take turns here.
    with FileLock(f"{path}.lock"):
        connection.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL);
        """)
    return connection
