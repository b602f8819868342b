"""How one model reads tasks: through its encoder, and with its emphasis where their vectors have several blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from labelsift.core import Array, Weights
from labelsift.media import Corpus
from labelsift.networks import Encoder


@dataclass(frozen=True, eq=False)
class Embedder:
    encoder: Encoder
    emphasis: Array | None = None

    @classmethod
    def stored_in(cls, weights: Weights, encoder: Encoder) -> Self:
        return cls(encoder, weights.get("emphasis"))

    def weights(self) -> dict[str, Array]:
        return {} if self.emphasis is None else {"emphasis": self.emphasis}

    @property
    def key(self) -> tuple[str, bytes]:
        return self.encoder.identity, b"" if self.emphasis is None else self.emphasis.tobytes()

    def embeddings(self, corpus: Corpus, rows: Array) -> Array:
        return self._mixed(corpus, corpus.embeddings(rows, self.encoder))

    def centre(self, corpus: Corpus, rows: Array) -> Array:
        return self._mixed(corpus, corpus.centre(rows, self.encoder)[None])[0, :]

    def words(self, corpus: Corpus, texts: Sequence[str]) -> Array | None:
        return None if (words := corpus.words(texts, self.encoder)) is None else self._mixed(corpus, words)

    def suits_neighbours(self, corpus: Corpus) -> bool:
        """Neighbours share a topic, not how their inputs relate. So some input must say more than any comparison."""
        inputs = len(corpus.inputs)
        return not inputs or (self.emphasis is not None and self.emphasis.diagonal().argmax().item() < inputs)

    def _mixed(self, corpus: Corpus, vectors: Array) -> Array:
        if self.emphasis is None or (blocks := corpus.blocks(self.encoder)) is None:
            return vectors
        return blocks.mixed(vectors, self.emphasis)
