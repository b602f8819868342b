"""An encoder without weights, for small grey images: histograms of gradients, and coarse brightness."""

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
        images = [item.convert("L").resize((SIDE, SIDE)) for item in contents]
        grey = np.stack([np.asarray(image, np.float32) / 255 for image in images])
        return {"embeddings": histograms(grey).astype(np.float16)}
