"""Read texts of any length in overlapping windows, word by word."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
import torch
from torch.utils.checkpoint import checkpoint

from labelsift.compute.products import quick_layers
from labelsift.core import Array, InputError
from labelsift.networks.batches import halving, in_precision
from labelsift.networks.scripts import EMOJI_ON_WORD, RUN_TOGETHER, UNSPACED
from labelsift.networks.token_rows import TokenRows, Tokens

WIDTH, OVERLAP = 384, 96
QUESTION = 64


@dataclass(frozen=True, eq=False)
class Windowed:
    text: str
    offsets: Array
    """Tokens × 2, in code points. Combining marks, which some tokenizers drop, count with the token before them."""
    word_starts: Array
    """The tokens that begin a word."""
    windows: list[Tokens]
    shares: list[slice]
    """For each window, the tokens that are read from it. Where two overlap, each gives the half nearer its middle."""

    @property
    def words(self) -> Array:
        ends = np.append(self.word_starts[1:], len(self.offsets)) - 1
        return np.column_stack([self.offsets[self.word_starts, 0], self.offsets[ends, 1]]).astype(np.int32)


def windowed(tokenizer: Any, text: str, question: str | None = None, *, finely: bool = False) -> Windowed:
    """An empty text gets one stand-in token, with no extent.

    In scripts without spaces, each token is a word. `finely` does the same for Hangul, and parts the letters of unknown
    tokens. The user's networks were not trained so.
    """
    if not tokenizer.is_fast:
        raise InputError("This model's tokenizer gives no offsets. Use one that has a tokenizer.json.")
    if question is not None:
        ends = tokenizer(question, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"][:QUESTION]
        question = question[: ends[-1][1]] if ends else "?"
    spaced, spaces = _spelled_out(tokenizer, text) if finely else (text, np.zeros(0, int))
    for written in (spaced, "."):
        whole = tokenizer(
            *([written] if question is None else [question, written]), return_offsets_mapping=True, verbose=False
        )
        if own := [n for n, part in enumerate(whole.sequence_ids()) if part == (question is not None)]:
            break
    first, last, words = own[0], own[-1] + 1, whole.word_ids()
    pairs = np.array(whole.pop("offset_mapping")[first:last])
    pairs -= np.searchsorted(spaces, pairs)
    offsets = [_widened(text, *pair) if written is spaced else (0, 0) for pair in pairs.tolist()]
    room = min(WIDTH, tokenizer.model_max_length) - (len(words) - len(own))
    step = max(room - OVERLAP, room // 2)
    spans = [range(at, min(at + room, len(own))) for at in range(0, max(len(own) - room, 0) + step, step)]
    cuts = [0, *((one.stop + after.start) // 2 for one, after in pairwise(spans)), len(own)]
    windows, shares = [], []
    for span, (start, stop) in zip(spans, pairwise(cuts), strict=True):
        inside = slice(first + span.start, first + span.stop)
        windows.append({name: [*row[:first], *row[inside], *row[last:]] for name, row in whole.items()})
        shares.append(slice(first + start - span.start, first + stop - span.start))
    starts = [
        n - first for n in own if n == first or words[n] != words[n - 1] or _breaks(text, offsets, n - first, finely)
    ]
    return Windowed(text, np.array(offsets, int), np.array(starts, int), windows, shares)


def _spelled_out(tokenizer: Any, text: str) -> tuple[str, Array]:
    """The text with spaces put between letters where needed, and the places of those spaces in it.

    To BERT's tokenizer, all between two spaces is one unknown token if it is long, or holds an unknown character.
    """
    cuts = []
    if UNSPACED.search(text) or EMOJI_ON_WORD.search(text):
        found = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        for token, (start, end) in zip(found["input_ids"], found["offset_mapping"], strict=True):
            if token == tokenizer.unk_token_id:
                letters = (at for at in range(start + 1, end) if unicodedata.category(text[at])[0] != "M")
                cuts += [
                    at for at in letters if any(one.search(text, at - 1, at + 1) for one in (UNSPACED, EMOJI_ON_WORD))
                ]
    spaced = " ".join(text[start:end] for start, end in pairwise([0, *cuts, len(text)]))
    return spaced, np.array(cuts, int) + np.arange(len(cuts))


def _widened(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end - 1 and text[start].isspace():
        start += 1
    while end < len(text) and unicodedata.category(text[end]).startswith("M"):
        end += 1
    return start, end


def _breaks(text: str, offsets: list[tuple[int, int]], token: int, finely: bool) -> bool:
    """Some tokenizers split only at spaces, and some leave an emoji joined to a name."""
    start = offsets[token][0]
    if start <= offsets[token - 1][0]:
        return False
    if (UNSPACED if finely else RUN_TOGETHER).search(text, start - 1, start + 1):
        return start >= offsets[token - 1][1]  # a vowel sign belongs to the token before it
    return _wordy(text[start - 1]) != _wordy(text[start])


def _wordy(letter: str) -> bool:
    return unicodedata.category(letter)[0] in "LMN"


def by_token(
    texts: Sequence[Windowed],
    run: Callable[[dict[str, torch.Tensor]], torch.Tensor],
    pad: int,
    device: torch.device,
    precision: torch.autocast | None,
) -> list[torch.Tensor]:
    """For each text, tokens × what `run` gives for a token.

    If a text is longer than a batch, each batch is run again for the gradient, and only one takes memory at a time.
    """
    windows = TokenRows.of([window for text in texts for window in text.windows])
    batches = windows.batches(device)
    if torch.is_grad_enabled() and any(len(text.windows) > len(batches[0]) for text in texts):
        run = partial(checkpoint, run, use_reentrant=False)

    def halves(batch: list[int]) -> dict[int, torch.Tensor]:
        return dict(enumerate(halving(batch, lambda rows: run(windows.take(rows).padded(pad, device)))))

    found: dict[int, torch.Tensor] = {}
    with quick_layers(device):
        for batch in batches:
            found |= zip(batch, chain(*in_precision(precision, partial(halves, batch)).values()), strict=True)
    in_order = (found[n] for n in range(len(windows)))
    return [torch.cat([next(in_order)[share] for share in text.shares]) for text in texts]
