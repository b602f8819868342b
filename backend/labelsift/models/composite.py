"""What models share whose answer is more than one class."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from labelsift.models.sources import Untrained
from labelsift.types import Array

BLOCK = 2000


@dataclass(eq=False)
class Composite(Untrained):
    labels_of: Callable[[Array], list[str]]
    """The labels behind targets."""

    def answers(self, rows: Array) -> tuple[list[str], Array]:
        found = [self.answer_block(rows[at : at + BLOCK]) for at in range(0, len(rows), BLOCK)]
        return [one for answers, _ in found for one in answers], np.concatenate(
            [np.zeros(0), *(sure for _, sure in found)]
        )

    def answer_block(self, rows: Array) -> tuple[list[str], Array]:
        raise NotImplementedError

    def held_back(self, rows: Array, labels: Array) -> list[str]:
        return self.answers(rows)[0]

    def doubt(self, rows: Array) -> Array:
        return np.asarray(1 - self.answers(rows)[1])
