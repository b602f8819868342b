"""The numbers that an encoder of pictures expects, as its files tell."""

from pathlib import Path
from typing import NamedTuple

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
    joint = json_in(folder / "processor_config.json").get("image_processor")
    own = json_in(folder / "preprocessor_config.json") or joint or {}
    is_mobile_vit = "do_flip_channel_order" in own or "do_flip_channels" in own  # it does not normalise
    if own.get("do_normalize") is False or is_mobile_vit:
        return PixelScale([0] * 3, [1] * 3, bool(own.get("do_flip_channel_order", is_mobile_vit)))
    return _stated(own, folder)


def _stated(own: dict[str, list[float]], folder: Path) -> PixelScale:
    timm = json_in(folder / "config.json").get("pretrained_cfg", {})
    mean, std = (np.broadcast_to(own.get(f"image_{name}") or timm.get(name) or 0.5, 3) for name in ("mean", "std"))
    return PixelScale(mean.tolist(), std.tolist())
