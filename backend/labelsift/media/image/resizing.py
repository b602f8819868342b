"""Bring a picture to the size that a network reads."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from labelsift.core import Array


@dataclass(frozen=True)
class Resized:
    """Gives the whole picture, uncropped, as height × width × channels. It needs no torch."""

    size: tuple[int, int]
    """Width and height."""
    mode: str = "RGB"

    def __call__(self, image: Image.Image | Array) -> Array:
        image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
        image = image if image.mode == self.mode else image.convert(self.mode)
        return np.atleast_3d(np.array(image.resize(self.size, Image.Resampling.BICUBIC)))


def whole(image: Image.Image | Array) -> Array:
    """For the network's device to resize."""
    return image if isinstance(image, np.ndarray) else np.array(image)
