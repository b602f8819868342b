"""Model outputs for the rows of a corpus: with no model yet, and with our own head."""

from dataclasses import dataclass

import numpy as np

from labelsift.errors import LabelsiftError
from labelsift.models.corpus import Corpus
from labelsift.models.extractor import Extractor
from labelsift.models.head import Head, softmax
from labelsift.outputs import Need
from labelsift.types import Array

DROPOUT = 0.25


@dataclass(eq=False)
class Untrained:
    """What the content alone gives."""

    corpus: Corpus

    @property
    def offers(self) -> frozenset[Need]:
        return frozenset({"embeddings", "images" if self.corpus.modality == "image" else "texts"})

    def keys(self, rows: Array) -> Array:
        return np.array([self.corpus.keys[row] for row in rows], dtype=str)

    def embeddings(self, rows: Array) -> Array:
        return self.corpus.embeddings(rows)

    def probs(self, rows: Array) -> Array:
        raise LabelsiftError("There is no model yet. A selector that uses one must list `model` among its needs.")

    def activations(self, rows: Array) -> Array:
        return self.embeddings(rows)

    def dropout(self, rows: Array, samples: int, seed: int) -> Array:
        return self.probs(rows)

    def held_out(self, rows: Array) -> Array:
        return self.probs(rows)


@dataclass(eq=False)
class HeadModel(Untrained):
    """A head, on the encoder that it was trained with."""

    head: Head
    encoder: Extractor

    @property
    def offers(self) -> frozenset[Need]:
        return super().offers | {"model", "activations", "dropout"}

    def probs(self, rows: Array) -> Array:
        return softmax(self.head.logits(self.activations(rows)))

    def activations(self, rows: Array) -> Array:
        return self.head.features(self.corpus.column(self.encoder, "embeddings", rows))

    def dropout(self, rows: Array, samples: int, seed: int) -> Array:
        """The head has no hidden layer, so its inputs are dropped."""
        features = self.activations(rows)
        masks = (np.random.default_rng(seed).random((samples, features.shape[1])) >= DROPOUT) / np.float32(1 - DROPOUT)
        return np.stack([softmax(self.head.logits(features * mask)) for mask in masks], axis=1)
