"""Run Hugging Face and timm networks as encoders."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
import transformers

from labelsift.compute.devices import pick_device
from labelsift.compute.products import quick_layers
from labelsift.core import Array, Content
from labelsift.networks.batches import Prepare, by_count, half_precision, in_batches, pooled
from labelsift.networks.pieces import Pieces
from labelsift.networks.pretrained import load_body, refuse_random


class Network(torch.nn.Module):
    """A pretrained encoder in memory. A subclass for each medium says how contents become its inputs."""

    hub_task: ClassVar[str]
    """What follows `AutoModelFor` in the name of Hugging Face's classifier for the medium."""
    first_token = False
    """The first token's state stands for the whole input; otherwise the mean of all does."""

    def __init__(self, folder: Path, device: str, size: int) -> None:
        super().__init__()
        self.folder, self.device, self.size = folder, pick_device(device), size
        self.body, missing = self.load()
        refuse_random(folder, missing, self.tower, "pooler")
        self.body.eval()
        if hasattr(self.body, "text_model"):  # weights are mapped from their file, so the idle tower takes no memory
            self.body.requires_grad_(False)
            self.tower.requires_grad_(True).to(self.device)
        else:
            self.body.to(self.device)
        self.channels_last = getattr(getattr(self.body, "timm_model", None), "output_fmt", None) == "NHWC"

    def load(self) -> tuple[Any, dict[str, torch.Tensor]]:
        """As `load_body`."""
        return load_body(transformers.AutoModel, self.folder)

    def make_basic(self) -> None:
        """Read as release 0.1.0 did."""
        self.channels_last = False

    @property
    def tower(self) -> Any:
        """The part that encodes: of a model such as CLIP the picture's side, and of one such as T5 the encoder."""
        if hasattr(self.body, "text_model"):
            return getattr(self.body, "vision_model", self.body)
        return self.body.encoder if hasattr(self.body, "decoder") else self.body

    def precision(self) -> torch.autocast | None:
        return half_precision(self.device)

    def vector(self, output: Any, mask: torch.Tensor | None) -> torch.Tensor:
        last = output.last_hidden_state
        if hasattr(self.body, "text_model") and output.pooler_output is not None:  # what it matches with texts
            return torch.as_tensor(output.pooler_output)
        if last.ndim == 3 and self.first_token:
            return torch.as_tensor(last[:, 0].clone())
        return pooled(last.movedim(3, 1) if self.channels_last and last.ndim == 4 else last, mask)

    @staticmethod
    def hub_inputs(folder: Path, config: Any) -> Prepare:
        """How contents become the inputs of the user's Hugging Face classifier."""
        raise NotImplementedError

    @staticmethod
    def module_inputs(module: torch.nn.Module, medium: Any, device: str) -> Prepare:
        """How they become the input of the user's own module, unless it has a `preprocess` method."""
        return list

    def prepared(self, contents: Sequence[Content]) -> Sequence[Any]:
        """The items that go into batches."""
        return self.pieces(contents).items

    def pieces(self, contents: Sequence[Content]) -> Pieces:
        """The work that comes before batching, such as tokenising, and cutting what is too long."""
        return Pieces(contents)

    def batches(self, items: Sequence[Any]) -> list[list[int]]:
        return by_count(items, self.device)

    def inputs(self, batch: Sequence[Any]) -> dict[str, torch.Tensor]:
        raise NotImplementedError

    def forward(self, contents: Sequence[Content]) -> dict[str, torch.Tensor]:
        if (pieces := self.pieces(contents)).shares is None:
            return self._outputs(pieces.items)
        arrays = in_batches(pieces.items, self.batches(pieces.items), self._outputs)  # only ever without gradients
        return {name: torch.as_tensor(pieces.averaged(array), device=self.device) for name, array in arrays.items()}

    @torch.inference_mode()
    def encode(self, contents: Sequence[Content]) -> dict[str, Array]:
        return self._encoded(self.pieces(contents))

    def _encoded(self, pieces: Pieces) -> dict[str, Array]:
        def finite(values: torch.Tensor) -> torch.Tensor:
            """On the device, which converts to half precision far faster than NumPy."""
            values = values.float().clamp_(-6e4, 6e4).nan_to_num_()
            return values.half() if pieces.shares is None else values

        batches = self.batches(pieces.items)
        with quick_layers(self.device):
            arrays = in_batches(pieces.items, batches, self._outputs, finish=finite, precision=self.precision())
        return {name: pieces.averaged(array).astype(np.float16, copy=False) for name, array in arrays.items()}

    def _outputs(self, batch: Sequence[Any]) -> dict[str, torch.Tensor]:
        inputs = self.inputs(batch)
        output, mask = self.tower(**inputs, output_hidden_states=True), inputs.get("attention_mask")
        depth = len(output.hidden_states) - 1
        earlier = {f"layer/{n}": pooled(output.hidden_states[n], mask) for n in (depth // 2, 3 * depth // 4)}
        return {**earlier, "embeddings": self.vector(output, mask)}
