"""A question-answering model's outputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from labelsift.core import Array
from labelsift.models.base import StructuredModel, Trainable
from labelsift.networks import UserNetwork
from labelsift.outputs import AnswerUnits, Need
from labelsift_connectors.labels import Span, as_spans, of_spans


@dataclass(eq=False)
class Answerer(StructuredModel):
    """Each task has one answer unit, whose outcomes are the likeliest spans."""

    model: UserNetwork
    is_users = True

    @property
    def offers(self) -> frozenset[Need]:
        """Questions on one passage would pass for near copies, so that check gets no content."""
        return (super().offers - {"content"}) | {"model", "parts", "activations"}

    def parts(self, rows: Array) -> AnswerUnits:
        return AnswerUnits(self.corpus.column(self.model, "probs", rows).astype(float), np.ones(len(rows), int))

    def traces(self, rows: Array) -> Array:
        return self.corpus.read(self.model, "layer/answer", rows)

    def answer_block(self, rows: Array) -> tuple[list[str], Array]:
        spans, texts = (self.corpus.read(self.model, name, rows) for name in ("span", "text"))
        answers = [
            of_spans([Span(start, end, self.classes[0], text.tobytes().decode())] if end > start else [])
            for (start, end), text in zip(spans.tolist(), texts, strict=True)
        ]
        return answers, self.parts(rows).probs[:, 0]

    def trainable(self, codes: Array) -> Trainable:
        import torch

        reader: Any = self.model.network.copied()

        def loss(rows: Array) -> torch.Tensor:
            """Any of a label's answers will do."""
            texts, losses = reader.read([self.corpus.load(row) for row in rows]), []
            by_text = zip(texts, reader.states(texts, hidden=False), self.labels_of(codes[rows]), strict=True)
            for text, states, label in by_text:
                spans, logits = np.array([span[:2] for span in as_spans(label)]), states.log_softmax(0)
                firsts = np.searchsorted(text.offsets[:, 1], spans[:, 0], "right").clip(max=len(logits) - 1)
                lasts = (np.searchsorted(text.offsets[:, 0], spans[:, 1]) - 1).clip(0)
                losses.append(-(logits[firsts, 0] + logits[lasts, 1]).logsumexp(0))
            return torch.stack(losses).mean()

        return Trainable(reader.body, loss)
