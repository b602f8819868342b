"""The loss for fine-tuning the user's token classifier."""

import copy
from dataclasses import replace

import numpy as np
import torch

from labelsift.core.types import Array
from labelsift.kinds.entities.model import UserTagger, tags_of
from labelsift.models.finetune.loop import Trainable
from labelsift.networks.span_networks import Tagger
from labelsift_connectors.labels import as_spans


def trainable_tagger(model: UserTagger, codes: Array) -> Trainable:
    original = model.extractor.network
    assert isinstance(original, Tagger)
    tagger = replace(original, body=copy.deepcopy(original.body))
    belongs, opens = (torch.as_tensor(part, device=tagger.device) for part in (model.matrix.T > 0, model.opens))

    def loss(rows: Array) -> torch.Tensor:
        texts, losses = tagger.read([model.corpus.load(row) for row in rows]), []
        for text, states, label in zip(texts, tagger.states(texts), model.labels_of(codes[rows]), strict=True):
            tags = torch.as_tensor(tags_of(text.words, label, model.classes), device=tagger.device)
            first = torch.as_tensor(
                np.isin(text.words[:, 0], [span.start for span in as_spans(label)]), device=tagger.device
            )
            right = belongs[tags] & ((opens == first[:, None]) | (tags == 0)[:, None] | ~opens.any())
            logits = states[text.word_starts, : len(opens)]
            losses.append((logits.logsumexp(1) - logits.masked_fill(~right, -1e4).logsumexp(1))[right.any(1)])
        return torch.cat(losses).mean()

    return Trainable(tagger.body, loss)
