"""Run Hugging Face and timm networks as encoders."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
import transformers
from PIL import Image

from labelsift.compute.devices import pick_device
from labelsift.errors import InputError, explain
from labelsift.models.batches import half_precision, in_batches, pixels, pooled
from labelsift.types import Array, Content, Modality

MAX_TOKENS = 512


class EncoderSpec(Protocol):
    @property
    def folder(self) -> Path: ...
    @property
    def modality(self) -> Modality: ...
    @property
    def size(self) -> int: ...
    @property
    def device(self) -> str: ...
    def __hash__(self) -> int: ...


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


def tokenize(tokenizer: Any, config: Any, texts: Sequence[Content]) -> dict[str, torch.Tensor]:
    limit = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", MAX_TOKENS), MAX_TOKENS)
    heads = [str(text)[: limit * 20] for text in texts]
    return dict(tokenizer(heads, padding=True, truncation=True, max_length=limit, return_tensors="pt"))


def load_tokenizer(folder: Path) -> Any:
    tokenizer = from_folder(transformers.AutoTokenizer, folder)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer


class Network(torch.nn.Module):
    """An encoder with its own preparation of pictures or text."""

    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__()
        self.device = pick_device(spec.device)
        self.body = from_folder(transformers.AutoModel, spec.folder, use_safetensors=True, dtype=torch.float32)
        self.body.to(self.device).eval()
        self.tokenizer = None
        if (self.body.main_input_name == "pixel_values") != (spec.modality == "image"):
            raise InputError(f"The model in {spec.folder} does not encode {spec.modality}s. Set another `encoder`.")
        if spec.modality == "text":
            self.tokenizer = load_tokenizer(spec.folder)
            self.first_token = _read(spec.folder / "1_Pooling/config.json").get("pooling_mode_cls_token", False)
        else:
            self._set_up_pictures(spec)

    def _set_up_pictures(self, spec: EncoderSpec) -> None:
        own = _read(spec.folder / "preprocessor_config.json")
        timm = _read(spec.folder / "config.json").get("pretrained_cfg", {})
        self.mean = torch.tensor(own.get("image_mean") or timm.get("mean") or [0.5] * 3).view(3, 1, 1)
        self.std = torch.tensor(own.get("image_std") or timm.get("std") or [0.5] * 3).view(3, 1, 1)
        self.size = spec.size
        try:
            self.encode([Image.new("RGB", (8, 8))])
        except (ValueError, RuntimeError, AssertionError):  # this network takes only the size it was trained on
            self.size = timm["input_size"][-1] if timm else self.body.config.image_size

    def forward(self, contents: Sequence[Content]) -> dict[str, torch.Tensor]:
        inputs = {name: value.to(self.device) for name, value in self._inputs(contents).items()}
        output = self.body(**inputs, output_hidden_states=True)
        mask, last = inputs.get("attention_mask"), output.last_hidden_state
        if last.ndim == 3 and (self.tokenizer is None or self.first_token) and self._has_class_token():
            embeddings = last[:, 0]
        else:
            embeddings = pooled(last, mask)
        depth = len(output.hidden_states) - 1
        earlier = {f"layer/{n}": pooled(output.hidden_states[n], mask) for n in (depth // 2, 3 * depth // 4)}
        return {**earlier, "embeddings": embeddings}

    @torch.inference_mode()
    def encode(self, contents: Sequence[Content]) -> dict[str, Array]:
        with half_precision(self.device):
            arrays = in_batches(contents, self)
        return {name: np.nan_to_num(array.clip(-6e4, 6e4)).astype(np.float16) for name, array in arrays.items()}

    def _has_class_token(self) -> bool:
        return self.tokenizer is not None or any("cls_token" in name for name, _ in self.body.named_parameters())

    def _inputs(self, contents: Sequence[Content]) -> dict[str, torch.Tensor]:
        if self.tokenizer is not None:
            return tokenize(self.tokenizer, self.body.config, contents)
        return {"pixel_values": (pixels(contents, (self.size, self.size)) - self.mean) / self.std}


@lru_cache(maxsize=3)
def load_encoder(spec: EncoderSpec) -> Network:
    return Network(spec)


def _read(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_text("utf-8"))) if file.is_file() else {}
