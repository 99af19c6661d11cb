"""The examples that a harness has seen, with their labels as numbers for rankings to work on."""

from array import array

import numpy as np
from numpy.typing import NDArray

from coevolve.kit.labels import members
from coevolve.kit.protocol import Example, Setting


class Learned:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.examples: list[Example] = []
        self.label_numbers: dict[str, int] = {}
        self._labelling = array("i")

    def __len__(self) -> int:
        return len(self.examples)

    def add(self, example: Example) -> None:
        for label in members(example.label, self.setting):
            number = self.label_numbers.setdefault(label, len(self.label_numbers))
            self._labelling.fromlist([len(self), number])
        self.examples.append(example)

    def labelling(self) -> tuple[NDArray[np.intc], NDArray[np.intc]]:
        """Which example has which label, as two arrays of numbers. A set has one entry for each member."""
        flat = np.array(self._labelling, dtype=np.intc)
        return flat[0::2], flat[1::2]
