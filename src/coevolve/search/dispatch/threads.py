"""Worker threads that a Ctrl-C need not wait for."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
GRACE = 5
"""Seconds for which closing waits for calls that cannot be killed, such as one to a hosted model."""


class Threads:
    """Not a ThreadPoolExecutor, which at exit would wait such a call out.

    A thread lives until `close`, since a sandbox may be set to die with the thread that started it.
    """

    def __init__(self, most: int) -> None:
        self._most, self._threads = most, list[threading.Thread]()
        self._work: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._ended: SimpleQueue[Future[Any]] = SimpleQueue()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        self._work.put((work, future := Future[T]()))
        if len(self._threads) < self._most:
            self._threads.append(threading.Thread(target=self._serve, daemon=True))
            self._threads[-1].start()
        return future

    def ended(self, patience: float) -> list[Future[Any]]:
        """Those that have ended since the last call, in order. It waits so many seconds for the first."""
        try:
            return [
                self._ended.get(timeout=patience),
                *(self._ended.get() for _ in range(self._ended.qsize())),
            ]
        except Empty:
            return []

    def close(self) -> None:
        for _ in self._threads:
            self._work.put(None)
        deadline = time.monotonic() + GRACE
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _serve(self) -> None:
        for work, future in iter(self._work.get, None):
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)
            self._ended.put(future)
