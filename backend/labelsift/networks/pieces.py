"""A content that a network cannot take at once goes through it in pieces, whose outputs are averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy.sparse import csr_array

from labelsift.core import Array, Content


@dataclass(frozen=True, eq=False)
class Pieces:
    items: Sequence[Any]
    """What the network takes, content after content."""
    shares: csr_array | None = None
    """Contents × items: how much each item counts. None if each content is one item."""

    @classmethod
    def of(cls, groups: Sequence[Sequence[Any]], sizes: Sequence[Sequence[float]]) -> Self:
        """From each content's pieces. In training it gets one at random, since gradients take much memory."""
        if all(len(group) == 1 for group in groups):
            return cls([group[0] for group in groups])
        if torch.is_grad_enabled():
            drawn = [int(torch.multinomial(torch.tensor(own, dtype=torch.float), 1)) for own in sizes]
            return cls([group[n] for group, n in zip(groups, drawn, strict=True)])
        owners, weights = np.repeat(np.arange(len(groups)), list(map(len, groups))), np.concatenate(sizes)
        shares = (weights / np.bincount(owners, weights)[owners]).astype(np.float32)
        return cls([item for group in groups for item in group], csr_array((shares, (owners, np.arange(len(owners))))))

    def averaged(self, rows: Array) -> Array:
        """A row for each content, from a row for each item."""
        return rows if self.shares is None else np.asarray(self.shares @ rows)


class Cut(list[Content]):
    """Contents that bring their pieces along, so that one thread can cut while another runs the network."""

    def __init__(self, contents: Sequence[Content], slices: list[Pieces]) -> None:
        super().__init__(contents)
        self.slices = slices
