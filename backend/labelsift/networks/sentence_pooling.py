"""From the states of a text's tokens to its vector, as a sentence-transformers model prescribes."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from labelsift.core import InputError, explain
from labelsift.networks.hub import json_in
from labelsift.networks.sentence_settings import SentenceSettings


class SentencePooling(nn.Module):
    """Fine-tuning leaves its weights as they are. `skipped` tokens at the start of each text are not pooled."""

    def __init__(self, settings: SentenceSettings, skipped: int) -> None:
        super().__init__()
        self.modes, self.width, self.skipped = settings.modes, settings.width, skipped
        self.steps = nn.Sequential(*(_Dense(one.folder) if one.content else _Normalize() for one in settings.steps))
        self.requires_grad_(False)

    def forward(self, states: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
        kept = torch.ones_like(states[..., :1]) if mask is None else mask[..., None].to(states.dtype, copy=True)
        kept[:, : self.skipped] = 0
        vectors: torch.Tensor = self.steps(torch.cat([_pooled(mode, states, kept) for mode in self.modes], 1))
        return vectors[:, : self.width]


def _pooled(mode: str, states: torch.Tensor, kept: torch.Tensor) -> torch.Tensor:
    weights = kept * torch.arange(1.0, states.shape[1] + 1, device=states.device)[:, None]
    if mode in ("cls", "lasttoken"):
        return states.take_along_dim((kept if mode == "cls" else weights).argmax(1, keepdim=True), 1)[:, 0]
    if mode == "max":
        return states.masked_fill(kept == 0, -6e4).amax(1)
    weights = weights if mode == "weightedmean" else kept
    total = weights.sum(1).clamp(min=1)
    return (states * weights).sum(1) / (total.sqrt() if mode == "mean_sqrt_len_tokens" else total)


class _Dense(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        said = json_in(folder / "config.json")
        try:
            self.linear = nn.Linear(*(sides := (said["in_features"], said["out_features"])), said.get("bias", True))
            self.residual: nn.Module | None = None
            if said.get("use_residual"):
                self.residual = nn.Identity() if sides[0] == sides[1] else nn.Linear(*sides, bias=False)
            self.activation = getattr(nn, said.get("activation_function", "Tanh").rpartition(".")[2])()
            self.load_state_dict(load_file(folder / "model.safetensors"))
        except (KeyError, AttributeError, TypeError, RuntimeError, OSError, SafetensorError) as error:
            raise InputError(
                f"The layer in {folder} cannot be loaded ({explain(error)}). It must be a plain Dense layer with"
                " safetensors weights: save the model again with sentence-transformers, or set another `encoder`."
            ) from None

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return torch.as_tensor(self.activation(self.linear(vectors)) + (self.residual(vectors) if self.residual else 0))


class _Normalize(nn.Module):
    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return nn.functional.normalize(vectors)
