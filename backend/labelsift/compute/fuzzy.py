"""The Takagi-Sugeno-Kang encoder of the fuzzy oracle.

Each number has triangular fuzzy sets that peak at its quantiles. With evenly spaced constants as their consequents,
inference is a linear interpolation into [0, 1], and decoding is its inverse.
"""

from dataclasses import dataclass

import numpy as np

from labelsift.core import Array

CATEGORIES = 32


def peaks(values: Array, sets: int) -> Array:
    """Where the fuzzy sets peak. A value that many tasks share gets one set; NaN fills the row."""
    values = values[~np.isnan(values)]
    found = np.unique(np.quantile(values, np.linspace(0, 1, sets))) if len(values) else values
    return np.pad(found, (0, sets - len(found)), constant_values=np.nan)


def fuzzify(values: Array, knots: Array) -> Array:
    knots = knots[~np.isnan(knots)]
    return np.asarray(np.interp(values, knots, np.linspace(0, 1, len(knots)))) if len(knots) else np.zeros(len(values))


def defuzzify(encoded: Array, knots: Array) -> Array:
    knots = knots[~np.isnan(knots)]
    return np.asarray(np.interp(encoded, np.linspace(0, 1, len(knots)), knots))


@dataclass(frozen=True, eq=False)
class Partition:
    names: Array
    knots: Array
    """Fields × sets."""
    categories: Array
    """Each field's commonest; NaN fills the row."""

    @classmethod
    def fit(cls, cells: Array, sets: int) -> "Partition":
        names = np.unique(np.concatenate(list(cells))[:, 0])
        numbers, codes = _table(cells, names)
        categories = np.full((len(names), CATEGORIES), np.nan)
        for own, column in zip(categories, codes.T, strict=True):
            found, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            common = found[np.argsort(-counts, kind="stable")][: min(CATEGORIES, int((counts > 1).sum()))]
            own[: len(common)] = common
        return cls(names, np.array([peaks(column, sets) for column in numbers.T]).reshape(len(names), sets), categories)

    def encode(self, cells: Array, *, scalars: bool = True) -> Array:
        """For each field: the inferred value, its memberships, whether it is blank, and its category."""
        columns: list[Array] = [np.zeros((len(cells), 1))]
        numbers, codes = _table(cells, self.names)
        for values, own, knots, categories in zip(numbers.T, codes.T, self.knots, self.categories, strict=True):
            blank, count = np.isnan(values), int((~np.isnan(knots)).sum())
            inferred = np.where(blank, 0.5, fuzzify(np.nan_to_num(values), knots))
            memberships = np.maximum(1 - abs(inferred[:, None] * (count - 1) - np.arange(count)), 0) * ~blank[:, None]
            columns += [memberships, blank & np.isnan(own), own[:, None] == categories[~np.isnan(categories)]]
            if scalars and count > 1:  # the second keeps sums and products as simple as they were
                plain = (np.nan_to_num(values) - knots[0]) / (knots[count - 1] - knots[0])
                columns += [4 * (inferred - 0.5), 4 * np.where(blank, 0, plain.clip(-1, 2) - 0.5)]
        return np.concatenate([one if one.ndim > 1 else one[:, None] for one in columns], 1, dtype=np.float32)


def _table(cells: Array, names: Array) -> tuple[Array, Array]:
    """Tasks × fields, of numbers and of categories. A field that a task lacks is blank."""
    flat = np.concatenate([np.zeros((0, 3)), *cells])
    owners = np.repeat(np.arange(len(cells)), [len(own) for own in cells])
    known, table = np.isin(flat[:, 0], names), np.full((len(cells), len(names), 2), np.nan)
    table[owners[known], np.searchsorted(names, flat[known, 0])] = flat[known, 1:]
    return table[..., 0], table[..., 1]
