"""Read texts of any length in overlapping windows, word by word."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import torch

from labelsift.core import Array, InputError
from labelsift.networks.batches import Tokens, by_tokens, halving, padded

WIDTH, OVERLAP = 384, 96
QUESTION = 64


@dataclass(frozen=True, eq=False)
class Window:
    inputs: Tokens
    first: int
    """Where the text's own tokens begin among `inputs`."""
    tokens: range
    """Which of the text's tokens it holds."""


@dataclass(frozen=True, eq=False)
class Windowed:
    text: str
    offsets: Array
    """Tokens × 2, in code points. Combining marks, which some tokenizers drop, count with the token before them."""
    word_starts: Array
    """The tokens that begin a word."""
    windows: list[Window]

    @property
    def words(self) -> Array:
        ends = np.append(self.word_starts[1:], len(self.offsets)) - 1
        return np.column_stack([self.offsets[self.word_starts, 0], self.offsets[ends, 1]]).astype(np.int32)


def windowed(tokenizer: Any, text: str, question: str | None = None) -> Windowed:
    """An empty text gets one stand-in token, with no extent."""
    if not tokenizer.is_fast:
        raise InputError("This model's tokenizer gives no offsets. Use one that has a tokenizer.json.")
    if question is not None:
        ends = tokenizer(question, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"][:QUESTION]
        question = question[: ends[-1][1]] if ends else "?"
    for written in (text, "."):
        whole = tokenizer(
            *([written] if question is None else [question, written]), return_offsets_mapping=True, verbose=False
        )
        if own := [n for n, part in enumerate(whole.sequence_ids()) if part == (question is not None)]:
            break
    first, last, words = own[0], own[-1] + 1, whole.word_ids()
    offsets = [_widened(text, *pair) if written is text else (0, 0) for pair in whole.pop("offset_mapping")[first:last]]
    room = min(WIDTH, tokenizer.model_max_length) - (len(words) - len(own))
    step = max(room - OVERLAP, room // 2)
    windows = []
    for start in range(0, max(len(own) - room, 0) + step, step):
        kept = range(start, min(start + room, len(own)))
        inputs = {
            name: [*row[:first], *row[first + kept.start : first + kept.stop], *row[last:]]
            for name, row in whole.items()
        }
        windows.append(Window(inputs, first, kept))
    starts = [n - first for n in own if n == first or words[n] != words[n - 1] or _breaks(text, offsets, n - first)]
    return Windowed(text, np.array(offsets, int), np.array(starts, int), windows)


def _widened(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end - 1 and text[start].isspace():
        start += 1
    while end < len(text) and unicodedata.category(text[end]).startswith("M"):
        end += 1
    return start, end


def _breaks(text: str, offsets: list[tuple[int, int]], token: int) -> bool:
    """Some tokenizers split only at spaces, and some leave an emoji joined to a name."""
    start = offsets[token][0]
    return start > offsets[token - 1][0] and _wordy(text[start - 1]) != _wordy(text[start])


def _wordy(letter: str) -> bool:
    return unicodedata.category(letter)[0] in "LMN"


def by_token(
    texts: Sequence[Windowed], run: Callable[[dict[str, torch.Tensor]], torch.Tensor], pad: int, device: torch.device
) -> list[torch.Tensor]:
    """For each text, tokens × what `run` gives for a token.

    Where windows overlap, each gives the half nearer its middle.
    """
    windows = [window for text in texts for window in text.windows]
    found: dict[int, torch.Tensor] = {}
    for part in by_tokens([window.inputs for window in windows], device):
        halves = halving([windows[n].inputs for n in part], lambda some: run(padded(some, pad, device)))
        for n, states in zip(part, chain(*halves), strict=True):
            found[n] = states[windows[n].first : windows[n].first + len(windows[n].tokens)]
    results, at = [], 0
    for text in texts:
        spans = [window.tokens for window in text.windows]
        cuts = [
            0,
            *((one.stop + after.start) // 2 for one, after in pairwise(spans)),
            spans[-1].stop,
        ]
        results.append(
            torch.cat([found[at + n][cuts[n] - own.start : cuts[n + 1] - own.start] for n, own in enumerate(spans)])
        )
        at += len(spans)
    return results
