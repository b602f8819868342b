"""Texts as the input of encoders; and texts, or pairs of them, as that of Hugging Face classifiers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from labelsift.core import Content, InputError
from labelsift.media.text.windows import Windows
from labelsift.networks.batches import Prepare, Tokens, by_tokens, padded
from labelsift.networks.encoder_network import Network, load_tokenizer
from labelsift.networks.pieces import Pieces
from labelsift.networks.sentence_pooling import SentencePooling
from labelsift.networks.sentence_settings import basic_settings, own_settings


class TextNetwork(Network):
    hub_task = "SequenceClassification"

    def __init__(self, folder: Path, device: str, size: int) -> None:
        super().__init__(folder, device, size)
        if self.tower.main_input_name == "pixel_values":
            raise InputError(f"The model in {folder} does not encode texts. Set another `encoder`.")
        self.tokenizer = load_tokenizer(folder)
        self.reading = basic_settings(folder)
        self.pooling = SentencePooling(self.reading, 0)

    def amend(self) -> None:
        self.reading = own_settings(self.folder)
        prompt = [] if self.reading.pools_prompt else self.pieces([""]).items[0]["input_ids"]
        skipped = len(prompt) - sum(last in self.tokenizer.all_special_ids for last in prompt[-1:])
        self.pooling = SentencePooling(self.reading, skipped).to(self.device)

    def vector(self, output: Any, mask: torch.Tensor | None) -> torch.Tensor:
        return self.pooling.forward(output.last_hidden_state, mask)

    @property
    def windows(self) -> Windows:
        how = self.reading
        return Windows.of(self.tokenizer, self.body.config, how.limit, prompt=how.prompt, lower_case=how.lower_case)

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
