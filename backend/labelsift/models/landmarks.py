"""Landmarks: small neighbourhoods with their classes' shares. They bend a head's straight borders to the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from labelsift import compute
from labelsift.compute.vectors import unit
from labelsift.core import Array, Weights
from labelsift.models.head import positions_in

MOST = 3000
OF_SHARES = 0.45  # their weight where neighbours always share a class
OVERLAP = 0.8  # the head gives up this much of that weight, since the two largely say the same
MOST_RAISED = 50  # a small class is outnumbered even in its own neighbourhoods, so its shares are raised
FLOOR = 0.005  # added to every share, so that a sure head can answer a class that no landmark nearby has


@dataclass(frozen=True, eq=False)
class Landmarks:
    directions: Array
    """Among the head's features. They are 8-bit, since each version stores its own."""
    shares: Array
    weight: float | Array
    """Near zero where neighbours seldom share a class, as with sentiment. For sets, there is one for each class."""

    @classmethod
    def of(cls, features: Array, said: Array, codes: Array, groups: Array) -> "Landmarks":
        """For single classes. Each row of `groups` names a task and then its neighbours.

        `said` has each task's probabilities, and `codes` its class as judged without those neighbours.
        """
        by_chance = np.square(np.bincount(codes) / len(codes)).sum()
        kappa = max((codes[groups[:, 1:]] == codes[groups[:, :1]]).mean() - by_chance, 0) / max(1 - by_chance, 1e-9)
        shares = said[groups].mean(1)
        sizes = shares.mean(0).clip(1e-12)
        shares *= (np.median(sizes[sizes > 1e-12]) / sizes).clip(1, MOST_RAISED)
        return cls.amid(features, groups, shares, float(OF_SHARES * kappa**2))

    @classmethod
    def amid(cls, features: Array, groups: Array, shares: Array, weight: float | Array) -> "Landmarks":
        """At the mean of each row of `groups`."""
        sums = sum(features[column] for column in groups.T)
        directions = 127 * sums / np.abs(sums).max(1, keepdims=True).clip(1e-12)
        return cls(directions.round().astype(np.int8), shares.astype(np.float16), weight)

    @classmethod
    def stored_in(cls, weights: Weights) -> "Landmarks | None":
        if "landmarks" not in weights:
            return None
        weight = weights["landmark_weight"]
        return cls(weights["landmarks"], weights["landmark_shares"], weight if len(weight) > 1 else weight.item())

    def weights(self) -> dict[str, Array]:
        return {
            "landmarks": self.directions,
            "landmark_shares": self.shares,
            "landmark_weight": np.atleast_1d(self.weight),
        }

    @cached_property
    def places(self) -> Array:
        return unit(self.directions)

    def renamed(self, own: Sequence[str], wanted: Sequence[str]) -> "Landmarks":
        """For another list of classes, matched by name."""
        columns = positions_in(own, wanted)
        weight = self.weight[columns] * (columns >= 0) if isinstance(self.weight, np.ndarray) else self.weight
        return replace(self, shares=self.shares[:, columns] * (columns >= 0), weight=weight)

    def shares_near(self, features: Array, device: str) -> Array:
        return compute.shares_near(features, self.places, self.shares, device=device)

    def joined_with(self, logits: Array, features: Array, device: str) -> Array:
        """The logits of a head and the landmarks together, from the head's own. Those may be a stack of passes."""
        shares = self.shares_near(features, device)
        return np.asarray((1 - OVERLAP * self.weight) * logits + self.weight * np.log(shares + FLOOR))
