"""Tiny pictures of coloured blocks with their boxes, and a tiny encoder that can tell those apart."""

import numpy as np
import torch
import transformers
from PIL import Image

from labelsift import Data
from tests.support import tiny_networks

COLOURS = {"blue": (30, 60, 220), "red": (220, 40, 30)}


def scene(seed, names=tuple(COLOURS)):
    """A block in the left half and one in the right. Every other picture is taller than it is wide."""
    draw, (width, height) = np.random.default_rng(seed), (96, 64) if seed % 2 else (72, 88)
    picture, boxes = Image.fromarray(draw.integers(110, 140, (height, width, 3), np.uint8)), []
    for half in (0, 1):
        across, down = draw.integers(20, 30, 2).tolist()
        left, top = half * width // 2 + int(draw.integers(width // 2 - across - 4)), int(draw.integers(height - down))
        picture.paste(COLOURS[name := str(draw.choice(names))], (left, top, left + across, top + down))
        boxes.append((left / width, top / height, (left + across) / width, (top + down) / height, name))
    return picture, boxes


def data_of(scenes):
    pictures, labels = zip(*scenes, strict=True)
    return Data(images=pictures, labels=labels, kind="boxes")


def tiny_encoder(folder):
    """The options that choose it. A picture is then about 12 by 12 patches."""
    torch.manual_seed(0)
    transformers.Dinov2Model(transformers.Dinov2Config(**tiny_networks.SMALL, patch_size=8)).save_pretrained(folder)
    return {"encoder": str(folder), "image_size": 48}
