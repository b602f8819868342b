"""An encoder without weights, for small grey pictures: histograms of gradients, and coarse brightness."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelsift.compute.edges import histograms
from labelsift.core import Array, Content

NAME = "gradients"
SIDE = 28


@dataclass(frozen=True)
class GradientEncoder:
    """Hundreds of times as fast as a network."""

    name: str = NAME
    size: int = SIDE
    identity: str = "gradients 1"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        pictures = [item.convert("L").resize((SIDE, SIDE)) for item in contents]
        grey = np.stack([np.asarray(picture, np.float32) / 255 for picture in pictures])
        return {"embeddings": histograms(grey).astype(np.float16)}
