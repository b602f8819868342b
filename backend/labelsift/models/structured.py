"""What models share whose answer is more than one class."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from labelsift.core.types import Array
from labelsift.models.base import Model

BLOCK = 2000
T = TypeVar("T")


def kept(method: Callable[[Any, Array, Array], T]) -> Callable[[Any, Array, Array], T]:
    """For out-of-fold answers, which take several fits and which two stages ask for: the last result is kept."""

    def remembering(model: StructuredModel, rows: Array, labels: Array) -> T:
        if (last := vars(model).get("_unseen")) is None or not np.array_equal(last[0], rows):
            last = vars(model)["_unseen"] = rows, method(model, rows, labels)
        return cast(T, last[1])

    return remembering


@dataclass(eq=False)
class StructuredModel(Model):
    labels_of: Callable[[Array], list[str]]
    """The labels behind targets."""

    def answers(self, rows: Array) -> tuple[list[str], Array]:
        found = [self.answer_block(rows[at : at + BLOCK]) for at in range(0, len(rows), BLOCK)]
        confidences = np.concatenate([np.zeros(0), *(sure for _, sure in found)])
        return [one for answers, _ in found for one in answers], confidences

    def answer_block(self, rows: Array) -> tuple[list[str], Array]:
        raise NotImplementedError

    def held_back(self, rows: Array, labels: Array) -> list[str]:
        return self.answers(rows)[0]

    def doubt(self, rows: Array) -> Array:
        return np.asarray(1 - self.answers(rows)[1])
