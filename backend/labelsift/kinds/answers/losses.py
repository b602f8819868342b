"""The loss for fine-tuning a question-answering model."""

import copy
from dataclasses import replace

import numpy as np
import torch

from labelsift.core.types import Array
from labelsift.kinds.answers.model import Answerer
from labelsift.models.finetune.loop import Trainable
from labelsift.networks.span_networks import Reader
from labelsift_connectors.labels import as_spans


def trainable_reader(model: Answerer, codes: Array) -> Trainable:
    original = model.model.network
    assert isinstance(original, Reader)
    reader = replace(original, body=copy.deepcopy(original.body))

    def loss(rows: Array) -> torch.Tensor:
        """Any of a label's answers will do."""
        texts, losses = reader.read([model.corpus.load(row) for row in rows]), []
        for text, states, label in zip(texts, reader.states(texts), model.labels_of(codes[rows]), strict=True):
            spans, logits = np.array([span[:2] for span in as_spans(label)]), states[:, :2].log_softmax(0)
            firsts = np.searchsorted(text.offsets[:, 1], spans[:, 0], "right").clip(max=len(logits) - 1)
            lasts = (np.searchsorted(text.offsets[:, 0], spans[:, 1]) - 1).clip(0)
            losses.append(-(logits[firsts, 0] + logits[lasts, 1]).logsumexp(0))
        return torch.stack(losses).mean()

    return Trainable(reader.body, loss)
