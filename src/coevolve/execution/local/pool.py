"""Warm workers by key: each set up once, shared by concurrent calls, and dropped when long unused."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from coevolve.execution.local.worker import Worker
from coevolve.execution.protocol import Handlers, Program, Returned


class Pool:
    def __init__(self, start: Callable[[Program], Worker], capacity: int) -> None:
        self._start, self._capacity, self._lock = start, capacity, threading.Lock()
        self._workers: dict[str, Worker] = {}
        """The least recently used first."""
        self._users = Counter[Worker]()
        """Of every open worker, also of one that has been replaced."""

    def call(self, program: Program, request: Any, handlers: Handlers, timeout: float) -> Returned:
        with self._lock:
            known = self._workers.pop(program.key, None)
            worker = self._workers[program.key] = known if known and known.usable() else self._start(program)
            self._users[worker] += 1
        try:
            set_up = worker.await_set_up() if worker is known else worker.set_up(program)
            if set_up.crash:
                return set_up
            returned = worker.call(request, handlers, timeout)
            return returned if worker is known else replace(returned, output=set_up.output + returned.output)
        finally:
            with self._lock:
                self._users[worker] -= 1
            self.trim(self._capacity)

    def trim(self, capacity: int) -> None:
        """Close the least recently used idle workers, down to so many."""
        with self._lock:
            idle = [key for key, worker in self._workers.items() if not self._users[worker]]
            for key in idle[: max(len(self._workers) - capacity, 0)]:
                del self._workers[key]
            unused = [
                worker for worker in self._users.keys() - self._workers.values() if not self._users[worker]
            ]
            for worker in unused:
                del self._users[worker]
        for worker in unused:
            worker.close()
