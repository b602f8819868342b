"""Pictures as the input of a stand-alone model. `card_code/pictures.txt` reads them as `media/image` does."""

import io
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from PIL import Image

from labelsift.core import Content
from labelsift.media.image.decoding import decode_image
from labelsift.media.image.shades import LONGEST_SIDE
from labelsift.standalone.front import Front


class PictureFront(Front):
    axes: ClassVar = {"pixels": {0: "tasks"}}
    code, package, example = "pictures.txt", "pillow", "photo.jpg"
    imports = "from contextlib import suppress\nfrom PIL import ExifTags, Image, ImageOps"

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        values = self.network.scaled(pixels.permute(0, 3, 1, 2).float() / 255)
        vectors: torch.Tensor = self.network.vector(self.network.tower(pixel_values=values), None)
        return vectors

    def sample(self) -> tuple[torch.Tensor, ...]:
        return (torch.zeros((2, self.network.size, self.network.size, 3), dtype=torch.uint8),)

    def save(self, folder: Path) -> dict[str, Any]:
        return {"side": self.network.size, "longest_side": LONGEST_SIDE}

    def probes(self) -> list[tuple[Any, Content]]:
        colours = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
        Image.fromarray(colours).resize((320, 240)).save(file := io.BytesIO(), "JPEG")
        return [(file, decode_image(file.getvalue()))]

    def in_words(self, medium: str) -> str:
        side = self.network.size
        return f"""\
A picture is turned upright by its EXIF, laid on white if it is transparent, and shrunk to at most {LONGEST_SIDE} pixels
a side. The whole of it is then resized to {side} × {side} with Pillow's bicubic filter, without cropping. Scaling and
normalising the values is inside `model.onnx`.

| Input | Type and shape | Holds |
|---|---|---|
| `pixels` | uint8, tasks × {side} × {side} × 3 | Rows of RGB pixels, from 0 to 255 |

The code refuses animations, TIFFs of several pages, and grey pictures of more than 8 bits, all of which labelsift reads
in a way of its own. Its answer may differ for two sorts of picture that labelsift makes visible first: a transparent
one that is blank on white, and one of 16-bit colour that is almost flat.
"""
