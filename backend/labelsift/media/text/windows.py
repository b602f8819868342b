"""Cut texts, or pairs of texts, into the windows of tokens that a network reads. A long one is sampled evenly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, Self

import numpy as np
import torch

from labelsift.core import Array, Content
from labelsift.media.text.sentence_files import MAX_TOKENS
from labelsift.networks.batches import MOST_WINDOWS, SHARES
from labelsift.networks.pieces import Pieces
from labelsift.networks.token_rows import TokenRows, Tokens, flat

USUAL, LONGEST = 6, 20  # characters for each token: more than prose has, and more than any text has


@dataclass(frozen=True)
class Windows:
    tokenizer: Any
    limit: int
    """Tokens in a window."""
    prompt: str = ""
    """It opens each window."""
    once_spoiled: bool = False
    """Release 0.1.0 padded them otherwise."""

    @classmethod
    def of(cls, tokenizer: Any, config: Any, limit: int = MAX_TOKENS, prompt: str = "") -> Self:
        positions = getattr(config, "max_position_embeddings", -1)  # XLNet, too, says -1 for no limit
        return cls(tokenizer, min(tokenizer.model_max_length, positions if positions > 0 else limit, limit), prompt)

    def __call__(self, contents: Sequence[Content]) -> dict[str, Any]:
        """As the input of a classifier."""
        pieces = self.pieces(contents)
        inputs = dict(self.tokenizer.pad(list(pieces.items), return_tensors="pt"))
        return inputs if pieces.shares is None else inputs | {SHARES: torch.from_numpy(pieces.shares.toarray())}

    def pieces(self, contents: Sequence[Content]) -> Pieces:
        """A window counts by its length."""
        starts, fits = self._starts(contents)
        if fits.all():
            return Pieces(starts)
        groups = [[starts[n]] if fits[n] else self._across(one) for n, one in enumerate(contents)]
        pieces = Pieces.of(groups, [[max(len(window["input_ids"]), 1) for window in group] for group in groups])
        return Pieces(TokenRows.of(pieces.items), pieces.shares)

    def outgrown(self, contents: Sequence[Content]) -> list[bool]:
        """For each, whether its first window leaves no room."""
        return list((~self._starts(contents)[1]).tolist())

    def _texts(self, content: Content) -> list[str]:
        first, *rest = (str(one or "") for one in (content if isinstance(content, tuple) else [content]))
        return [self.prompt + first, *rest]

    def _starts(self, contents: Sequence[Content]) -> tuple[TokenRows, Array]:
        """The first window of each content, and whether the whole fits in it."""
        if set(map(type, contents)) <= {str}:
            sides = [[self.prompt + one for one in contents]]
        else:
            sides = [list(side) for side in zip(*map(self._texts, contents), strict=True)]
        most, sizes = self.limit * LONGEST, np.max([list(map(len, side)) for side in sides], axis=0)
        rows = self._tokenised([[text[:most] for text in side] for side in sides])
        return rows, (rows.lengths < self.limit) & (sizes <= most)

    def _tokenised(self, sides: list[list[str]]) -> TokenRows:
        """Cut to the limit. A fast tokeniser is called without its wrapper, which takes as long again."""
        if not self.tokenizer.is_fast:
            lists = self.tokenizer(*sides, truncation=True, max_length=self.limit)
            return TokenRows.of([dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)])
        backend = self.tokenizer.backend_tokenizer
        backend.no_padding()  # the wrapper sets both again whenever it is called
        backend.enable_truncation(self.limit, direction=self.tokenizer.truncation_side)
        found = backend.encode_batch_fast(list(zip(*sides, strict=True)) if sides[1:] else sides[0])
        ids, lengths = flat(map(attrgetter("ids"), found)), np.fromiter(map(len, found), int)
        columns = {"input_ids": ids}
        if "token_type_ids" in self.tokenizer.model_input_names:  # single texts all follow one template
            is_typed = sides[1:] or (found and any(found[lengths.argmax()].type_ids))
            columns["token_type_ids"] = flat(one.type_ids for one in found) if is_typed else np.zeros_like(ids)
        if "attention_mask" in self.tokenizer.model_input_names:
            columns["attention_mask"] = np.ones_like(ids)
        return TokenRows.in_turn(columns, lengths)

    def _across(self, content: Content) -> list[Tokens]:
        """Every window has the special tokens, the prompt, and a stretch of each text."""
        sides = [[self._thinned(text)] for text in self._texts(content)]
        found = self.tokenizer(*sides, return_special_tokens_mask=True, verbose=False)
        whole = {name: rows[0] for name, rows in found.items()}
        fixed = np.array(whole.pop("special_tokens_mask"), bool)
        fixed[np.flatnonzero(~fixed)[: min(len(self.tokenizer.tokenize(self.prompt)), self.limit // 2)]] = True
        runs = [list(run) for is_fixed, run in groupby(range(len(fixed)), fixed.__getitem__) if not is_fixed]
        free, rooms = self.limit - int(fixed.sum()), list[int]()
        for n, run in enumerate(runs := sorted(runs, key=len)):  # what the shorter text leaves goes to the longer
            rooms.append(min(len(run), (free - sum(rooms)) // (len(runs) - n)))
        count = min(math.ceil(len(runs[-1]) / rooms[-1]), MOST_WINDOWS) if runs else 1
        stretches = [_stretches(run, room, count) for run, room in zip(runs, rooms, strict=True)]
        kept = (sorted(chain(np.flatnonzero(fixed).tolist(), *(own[n] for own in stretches))) for n in range(count))
        return [{name: [row[at] for at in places] for name, row in whole.items()} for places in kept]

    def _thinned(self, text: str) -> str:
        """Of a huge text, only stretches are tokenised."""
        width = self.limit * USUAL
        return text if len(text) <= MOST_WINDOWS * width else " ".join(_stretches(text, width, MOST_WINDOWS))


def _stretches(whole: Any, width: int, count: int) -> list[Any]:
    """One after another if that many cover it; otherwise spread from its very start to its very end."""
    last = (count - 1) * width if math.ceil(len(whole) / width) == count else len(whole) - width
    return [whole[start : start + width] for start in np.linspace(0, last, count).round().astype(int).tolist()]
