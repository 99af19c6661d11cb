"""Worker threads that a Ctrl-C need not wait for."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")
GRACE = 5
"""Seconds for which closing waits for calls that cannot be killed, such as one to a hosted model."""


class Threads:
    """Not a ThreadPoolExecutor, which at exit would wait such a call out.

    A thread lives until `close`, since a sandbox may be set to die with the thread that started it.
    """

    def __init__(self, most: int) -> None:
        self._most, self._threads = most, list[threading.Thread]()
        self._work: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def submit(self, work: Callable[[], T], when_done: Callable[[Future[T]], None]) -> Future[T]:
        future: Future[T] = Future()

        def perform() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)
            when_done(future)

        self._work.put(perform)
        if len(self._threads) < self._most:
            self._threads.append(threading.Thread(target=self._serve, daemon=True))
            self._threads[-1].start()
        return future

    def close(self) -> None:
        for _ in self._threads:
            self._work.put(None)
        deadline = time.monotonic() + GRACE
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _serve(self) -> None:
        while perform := self._work.get():
            perform()
