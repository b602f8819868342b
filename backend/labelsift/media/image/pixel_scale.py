"""The numbers that an encoder of pictures expects, as its files tell."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from labelsift.networks.hub import json_in


class PixelScale(NamedTuple):
    """It gets (value - mean) / std of each channel's values in [0, 1]."""

    mean: list[float]
    std: list[float]
    blue_first: bool = False


def basic_scale(folder: Path) -> PixelScale:
    """As release 0.1.0 read it, and as its heads expect."""
    return _stated(json_in(folder / "preprocessor_config.json"), folder)


def pixel_scale(folder: Path) -> PixelScale:
    """A processor of pictures and texts, such as CLIP's, keeps these settings inside its own."""
    own = json_in(folder / "processor_config.json").get("image_processor")
    own = own or json_in(folder / "preprocessor_config.json")
    is_mobile_vit = "do_flip_channel_order" in own or "do_flip_channels" in own  # it does not normalise
    if own.get("do_normalize") is False or is_mobile_vit:
        return PixelScale([0] * 3, [1] * 3, bool(own.get("do_flip_channel_order", is_mobile_vit)))
    mean, std = map(np.array, _stated(own, folder)[:2])
    std = std**2 if own.get("include_top") else std  # EfficientNet's processor divides twice
    full = 255 if mean.max() > 1 else 1
    return PixelScale((mean / full).tolist(), (std / full).tolist())


def rescaled(folder: Path) -> str:
    """For an identity. It is empty where what release 0.1.0 cached still holds."""
    return "" if pixel_scale(folder) == basic_scale(folder) else " rescaled"


def _stated(own: dict[str, Any], folder: Path) -> PixelScale:
    timm = json_in(folder / "config.json").get("pretrained_cfg", {})
    found = ((own.get(f"image_{name}"), timm.get(name), 0.5) for name in ("mean", "std"))
    mean, std = (np.broadcast_to(next(one for one in each if one is not None), 3) for each in found)
    return PixelScale(mean.tolist(), std.tolist())
