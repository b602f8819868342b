"""A question-answering model's outputs."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from labelsift.core.types import Array
from labelsift.models.base import StructuredModel
from labelsift.networks.user_network import UserNetwork
from labelsift.outputs import AnswerUnits, Need
from labelsift_connectors.labels import Span, of_spans


@dataclass(eq=False)
class Answerer(StructuredModel):
    """Each task has one part, whose outcomes are the likeliest spans."""

    model: UserNetwork
    is_users: ClassVar[bool] = True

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
