"""Images as the input of networks: encoders, Hugging Face classifiers, and the user's modules."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from labelsift.compute.devices import pick_device
from labelsift.compute.threads import in_threads
from labelsift.core import Array, Content, InputError
from labelsift.networks.batches import Prepare
from labelsift.networks.encoder_network import Network, from_folder
from labelsift.networks.pieces import Pieces


class ImageNetwork(Network):
    hub_task = "ImageClassification"

    def __init__(self, folder: Path, device: str, size: int) -> None:
        super().__init__(folder, device, size)
        if self.tower.main_input_name != "pixel_values":
            raise InputError(f"The model in {folder} does not encode images. Set another `encoder`.")
        own, timm = self.settings("preprocessor_config.json"), self.settings("config.json").get("pretrained_cfg", {})
        self.mean, self.std = (
            torch.tensor(own.get(f"image_{name}") or timm.get(name) or [0.5] * 3, device=self.device).view(3, 1, 1)
            for name in ("mean", "std")
        )
        self.first_token = any("cls_token" in name for name, _ in self.body.named_parameters())
        try:
            self.encode([Image.new("RGB", (8, 8))])
        except (ValueError, RuntimeError, AssertionError):  # this network takes only the size it was trained on
            self.size = timm["input_size"][-1] if timm else self.tower.config.image_size

    def inputs(self, batch: Sequence[Content]) -> dict[str, torch.Tensor]:
        return {"pixel_values": (pixels(batch, (self.size, self.size), "RGB", self.device) - self.mean) / self.std}

    @staticmethod
    def hub_inputs(folder: Path, config: Any) -> Prepare:
        from transformers import AutoImageProcessor

        return partial(from_folder(AutoImageProcessor, folder), return_tensors="pt")

    @staticmethod
    def module_inputs(module: torch.nn.Module, medium: Any, device: str) -> Prepare:
        """At the module's `input_size` and in its first layer's channels, or else as the images usually are."""
        size = getattr(module, "input_size", None) or (medium.height, medium.width)
        height, width = (size, size) if isinstance(size, int) else size[-2:]
        first = next((part for part in module.modules() if isinstance(part, torch.nn.Conv2d)), None)
        grey = medium.grey if first is None else first.in_channels == 1
        return partial(pixels, size=(width, height), mode="L" if grey else "RGB", device=pick_device(device))


class ImageListNetwork(ImageNetwork):
    def pieces(self, contents: Sequence[Content]) -> Pieces:
        samples = [getattr(one, "sample", [one]) for one in contents]  # its size is tried on a single image
        return Pieces.of(samples, [[1] * len(sample) for sample in samples])


def pixels(contents: Sequence[Content], size: tuple[int, int], mode: str, device: torch.device) -> torch.Tensor:
    """Whole images, uncropped, as N×C×H×W in [0, 1]. `size` is width, height."""

    def resized(image: Image.Image) -> Array:
        image = image if image.mode == mode else image.convert(mode)
        return np.atleast_3d(np.asarray(image.resize(size, Image.Resampling.BICUBIC)))

    stack = np.stack(in_threads(resized, contents))
    return torch.from_numpy(stack).to(device).permute(0, 3, 1, 2).contiguous().float() / 255
