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
from labelsift.core.errors import InputError, explain
from labelsift.core.types import Array, Content, Modality
from labelsift.networks.batches import by_count, by_tokens, half_precision, in_batches, padded, pixels, pooled

MAX_TOKENS = 512


class EncoderSpec(Protocol):
    @property
    def folder(self) -> Path: ...
    @property
    def identity(self) -> str: ...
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


def tokenize(tokenizer: Any, config: Any, texts: Sequence[Content], **options: Any) -> dict[str, Any]:
    limit = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", MAX_TOKENS), MAX_TOKENS)
    return dict(tokenizer([str(text)[: limit * 20] for text in texts], truncation=True, max_length=limit, **options))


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
        self.mean, self.std = (
            torch.tensor(own.get(f"image_{name}") or timm.get(name) or [0.5] * 3, device=self.device).view(3, 1, 1)
            for name in ("mean", "std")
        )
        self.first_token = any("cls_token" in name for name, _ in self.body.named_parameters())
        self.size = spec.size
        try:
            self.encode([Image.new("RGB", (8, 8))])
        except (ValueError, RuntimeError, AssertionError):  # this network takes only the size it was trained on
            self.size = timm["input_size"][-1] if timm else self.body.config.image_size

    def forward(self, contents: Sequence[Content]) -> dict[str, torch.Tensor]:
        return self._outputs(self._prepared(contents))

    def _outputs(self, batch: Sequence[Any]) -> dict[str, torch.Tensor]:
        inputs = self._inputs(batch)
        output = self.body(**inputs, output_hidden_states=True)
        mask, last = inputs.get("attention_mask"), output.last_hidden_state
        embeddings = last[:, 0].clone() if last.ndim == 3 and self.first_token else pooled(last, mask)
        depth = len(output.hidden_states) - 1
        earlier = {f"layer/{n}": pooled(output.hidden_states[n], mask) for n in (depth // 2, 3 * depth // 4)}
        return {**earlier, "embeddings": embeddings}

    @torch.inference_mode()
    def encode(self, contents: Sequence[Content]) -> dict[str, Array]:
        items = self._prepared(contents)
        with half_precision(self.device):
            arrays = in_batches(items, self._batches(items), self._outputs)
        return {name: np.nan_to_num(array.clip(-6e4, 6e4)).astype(np.float16) for name, array in arrays.items()}

    def _prepared(self, contents: Sequence[Content]) -> Sequence[Any]:
        """Each text's tokens, or the pictures as they are."""
        if self.tokenizer is None:
            return contents
        columns = tokenize(self.tokenizer, self.body.config, contents)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _batches(self, items: Sequence[Any]) -> list[list[int]]:
        return by_count(items, self.device) if self.tokenizer is None else by_tokens(items, self.device)

    def _inputs(self, batch: Sequence[Any]) -> dict[str, torch.Tensor]:
        if self.tokenizer is not None:
            return padded(batch, self.tokenizer.pad_token_id, self.device)
        return {"pixel_values": (pixels(batch, (self.size, self.size), "RGB", self.device) - self.mean) / self.std}


def load_encoder(spec: EncoderSpec) -> Network:
    """Kept loaded until its files change."""
    return _loaded(spec, spec.identity)


@lru_cache(maxsize=3)
def _loaded(spec: EncoderSpec, identity: str) -> Network:
    return Network(spec)


def _read(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_text("utf-8"))) if file.is_file() else {}
