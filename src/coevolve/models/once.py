"""Load a model when it is first needed."""

import threading
from collections.abc import Callable
from functools import cache

from coevolve.models.protocol import Model


def once(load: Callable[[], Model]) -> Callable[[], Model]:
    """Gives the model to any thread, and loads it only once. A load that failed is tried again."""
    lock, loaded = threading.Lock(), cache(load)

    def model() -> Model:
        with lock:
            return loaded()

    return model
