"""What the race needs to know of a model."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from coevolve.selection.values import Floats, Ints


class Outlook(ABC):
    """A joint normal law of how good the candidates `rows` are, in score. They go by their places in `rows`."""

    rows: Ints
    mean: Floats
    covariance: Floats

    def doubt_against(self, place: int) -> Floats:
        """The standard deviation of each one's difference from this one."""
        variance = self.covariance.diagonal()
        doubt: Floats = np.sqrt(np.maximum(variance + variance[place] - 2 * self.covariance[place], 1e-18))
        return doubt

    @abstractmethod
    def lessons(self, run: Ints, rivals: Ints, leader: int) -> Floats:
        """[run, rival, task]: how much one trial would cut the variance of that rival's gap to the leader."""

    @abstractmethod
    def information(self, place: int, trials: Ints) -> float:
        """How many times over so many trials on each task would add to what is known of an ability."""

    @abstractmethod
    def promise(self) -> Floats | float:
        """For each task, a factor on its lessons for what the model leaves out."""

    @abstractmethod
    def no_room(self, place: int) -> NDArray[np.bool_]:
        """The tasks on which a candidate cannot gain."""
