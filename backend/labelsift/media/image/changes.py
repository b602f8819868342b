"""Mild changes to a picture, after which a person would still give it the same label."""

import math
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageFilter

from labelsift.core import Array

LARGEST = 448  # a larger picture is scaled down first, as encoders and thumbnails see no more than that
TWICE = 0.25  # the share of copies that get a second change


def mildly_changed(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """Shifted, turned, zoomed, slanted, lightened, dimmed or blurred."""
    image = image.convert("RGB")
    image.thumbnail((LARGEST, LARGEST))
    for n in random.permutation(len(CHANGES))[: 1 + (random.random() < TWICE)]:
        image = CHANGES[n](image, random.choice([-1, 1], 2) * random.uniform(0.25, 1, 2))
    return image


def _moved(image: Image.Image, matrix: list[list[float]], shift: Array | float = 0.0) -> Image.Image:
    """Around its centre. What comes into view has the colour of the border."""
    pixels, centre = np.asarray(image), np.array(image.size) / 2
    border = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0)
    entries = np.column_stack([matrix, centre - matrix @ centre + shift * np.array(image.size)]).ravel().tolist()
    fill = tuple(border.astype(int).tolist())
    return image.transform(image.size, Image.Transform.AFFINE, entries, Image.Resampling.BILINEAR, fillcolor=fill)


def _turned(image: Image.Image, angle: float) -> Image.Image:
    return _moved(image, [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def _shaded(image: Image.Image, factor: float, offset: float) -> Image.Image:
    return Image.fromarray((np.asarray(image) * factor + offset).round().clip(0, 255).astype(np.uint8))


# Each gets two strengths, from -1 to 1.
CHANGES: tuple[Callable[[Image.Image, Array], Image.Image], ...] = (
    lambda image, by: _moved(image, [[1, 0], [0, 1]], 0.16 * by),
    lambda image, by: _turned(image, math.radians(40) * by[0]),
    lambda image, by: _moved(image, [[1.6 ** by[0], 0], [0, 1.6 ** by[0]]]),
    lambda image, by: _moved(image, [[1, 0.7 * by[0]], [0, 1]]),
    lambda image, by: _shaded(image, 1, 64 * abs(by[0])),
    lambda image, by: _shaded(image, 1 - 0.75 * abs(by[0]), 0),
    lambda image, by: image.filter(ImageFilter.GaussianBlur(max(min(image.size) / 100, 1) * abs(by.item(0)))),
)
