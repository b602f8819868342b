"""Run a vision transformer on a picture, and describe each patch: what it shows, and which patches are like it."""

import inspect
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from labelsift.compute.devices import pick_device
from labelsift.compute.products import quick_layers
from labelsift.core import Array, InputError
from labelsift.media.image.encoder import DEFAULT_ENCODER
from labelsift.media.image.network import ImageNetwork, pixels
from labelsift.networks.batches import in_precision

Steps = tuple[tuple[int, int], ...]
RING: Steps = tuple((down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across)
COMPARED: Steps = (
    *((down, across) for down in range(-3, 4) for across in range(-3, 4) if down or across),
    *((far * down, far * across) for far in (4, 6, 8, 11) for down, across in RING),
)
DEPTHS = (0.5, 0.75, 1.0)  # the layers that are read, as shares of the network's depth
LIKENESSES = len(DEPTHS) * len(COMPARED)
PIXELS = 7  # along the side of a patch, as its colours are kept
OFF_THE_EDGE = -0.5
STEPS_A_DEVIATION = 14  # so int8 holds nine standard deviations


@dataclass(frozen=True, eq=False)
class Picture:
    """The cached features of one, on a device. Patches go row by row."""

    down: int
    across: int
    states: torch.Tensor
    """Patches × features, from all the layers that are read."""
    likeness: torch.Tensor
    """Patches × `LIKENESSES`: cosines with the patches around, which outline a patch's object."""
    pixels: torch.Tensor

    @classmethod
    def of(cls, features: Array, device: str) -> Self:
        """From what `patches_of` gave."""
        flat, colours = torch.from_numpy(features).to(pick_device(device)).flatten(0, 1), 3 * PIXELS**2
        return cls(len(features), features.shape[1], *flat.tensor_split([-LIKENESSES - colours, -colours], 1))

    def colours(self) -> torch.Tensor:
        """3 × height × width, from −128 to 127."""
        return functional.pixel_shuffle(self.pixels.T.float().unflatten(1, (self.down, self.across)), PIXELS)

    def directions(self) -> torch.Tensor:
        return _directions(self.states.unflatten(1, (len(DEPTHS), -1)).transpose(0, 1))


def _directions(states: torch.Tensor) -> torch.Tensor:
    """Layers × patches × width: how each patch differs from the picture's mean, at length one."""
    own = states.to(torch.float32, copy=True, memory_format=torch.contiguous_format)
    own -= own.mean(1, keepdim=True)
    return functional.normalize(own, dim=2, out=own)


def not_in_patches(name: str) -> InputError:
    return InputError(
        f"Boxes need a vision transformer that takes pictures of any size, and the encoder {name} is none. "
        f"Leave out `encoder`, or set one such as {DEFAULT_ENCODER}."
    )


@lru_cache(maxsize=64)
def neighbours(down: int, across: int, steps: Steps, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """Each patches × steps: the patch that a step leads to, and whether that is within the grid."""
    places = torch.cartesian_prod(torch.arange(down), torch.arange(across))
    rows, columns = (places[:, None] + torch.tensor(steps)).unbind(2)
    within = (rows >= 0) & (rows < down) & (columns >= 0) & (columns < across)
    return ((rows * across + columns) * within).to(device), within.to(device)


@torch.inference_mode()
def patches_of(network: ImageNetwork, picture: Image.Image, side: int) -> Array:
    """The picture keeps its shape, and gets the area of a square with that side."""
    tower, patch = network.tower, getattr(network.tower.config, "patch_size", None)
    if not isinstance(patch, int) or not hasattr(tower.config, "num_hidden_layers"):
        raise not_in_patches(network.folder.name)
    scale = side / patch / math.sqrt(picture.width * picture.height)
    across, down = (max(round(length * scale), 1) for length in picture.size)
    values = network.scaled(pixels([picture], (across * patch, down * patch), "RGB", network.device))
    how = dict.fromkeys({"interpolate_pos_encoding"} & inspect.signature(tower.forward).parameters.keys(), True)

    def run() -> dict[float, torch.Tensor]:
        states = tower(values, output_hidden_states=True, **how).hidden_states
        return {depth: states[math.ceil(depth * (len(states) - 1))][0, -down * across :] for depth in DEPTHS}

    try:
        with quick_layers(network.device):
            layers = list(in_precision(network.precision(), run).values())
    except ValueError:
        raise not_in_patches(network.folder.name) from None
    if any(len(layer) != down * across for layer in layers):  # its later layers merge patches
        raise not_in_patches(network.folder.name)
    return described(torch.stack(layers).float().nan_to_num().unflatten(1, (down, across)), picture)


def described(states: torch.Tensor, picture: Image.Image) -> Array:
    """From layers × down × across × width, to down × across × features in int8."""
    _, down, across, width = states.shape
    states = functional.layer_norm(states.flatten(1, 2), (width,))
    others, within = neighbours(down, across, COMPARED, states.device)
    cosines = [torch.where(within, (own @ own.T).gather(1, others), OFF_THE_EDGE) * 127 for own in _directions(states)]
    small = np.array(picture.resize((across * PIXELS, down * PIXELS), Image.Resampling.BOX), np.float32)
    colours = functional.pixel_unshuffle(torch.from_numpy(small).permute(2, 0, 1) - 128, PIXELS).flatten(1).T
    features = torch.cat([*(states * STEPS_A_DEVIATION), *cosines, colours.to(states)], 1).round().clamp(-128, 127)
    return features.to(torch.int8).view(down, across, -1).cpu().numpy()
