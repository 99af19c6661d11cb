"""A short time limit that begins only once a job is where the test wants it, however busy the machine is."""

import time
from contextlib import contextmanager

import pytest

from coevolve.execution.local import job, worker


class Clock:
    """Stands in for the module `time` where the executor keeps its limits."""

    def __init__(self):
        self.now, self._started = time.monotonic(), None

    def start(self):
        self._started = self._started or time.monotonic()

    def monotonic(self):
        return self.now + (time.monotonic() - self._started if self._started else 0)


@contextmanager
def stopped_clock(until=None):
    """It starts when a job has printed `until`, or when the test starts it."""
    clock, read = Clock(), job.Job._read

    def listen(running, descriptor):
        read(running, descriptor)
        if until and until in running.output.text():
            clock.start()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(job.Job, "_read", listen)
        for module in (job, worker):
            patch.setattr(module, "time", clock)
        yield clock
