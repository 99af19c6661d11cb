"""A node of a cluster, as the coordinator sees it. Import it once connected."""

import threading
import time
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from coevolve import __version__
from coevolve.errors import CoevolveError, InfrastructureError, InputError
from coevolve.execution.ray.agent import Agent
from coevolve.execution.ray.parcels import Parcel
from coevolve.execution.settings import SandboxSettings
from coevolve.text import one_line


class Node:
    def __init__(self, listing: dict[str, Any], sandbox: SandboxSettings, workers: int) -> None:
        self.name, self.cpus = listing["NodeManagerAddress"], listing["Resources"]["CPU"]
        self.busy, self.lost_at = 0, 0.0
        self._sent: set[str] = set()
        self._lock, self._greeted = threading.Lock(), False
        actor = ray.remote(Agent).options(
            num_cpus=0,  # trials mostly wait, and [search] workers says how many may run
            max_concurrency=workers + 8,
            scheduling_strategy=NodeAffinitySchedulingStrategy(listing["NodeID"], soft=False),
        )
        self._agent = actor.remote(sandbox.model_dump(), workers)

    def do(self, method: str, *arguments: Any) -> Any:
        """Call the node's agent."""
        try:
            answer = None if self.lost_at else getattr(self._agent, method).remote(*arguments)
            while not self.lost_at:
                with suppress(GetTimeoutError):
                    return ray.get(answer, timeout=0.5)
            reason = "it was given up"
        except RayError as error:
            if isinstance(error, RayTaskError) and isinstance(error.cause, CoevolveError):
                raise error.cause from None
            reason = one_line(str(error).strip().rpartition("\n")[2])
            if "No module named" in str(error):
                raise InputError(f"coevolve is not installed on the Ray node {self.name}: {reason}") from None
        self.give_up()
        raise InfrastructureError(f"the Ray node {self.name} was lost: {reason}")

    def greet(self) -> None:
        if not self._greeted and (version := self.do("version")) != __version__:
            raise InputError(f"the Ray node {self.name} has coevolve {version}, and this is {__version__}")
        self._greeted = True

    def send(self, parcel: Parcel) -> str:
        """Once for each content. Returns its place on the node."""
        if parcel.digest not in self._sent:
            with self._lock:
                if parcel.digest not in self._sent:
                    for index, batch in enumerate(parcel.batches()):
                        self.do("store", parcel.digest, batch, index == 0)
                    self._sent.add(parcel.digest)
        return parcel.place

    def close(self) -> None:
        if not self.lost_at and self._greeted:
            ray.wait([self._agent.close.remote()], timeout=10)
        self.give_up()

    def give_up(self) -> None:
        if not self.lost_at:
            self.lost_at = time.monotonic()
            with suppress(RayError, ValueError):
                ray.kill(self._agent)


def listings() -> list[dict[str, Any]]:
    try:
        return list(ray.nodes())
    except RayError as error:
        raise InfrastructureError(f"the Ray cluster's head does not answer: {one_line(str(error))}") from None
