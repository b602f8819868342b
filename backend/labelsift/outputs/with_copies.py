"""Tasks and changed copies of some of them, as one source, so that a check reads both in a single pass."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from labelsift.core import Array
from labelsift.outputs.task_arrays import Need, Source


@dataclass(frozen=True, eq=False)
class WithCopies(Source):
    """Gives what checks read. The changed copy of a row has the number `~row`."""

    tasks: Source
    copies: Source
    originals: Array
    """For each row of `copies`, the row of `tasks` that it was made from."""

    @property
    def offers(self) -> frozenset[Need]:
        return self.tasks.offers

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        return self.tasks.identity(of)

    def keys(self, rows: Array) -> Array:
        return self._read(rows, lambda source, own: [source.keys(own)])[0]

    def embeddings(self, rows: Array) -> Array:
        return self._read(rows, lambda source, own: [source.embeddings(own)])[0]

    def layers(self, rows: Array) -> list[Array]:
        return self._read(rows, lambda source, own: source.layers(own))

    def check_features(self, rows: Array, name: str) -> Array:
        return self._read(rows, lambda source, own: [source.check_features(own, name)])[0]

    def _read(self, rows: Array, read: Callable[[Source, Array], list[Array]]) -> list[Array]:
        if not (copied := rows < 0).any():
            return read(self.tasks, rows)
        order = np.argsort(self.originals)
        changed = read(self.copies, order[np.searchsorted(self.originals, ~rows[copied], sorter=order)])
        if copied.all():
            return changed
        places = np.argsort(np.argsort(copied, kind="stable"))
        return [np.concatenate(pair)[places] for pair in zip(read(self.tasks, rows[~copied]), changed, strict=True)]


def original_rows(rows: Array) -> Array:
    """The rows themselves, and for a changed copy the row that it was made from."""
    return np.where(rows < 0, ~rows, rows)
