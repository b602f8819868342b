"""Texts as the input of a stand-alone model. `card_code/texts.txt` cuts them as `media/text/windows.py` does."""

from pathlib import Path
from typing import Any, ClassVar

import torch

from labelsift.core import Content
from labelsift.media.text.windows import USUAL
from labelsift.networks.batches import MOST_WINDOWS
from labelsift.standalone.front import Front

_TO_GIVE = {
    "html": "The project shows HTML, which this code does not parse. Give it only the text that a page shows, with "
    "the `alt` texts of its pictures, and with single spaces between the words.\n\n",
    "dialogue": "The project shows dialogues. Give this code each as one text, with a line `author: text` for each "
    "turn, and with single spaces between the words.\n\n",
}


class TextFront(Front):
    axes: ClassVar = {
        "input_ids": {0: "windows", 1: "tokens"},
        "attention_mask": {0: "windows", 1: "tokens"},
        "shares": {0: "tasks", 1: "windows"},
    }
    code, imports, package, example = "texts.txt", "from tokenizers import Tokenizer", "tokenizers", '"A text."'

    def __init__(self, network: Any) -> None:
        """A large table of tokens is stored in half precision, which takes a third or more off the file."""
        super().__init__(network)
        for table in network.large_tables():
            table.half().register_forward_hook(lambda table, ids, rows: rows.float())

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
        output = self.network.tower(input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True)
        vectors: torch.Tensor = self.network.vector(output, attention_mask)
        return shares @ vectors

    def sample(self) -> tuple[torch.Tensor, ...]:
        """One text is padded, or the mask would be left out of the trace."""
        inputs = self.network.inputs(self.network.prepared(["One text is longer than the other.", "Yes."]))
        return inputs["input_ids"], inputs["attention_mask"], torch.eye(2)

    def save(self, folder: Path) -> dict[str, Any]:
        windows = self.network.windows
        own = windows.tokenizer.backend_tokenizer
        plain = type(own).from_str(own.to_str())
        plain.no_truncation()
        plain.no_padding()
        plain.save(str(folder / "tokenizer.json"))
        prompt = min(len(windows.tokenizer.tokenize(windows.prompt)), windows.limit // 2)
        special = plain.encode("yes").special_tokens_mask
        return {
            "prompt": windows.prompt,
            "opening_tokens": special.index(0) + prompt,
            "closing_tokens": special[::-1].index(0),
            "pad_id": windows.tokenizer.pad_token_id,
            "window_tokens": windows.limit,
            "window_characters": windows.limit * USUAL,
            "most_windows": MOST_WINDOWS,
        }

    def probes(self) -> list[tuple[Any, Content]]:
        texts = "Où est ma Carte?\n東京  OK", "The order came late. " + "yes no " * (self.network.windows.limit // 2)
        return [(text, text) for text in texts]

    def in_words(self, medium: str) -> str:
        windows = self.network.windows
        prompt = ", and the encoder's prompt" if windows.prompt else ""
        return f"""{_TO_GIVE.get(medium, "")}\
A text is tokenised by `tokenizer.json` and cut into windows of up to {windows.limit} tokens. Each window has the
special tokens{prompt}. Of a longer text, up to {MOST_WINDOWS} windows are spread from its start to its end. The
encoder's own pooling is inside `model.onnx`. It averages the vectors of a text's windows by their lengths.

| Input | Type and shape | Holds |
|---|---|---|
| `input_ids` | int64, windows × tokens | The tokens, padded on the right |
| `attention_mask` | int64, windows × tokens | 1 for a token, and 0 for padding |
| `shares` | float32, tasks × windows | Each window's share of a task. For a batch of short texts, the identity matrix |
"""
