"""Run Hugging Face and timm networks as encoders."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
import transformers

from labelsift.compute.devices import pick_device
from labelsift.core import Array, Content, InputError, explain
from labelsift.networks.batches import Prepare, by_count, half_precision, in_batches, pooled


def from_folder(loader: Any, folder: Path, **options: Any) -> Any:
    """`from_pretrained`, quietly, from local files only, and never running the model's own code."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader.from_pretrained(folder, local_files_only=True, trust_remote_code=False, **options)
    except Exception as error:  # transformers raises many types for a folder that it cannot use
        raise InputError(
            f"The model in {folder} cannot be loaded ({explain(error)}). "
            "Check that it suits this project's data and needs no code of its own."
        ) from None


def load_tokenizer(folder: Path) -> Any:
    tokenizer = from_folder(transformers.AutoTokenizer, folder)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer


class Network(torch.nn.Module):
    """A pretrained encoder in memory. A subclass for each medium says how contents become its inputs."""

    hub_task: ClassVar[str]
    """What follows `AutoModelFor` in the name of Hugging Face's classifier for the medium."""
    first_token = False
    """The first token's state stands for the whole input; otherwise the mean of all does."""

    def __init__(self, folder: Path, device: str, size: int) -> None:
        super().__init__()
        self.folder, self.device, self.size = folder, pick_device(device), size
        self.body = from_folder(transformers.AutoModel, folder, use_safetensors=True, dtype=torch.float32)
        self.body.to(self.device).eval()

    @staticmethod
    def hub_inputs(folder: Path, config: Any) -> Prepare:
        """How contents become the inputs of the user's Hugging Face classifier."""
        raise NotImplementedError

    @staticmethod
    def module_inputs(module: torch.nn.Module, medium: Any, device: str) -> Prepare:
        """How they become the input of the user's own module, unless it has a `preprocess` method."""
        return list

    def prepared(self, contents: Sequence[Content]) -> Sequence[Any]:
        """The work that comes before batching, such as tokenising."""
        return contents

    def batches(self, items: Sequence[Any]) -> list[list[int]]:
        return by_count(items, self.device)

    def inputs(self, batch: Sequence[Any]) -> dict[str, torch.Tensor]:
        raise NotImplementedError

    def settings(self, name: str) -> dict[str, Any]:
        """One of the JSON files beside the weights; empty if it is not there."""
        return dict(json.loads(file.read_bytes())) if (file := self.folder / name).is_file() else {}

    def forward(self, contents: Sequence[Content]) -> dict[str, torch.Tensor]:
        return self._outputs(self.prepared(contents))

    @torch.inference_mode()
    def encode(self, contents: Sequence[Content]) -> dict[str, Array]:
        items = self.prepared(contents)
        with half_precision(self.device):
            arrays = in_batches(items, self.batches(items), self._outputs)
        return {name: np.nan_to_num(array.clip(-6e4, 6e4)).astype(np.float16) for name, array in arrays.items()}

    def _outputs(self, batch: Sequence[Any]) -> dict[str, torch.Tensor]:
        inputs = self.inputs(batch)
        output = self.body(**inputs, output_hidden_states=True)
        mask, last = inputs.get("attention_mask"), output.last_hidden_state
        embeddings = last[:, 0].clone() if last.ndim == 3 and self.first_token else pooled(last, mask)
        depth = len(output.hidden_states) - 1
        earlier = {f"layer/{n}": pooled(output.hidden_states[n], mask) for n in (depth // 2, 3 * depth // 4)}
        return {**earlier, "embeddings": embeddings}
