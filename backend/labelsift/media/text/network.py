"""Texts as the input of encoders; and texts, or pairs of them, as that of Hugging Face classifiers."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from labelsift.core import Array, Content, InputError
from labelsift.media.text.sentence_files import takes_first_token
from labelsift.media.text.windows import Windows
from labelsift.networks.batches import Prepare, Tokens, by_tokens, padded, pooled
from labelsift.networks.encoder_network import Network, load_tokenizer
from labelsift.networks.pieces import Pieces

SLICE = 2048  # texts


class TextNetwork(Network):
    hub_task = "SequenceClassification"

    def __init__(self, folder: Path, device: str, size: int) -> None:
        super().__init__(folder, device, size)
        if self.tower.main_input_name == "pixel_values":
            raise InputError(f"The model in {folder} does not encode texts. Set another `encoder`.")
        self.first_token = takes_first_token(folder)

    @cached_property
    def tokenizer(self) -> Any:
        return load_tokenizer(self.folder)

    def vector(self, output: Any, mask: torch.Tensor | None) -> torch.Tensor:
        last: torch.Tensor = output.last_hidden_state
        return last[:, 0].clone() if self.first_token else pooled(last, mask)

    @property
    def windows(self) -> Windows:
        return Windows.of(self.tokenizer, self.body.config)

    def encode(self, contents: Sequence[Content]) -> dict[str, Array]:
        """In slices, since the shares of long texts' windows take room with the square of their number."""
        parts = [Network.encode(self, contents[at : at + SLICE]) for at in range(0, len(contents), SLICE)]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def pieces(self, contents: Sequence[Content]) -> Pieces:
        return self.windows.pieces(contents)

    def batches(self, items: Sequence[Tokens]) -> list[list[int]]:
        return by_tokens(items, self.device)

    def inputs(self, batch: Sequence[Tokens]) -> dict[str, torch.Tensor]:
        return padded(batch, self.tokenizer.pad_token_id, self.device)

    @staticmethod
    def hub_inputs(folder: Path, config: Any) -> Prepare:
        tokenizer = load_tokenizer(folder)
        if getattr(config, "pad_token_id", None) is None:
            config.pad_token_id = tokenizer.pad_token_id
        return Windows.of(tokenizer, config)
