"""The fuzzy oracle: encode inputs and output into [0, 1], learn the mapping, and decode."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from labelsift import compute
from labelsift.compute.fuzzy import Partition, defuzzify, fuzzify, peaks
from labelsift.compute.vectors import blocks, unit
from labelsift.core import Array
from labelsift.media import Corpus
from labelsift.models.base import StructuredModel
from labelsift.models.embedder import Embedder
from labelsift.models.emphasis import embedder_for
from labelsift.models.head import folds_of
from labelsift.networks import Encoder

OUTPUT_SETS = 5
FALSE_ALARMS = 0.005  # the share of held-out labels that lie outside the tolerance


@dataclass(eq=False)
class Oracle(StructuredModel):
    embedder: Embedder
    stored: dict[str, Array]
    gives = frozenset({"model", "numbers"})

    @classmethod
    def fit(
        cls, corpus: Corpus, labels_of: Callable[[Array], list[str]], encoder: Encoder, rows: Array, values: Array
    ) -> "Oracle":
        stored = {"output": peaks(values, OUTPUT_SETS)}
        levels = fuzzify(values, stored["output"])
        embedder = embedder_for(corpus, encoder, rows, np.column_stack([levels, 1 - levels]))
        if corpus.tabular:
            sets = min(max(round(len(rows) ** 0.33), 3), 24)
            stored |= vars(Partition.fit(corpus.read(encoder, "cells", rows), sets))
        else:
            stored |= embedder.weights() | {"centre": embedder.centre(corpus, rows)}
        oracle = cls(corpus, (), labels_of, embedder, stored)
        stored |= compute.ensemble.train(oracle._inputs(rows), levels, oracle._folds(rows), corpus.device)
        expected, spread = oracle.unseen(rows)
        ratios = abs(values - expected) / spread
        # Wrong labels in the tail must not widen the tolerance without end.
        stored["factor"] = np.array([max(min(np.quantile(ratios, 1 - FALSE_ALARMS), 4 * np.quantile(ratios, 0.9)), 1)])
        stored["usual"] = np.array([np.median(spread)])
        return oracle

    def weights(self) -> dict[str, Array]:
        return self.stored

    def expectations(self, rows: Array) -> Array:
        expected, spread = self._expected(rows)
        given = np.full(len(rows), np.nan) if self.corpus.outputs is None else self.corpus.outputs[rows]
        return np.column_stack([expected, spread * self.stored["factor"], given])

    def answer_block(self, rows: Array) -> tuple[list[str], Array]:
        """Confidence is one half for a task of the usual spread."""
        expected, spread = self._expected(rows)
        return _worded(expected, spread), self.stored["usual"] / (self.stored["usual"] + spread)

    def held_back(self, rows: Array, codes: Array) -> list[str]:
        return _worded(*self.unseen(rows))

    def unseen(self, rows: Array) -> tuple[Array, Array]:
        """For labelled rows: the value and its spread from the member that did not train on them."""
        outputs = self._outputs(rows)
        return self._decoded(outputs, outputs[self._folds(rows), np.arange(len(rows)), 0])

    def _expected(self, rows: Array) -> tuple[Array, Array]:
        outputs = self._outputs(rows)
        return self._decoded(outputs, np.median(outputs[..., 0], axis=0))

    def _decoded(self, outputs: Array, middle: Array) -> tuple[Array, Array]:
        knots, reach = self.stored["output"], np.exp(outputs[..., 1].mean(0).clip(-12, 0)) + outputs[..., 0].std(0)
        middle = middle.clip(0, 1)
        spread = (defuzzify(middle + reach, knots) - defuzzify(middle - reach, knots)) / 2
        return defuzzify(middle, knots), spread + 1e-9 * max(np.nanmax(abs(knots)), 1e-9)

    def _outputs(self, rows: Array) -> Array:
        layers = {name: part for name, part in self.stored.items() if name.startswith(("weight", "bias"))}
        inputs = map(self._inputs, blocks(rows, compute.ensemble.BLOCK) or [rows])
        return np.concatenate([compute.ensemble.predict(layers, part, self.corpus.device) for part in inputs], 1)

    def _inputs(self, rows: Array) -> Array:
        if "centre" in self.stored:
            return 4 * unit(self.embedder.embeddings(self.corpus, rows), self.stored["centre"])
        partition = Partition(*(self.stored[name] for name in ("names", "knots", "categories")))
        return partition.encode(self.corpus.read(self.embedder.encoder, "cells", rows))

    def _folds(self, rows: Array) -> Array:
        return folds_of(self.corpus.keys_of(rows), compute.ensemble.MEMBERS)


def _worded(values: Array, spreads: Array) -> list[str]:
    """As labels, rounded to the second significant digit of their spread."""
    places = (1 - np.floor(np.log10(spreads))).astype(int).tolist()
    return [f"{round(value, digits) + 0:.15g}" for value, digits in zip(values.tolist(), places, strict=True)]
