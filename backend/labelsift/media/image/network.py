"""Images as the input of networks: encoders, Hugging Face classifiers, and the user's modules."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from torchvision.transforms import v2

from labelsift.compute.devices import out_of_memory, pick_device
from labelsift.compute.threads import in_threads
from labelsift.core import Array, Content, InputError
from labelsift.media.image.device_resizing import resized_together
from labelsift.media.image.pixel_scale import PixelScale, basic_scale, pixel_scale
from labelsift.media.image.resizing import Resized
from labelsift.networks.batches import Prepare, brain_floats, by_count, in_batches
from labelsift.networks.encoder_network import Network
from labelsift.networks.hub import json_in
from labelsift.networks.pieces import Pieces
from labelsift.networks.pretrained import from_folder, load_tokenizer

LARGE = 10_000_000  # weights
CPU_PIXELS = 8 * 224**2  # in a batch. The activations of a larger one no longer fit in the processor's cache


def _tokens_first(_: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...] | None:
    """Lays out the keys of an attention that pools, like SigLIP's. Else PyTorch copies its weights for each token."""
    if len(inputs) != 3 or inputs[1] is not inputs[2] or inputs[0] is inputs[1]:
        return None
    keys = inputs[1].transpose(0, 1).contiguous().transpose(0, 1)
    return inputs[0], keys, keys


class ImageNetwork(Network):
    hub_task = "ImageClassification"

    def __init__(self, folder: Path, device: str, size: int) -> None:
        super().__init__(folder, device, size)
        if self.tower.main_input_name != "pixel_values":
            raise InputError(f"The model in {folder} does not encode images. Set another `encoder`.")
        self._take_scale(pixel_scale(folder))
        self.first_token = any("cls_token" in name for name, _ in self.body.named_parameters())
        self.is_large = self.tower.num_parameters() > LARGE
        for part in self.tower.modules():
            if isinstance(part, torch.nn.MultiheadAttention) and part.batch_first:
                part.register_forward_pre_hook(_tokens_first)
        try:
            self.encode([Image.new("RGB", (8, 8))])
        except (ValueError, RuntimeError, AssertionError) as error:
            if out_of_memory(error) or re.search("CUDA|CUBLAS|CUDNN", str(error)):  # the size is not at fault
                raise
            # This network takes only the size that it was trained on.
            timm = json_in(folder / "config.json").get("pretrained_cfg")
            self.size = timm["input_size"][-1] if timm else self.tower.config.image_size

    def make_basic(self) -> None:
        super().make_basic()
        self._take_scale(basic_scale(self.folder))

    def _take_scale(self, scale: PixelScale) -> None:
        self.mean, self.std = torch.tensor([scale.mean, scale.std], device=self.device).float().view(2, 3, 1, 1)
        self.blue_first = scale.blue_first

    def scaled(self, values: torch.Tensor) -> torch.Tensor:
        """N×3×H×W in [0, 1], as the network expects them. This may overwrite `values`."""
        return (values.flip(1) if self.blue_first else values).sub_(self.mean).div_(self.std)

    def precision(self) -> torch.autocast | None:
        """A small network gains no time from bfloat16."""
        return brain_floats(self.device) if self.is_large else super().precision()

    def batches(self, items: Sequence[Content]) -> list[list[int]]:
        most = max(CPU_PIXELS // self.size**2, 1) if self.device.type == "cpu" else len(items)
        return [batch[at : at + most] for batch in super().batches(items) for at in range(0, len(batch), most)]

    def inputs(self, batch: Sequence[Content]) -> dict[str, torch.Tensor]:
        return {"pixel_values": self.scaled(pixels(batch, (self.size, self.size), "RGB", self.device))}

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


@torch.inference_mode()
def embed_captions(folder: Path, captions: Sequence[str]) -> Array:
    """By SigLIP's text tower, which was trained on lower case, padded to its full length and without a mask.

    It is seldom needed, so it is not kept.
    """
    tower = from_folder(transformers.SiglipTextModel, folder, use_safetensors=True, dtype=torch.float32)
    how = {"padding": "max_length", "truncation": True, "max_length": tower.config.max_position_embeddings}
    tokenize = partial(load_tokenizer(folder), return_tensors="pt", **how)

    def embed(batch: Sequence[str]) -> dict[str, torch.Tensor]:
        return {"embeddings": tower(tokenize([one.lower() for one in batch])["input_ids"]).pooler_output}

    return in_batches(captions, by_count(captions, tower.device), embed)["embeddings"].astype(np.float16)


def pixels(contents: Sequence[Content], size: tuple[int, int], mode: str, device: torch.device) -> torch.Tensor:
    """Whole images, uncropped, as N×C×H×W in [0, 1]. `size` is width, height."""
    if not all(isinstance(one, np.ndarray) for one in contents):  # arrays come from the feed
        stack = torch.from_numpy(np.stack(in_threads(Resized(size, mode), contents))).permute(0, 3, 1, 2)
    elif device.type == "cuda":
        stack = resized_together(contents, size, device)
    else:  # by Pillow's filter, so that the arrays agree with cached ones
        resize = partial(v2.functional.resize, size=size[::-1], interpolation=v2.InterpolationMode.BICUBIC)
        stack = torch.cat([resize(torch.from_numpy(one)[None].permute(0, 3, 1, 2)) for one in contents])
    return stack.to(device).to(torch.float32, memory_format=torch.contiguous_format).div_(255)
