"""Warm workers by key: each set up once, shared by concurrent calls, and dropped when long unused."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any

from coevolve.errors import CoevolveError, InfrastructureError
from coevolve.execution.local.worker import Worker
from coevolve.execution.protocol import Handlers, Program, Returned


@dataclass
class _Entry:
    worker: Worker | None = None
    set_up: Future[Returned] = field(default_factory=Future)
    users: int = 0

    def usable(self) -> bool:
        if not self.set_up.done():
            return True
        failed = self.set_up.exception() or self.set_up.result().crash
        return not failed and self.worker is not None and self.worker.alive()


class Pool:
    def __init__(self, start: Callable[[Program], Worker], capacity: int) -> None:
        self._start, self._capacity = start, capacity
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._retired: list[_Entry] = []
        self._lock = threading.Lock()

    def call(self, program: Program, request: Any, handlers: Handlers, timeout: float) -> Returned:
        entry, first = self._enter(program.key)
        try:
            if first:
                self._set_up(entry, program)
            elif isinstance(error := entry.set_up.exception(), CoevolveError):
                raise type(error)(*error.args)  # a copy, so that its cost is counted once
            elif error:
                raise InfrastructureError(f"a worker's set-up was cut short: {error!r}")
            set_up = entry.set_up.result()
            if set_up.crash:
                return set_up
            assert entry.worker is not None
            returned = entry.worker.call(request, handlers, timeout)
            return replace(returned, output=set_up.output + returned.output) if first else returned
        finally:
            with self._lock:
                entry.users -= 1
            self.trim(self._capacity)

    def trim(self, capacity: int) -> None:
        """Close the least recently used idle workers, down to so many."""
        with self._lock:
            idle = [key for key, entry in self._entries.items() if not entry.users]
            self._retired += map(self._entries.pop, idle[: max(len(self._entries) - capacity, 0)])
            unused = [entry.worker for entry in self._retired if not entry.users]
            self._retired = [entry for entry in self._retired if entry.users]
        for worker in filter(None, unused):
            worker.close()

    def _enter(self, key: str) -> tuple[_Entry, bool]:
        with self._lock:
            if key in self._entries and not self._entries[key].usable():
                self._retired.append(self._entries.pop(key))
            first = key not in self._entries
            if first:
                self._entries[key] = _Entry()
            self._entries.move_to_end(key)
            self._entries[key].users += 1
            return self._entries[key], first

    def _set_up(self, entry: _Entry, program: Program) -> None:
        try:
            entry.worker = self._start(program)
            entry.set_up.set_result(entry.worker.set_up(program))
        except BaseException as error:
            entry.set_up.set_exception(error)
            raise
