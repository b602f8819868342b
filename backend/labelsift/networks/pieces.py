"""A content that a network cannot take at once goes through it in pieces, whose outputs are averaged."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from labelsift.core import Array


class Pieces(NamedTuple):
    items: Sequence[Any]
    """What the network takes, content after content."""
    shares: Array | None = None
    """Contents × items: how much each item counts. None if each content is one item."""

    @classmethod
    def of(cls, groups: Sequence[Sequence[Any]], sizes: Sequence[Sequence[float]]) -> Self:
        """From each content's pieces. In training it gets one at random, since gradients take much memory."""
        if all(len(group) == 1 for group in groups):
            return cls([group[0] for group in groups])
        if torch.is_grad_enabled():
            drawn = [int(torch.multinomial(torch.tensor(own, dtype=torch.float), 1)) for own in sizes]
            return cls([group[n] for group, n in zip(groups, drawn, strict=True)])
        owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        shares = (owners == np.arange(len(groups))[:, None]) * np.concatenate(sizes)
        items = [item for group in groups for item in group]
        return cls(items, (shares / shares.sum(1, keepdims=True)).astype(np.float32))

    def averaged(self, rows: Array) -> Array:
        """A row for each content, from a row for each item."""
        return rows if self.shares is None else np.asarray(self.shares @ rows)
