"""Landmarks: small neighbourhoods with their classes' shares. They bend a head's straight borders to the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelsift import compute
from labelsift.compute.vectors import unit
from labelsift.core import Array, Weights

MOST = 3000
OF_HEAD, OF_SHARES = 0.75, 0.3  # the two largely agree, so at full weight each, they would be too sure together
FLOOR = 0.005  # added to every share, so that a sure head can answer a class that no landmark nearby has


@dataclass(frozen=True, eq=False)
class Landmarks:
    directions: Array
    """Among the head's features. They are 8-bit, since each version stores its own."""
    shares: Array

    @classmethod
    def of(cls, features: Array, said: Array, groups: Array) -> "Landmarks":
        """The mean of each row of `groups`, which names tasks. `said` has each task's probabilities."""
        sums = sum(features[column] for column in groups.T)
        directions = 127 * sums / np.abs(sums).max(1, keepdims=True).clip(1e-12)
        return cls(directions.round().astype(np.int8), said[groups].mean(1).astype(np.float16))

    @classmethod
    def stored_in(cls, weights: Weights) -> "Landmarks | None":
        return cls(weights["landmarks"], weights["landmark_shares"]) if "landmarks" in weights else None

    def weights(self) -> dict[str, Array]:
        return {"landmarks": self.directions, "landmark_shares": self.shares}

    @cached_property
    def places(self) -> Array:
        return unit(self.directions)

    def renamed(self, own: Sequence[str], wanted: Sequence[str]) -> "Landmarks":
        """For another list of classes, matched by name."""
        columns = np.array([own.index(name) if name in own else -1 for name in wanted])
        return Landmarks(self.directions, self.shares[:, columns] * (columns >= 0))

    def joined_with(self, logits: Array, features: Array, device: str) -> Array:
        """The logits of a head and the landmarks together, from the head's own."""
        shares = compute.shares_near(features, self.places, self.shares, device=device)
        return np.asarray(OF_HEAD * logits + OF_SHARES * np.log(shares + FLOOR))
