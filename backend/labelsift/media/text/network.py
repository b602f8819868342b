"""Texts as the input of encoders and of Hugging Face classifiers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from labelsift.core import Content, InputError
from labelsift.networks.batches import Prepare, Tokens, by_tokens, padded
from labelsift.networks.encoder_network import Network, load_tokenizer
from labelsift.networks.sentence_pooling import SentencePooling
from labelsift.networks.sentence_settings import MAX_TOKENS, basic_settings, own_settings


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
        prompt = [] if self.reading.pools_prompt else self.prepared([""])[0]["input_ids"]
        skipped = len(prompt) - sum(last in self.tokenizer.all_special_ids for last in prompt[-1:])
        self.pooling = SentencePooling(self.reading, skipped).to(self.device)

    def vector(self, output: Any, mask: torch.Tensor | None) -> torch.Tensor:
        return self.pooling.forward(output.last_hidden_state, mask)

    def prepared(self, contents: Sequence[Content]) -> list[Tokens]:
        texts = [self.reading.prompt + str(text) for text in contents]
        texts = [text.lower() for text in texts] if self.reading.lower_case else texts
        columns = tokenize(self.tokenizer, self.body.config, texts, self.reading.limit)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def batches(self, items: Sequence[Tokens]) -> list[list[int]]:
        return by_tokens(items, self.device)

    def inputs(self, batch: Sequence[Tokens]) -> dict[str, torch.Tensor]:
        return padded(batch, self.tokenizer.pad_token_id, self.device)

    @staticmethod
    def hub_inputs(folder: Path, config: Any) -> Prepare:
        tokenizer = load_tokenizer(folder)
        if getattr(config, "pad_token_id", None) is None:
            config.pad_token_id = tokenizer.pad_token_id
        return partial(tokenize, tokenizer, config, padding=True, return_tensors="pt")


def tokenize(
    tokenizer: Any, config: Any, texts: Sequence[Content], limit: int = MAX_TOKENS, **options: Any
) -> dict[str, Any]:
    limit = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", limit), limit)
    return dict(tokenizer([str(text)[: limit * 20] for text in texts], truncation=True, max_length=limit, **options))
