"""An encoder without weights, for small grey pictures: histograms of gradients, and coarse brightness."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from labelsift.types import Array, Content

NAME = "gradients"
SIDE, CELL, DIRECTIONS = 28, 4, 12


@dataclass(frozen=True)
class GradientEncoder:
    """Hundreds of times as fast as a network. It works on whole batches, which scikit-image's `hog` cannot."""

    name: str = NAME
    size: int = SIDE
    identity: str = "gradients 1"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        from scipy.ndimage import gaussian_filter

        pictures = [item.convert("L").resize((SIDE, SIDE)) for item in contents if isinstance(item, Image.Image)]
        grey = np.stack([np.asarray(picture, np.float32) / 255 for picture in pictures])
        down, across = np.gradient(grey, axis=(1, 2))
        turn = (
            np.arctan2(down, across)[:, None] * (DIRECTIONS / (2 * np.pi))
            - np.arange(DIRECTIONS, dtype=np.float32)[:, None, None]
        )
        closeness = np.maximum(1 - abs((turn + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2), 0)
        # Each cell gathers from a Gaussian neighbourhood, so a small shift changes little.
        gather = gaussian_filter(np.eye(SIDE, dtype=np.float32), (0, CELL / 2), mode="constant")[CELL // 2 :: CELL]
        edges = np.sqrt(gather @ (closeness * np.hypot(down, across)[:, None]) @ gather.T)
        brightness = gather @ grey @ gather.T / 2
        parts = [part.reshape(len(grey), -1) for part in (edges, brightness)]
        return {"embeddings": np.concatenate(parts, axis=1).astype(np.float16)}
