"""Tokenised texts in flat arrays. From lists, a batch would take longer to make than a GPU needs to read it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np
import torch

from labelsift.core import Array

Tokens: TypeAlias = dict[str, list[int]]
CPU_TOKENS, GPU_TOKENS = 768, 32_768  # in one batch, padding included


def flat(lists: Iterable[list[int]]) -> Array:
    return np.fromiter(chain.from_iterable(lists), np.int32)


@dataclass(frozen=True, eq=False)
class TokenRows(Sequence[Tokens]):
    columns: dict[str, Array]
    """`input_ids` and the network's other inputs. Each has the values of all rows, one row after another."""
    lengths: Array
    ends: Array

    @classmethod
    def in_turn(cls, columns: dict[str, Array], lengths: Array) -> Self:
        return cls(columns, lengths, np.cumsum(lengths))

    @classmethod
    def of(cls, rows: Sequence[Tokens]) -> "TokenRows":
        if isinstance(rows, TokenRows):
            return rows
        columns = {name: flat(row[name] for row in rows) for name in rows[0]} if rows else {}
        return cls.in_turn(columns, np.array([len(row["input_ids"]) for row in rows], int))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: Any) -> Any:
        """The `Tokens` of one row."""
        end, length = self.ends.item(row), self.lengths.item(row)
        return {name: values[end - length : end].tolist() for name, values in self.columns.items()}

    def take(self, rows: list[int]) -> Self:
        return replace(self, lengths=self.lengths[rows], ends=self.ends[rows])

    def batches(self, device: torch.device) -> list[list[int]]:
        """As positions. Rows of like length go together, and the longer they are, the fewer."""
        order, batches, start = np.argsort(-self.lengths, kind="stable").tolist(), [], 0
        room = CPU_TOKENS if device.type == "cpu" else GPU_TOKENS
        while start < len(order):
            count = max(room // max(self.lengths.item(order[start]), 1), 1)
            batches.append(order[start : (start := start + count)])
        return batches

    def padded(self, pad: int, device: torch.device) -> dict[str, torch.Tensor]:
        steps = np.arange(max(self.lengths.max(), 1))
        filled, inputs = steps < self.lengths[:, None], {}
        places = ((self.ends - self.lengths)[:, None] + steps)[filled]
        for name, values in self.columns.items():
            rows = np.full(filled.shape, pad if name == "input_ids" else 0, np.int64)
            rows[filled] = values[places]
            inputs[name] = torch.from_numpy(rows).to(device)
        return inputs
