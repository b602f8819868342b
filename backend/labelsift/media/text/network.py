"""Texts as the input of encoders; and texts, or pairs of them, as that of Hugging Face classifiers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch

from labelsift.compute.threads import while_wanted
from labelsift.core import Array, Content, InputError
from labelsift.media.text.sentence_files import takes_first_token
from labelsift.media.text.windows import Windows
from labelsift.networks.batches import Prepare, bytes_in, pooled
from labelsift.networks.encoder_network import Network
from labelsift.networks.pieces import Cut, Pieces
from labelsift.networks.pretrained import load_tokenizer
from labelsift.networks.token_rows import TokenRows, Tokens

SLICE = 2_000_000  # bytes that are tokenised at once, since a token takes ten times its later room meanwhile
MANY_TOKENS = 100_000  # a vocabulary for many languages is larger, and its table is most of a network's weights


class TextNetwork(Network):
    hub_task = "SequenceClassification"

    def __init__(self, folder: Path, device: str, size: int) -> None:
        super().__init__(folder, device, size)
        if self.tower.main_input_name == "pixel_values":
            raise InputError(f"The model in {folder} does not encode texts. Set another `encoder`.")
        self.first_token = takes_first_token(folder)
        for table in self.large_tables():  # labels reach few of its rows, and training holds four copies of it
            table.requires_grad_(False)

    def large_tables(self) -> list[torch.nn.Embedding]:
        tables = (part for part in self.tower.modules() if isinstance(part, torch.nn.Embedding))
        return [table for table in tables if table.num_embeddings > MANY_TOKENS]

    @cached_property
    def tokenizer(self) -> Any:
        return load_tokenizer(self.folder)

    def vector(self, output: Any, mask: torch.Tensor | None) -> torch.Tensor:
        last: torch.Tensor = output.last_hidden_state
        return last[:, 0].clone() if self.first_token else pooled(last, mask)

    @property
    def windows(self) -> Windows:
        return Windows.of(self.tokenizer, self.body.config)

    @torch.inference_mode()
    def cut(self, contents: Sequence[Content]) -> Cut:
        starts = np.unique(np.cumsum(list(map(bytes_in, contents))) // SLICE, return_index=True)[1].tolist()
        slices = [contents[start:end] for start, end in pairwise([*starts, len(contents)])]
        return Cut(contents, while_wanted(self.pieces, slices))

    @torch.inference_mode()
    def encode(self, contents: Sequence[Content]) -> dict[str, Array]:
        first, *rest = map(self._encoded, (contents if isinstance(contents, Cut) else self.cut(contents)).slices)
        return {name: np.concatenate([part[name] for part in (first, *rest)]) for name in first} if rest else first

    def pieces(self, contents: Sequence[Content]) -> Pieces:
        return self.windows.pieces(contents)

    def batches(self, items: Sequence[Tokens]) -> list[list[int]]:
        return TokenRows.of(items).batches(self.device)

    def inputs(self, batch: Sequence[Tokens]) -> dict[str, torch.Tensor]:
        return TokenRows.of(batch).padded(self.tokenizer.pad_token_id, self.device)

    @staticmethod
    def hub_inputs(folder: Path, config: Any) -> Prepare:
        """It pads as the network expects, whatever the tokeniser was saved with.

        Most count positions from the left, a decoder finds a text's end by its own padding token, and XLNet reads the
        last position.
        """
        tokenizer, own = load_tokenizer(folder), config.get_text_config()
        saved = tokenizer.padding_side, tokenizer.pad_token_id
        tokenizer.padding_side = "left" if own.model_type == "xlnet" else "right"
        if (pad := getattr(own, "pad_token_id", None)) is not None and 0 <= pad < len(tokenizer):
            tokenizer.pad_token_id = pad
        own.pad_token_id = tokenizer.pad_token_id
        as_saved = saved == (tokenizer.padding_side, tokenizer.pad_token_id) and pad in (None, own.pad_token_id)
        return replace(Windows.of(tokenizer, config), once_spoiled=not as_saved)
