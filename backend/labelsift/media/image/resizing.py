"""Bring a picture to the size that a network reads."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from labelsift.core import Array


@dataclass(frozen=True)
class Resized:
    """Gives the whole picture, uncropped, as height × width × channels.

    Pillow does this and not the device, whose filters round differently: cached and new arrays must agree.
    """

    size: tuple[int, int]
    """Width and height."""
    mode: str = "RGB"

    def __call__(self, image: Image.Image | Array) -> Array:
        if isinstance(image, np.ndarray):  # the feed has done it
            return image
        image = image if image.mode == self.mode else image.convert(self.mode)
        return np.atleast_3d(np.asarray(image.resize(self.size, Image.Resampling.BICUBIC)))
