"""The stretches of a vector that joins several inputs, or the two parts of one, such as a video's frames and sound."""

from typing import NamedTuple

import numpy as np

from labelsift.core import Array


class Blocks(NamedTuple):
    widths: list[int]
    """Those of the inputs come first, and then those of their comparisons."""
    encoders: list[str]
    """The identity of each input's."""

    @property
    def mixable(self) -> Array:
        """Blocks × blocks: whether their columns mean the same."""
        spaces = np.array([*map(self.encoders.index, self.encoders), *range(len(self.encoders), len(self.widths))])
        return np.asarray(spaces[:, None] == spaces)

    def split(self, vectors: Array) -> list[Array]:
        return np.split(vectors, np.cumsum(self.widths)[:-1], axis=1)

    def mixed(self, vectors: Array, factors: Array) -> Array:
        """Each block becomes the sum of the blocks, times its row of `factors`."""
        result, parts = np.zeros(vectors.shape, np.float32), self.split(vectors)
        for block, row in zip(self.split(result), factors.astype(np.float32), strict=True):
            for n in np.flatnonzero(row):
                block += row[n] * parts[n]
        return result
