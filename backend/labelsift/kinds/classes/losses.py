"""The losses for fine-tuning the user's classifier, or our encoder under its head."""

import copy
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from labelsift.core.errors import InputError
from labelsift.core.types import Array
from labelsift.kinds.classes.model import HeadModel, UserClassifier
from labelsift.models.finetune.loop import Trainable
from labelsift.networks.encoders import PretrainedEncoder


def trainable_classifier(model: UserClassifier, codes: Array) -> Trainable:
    """`codes` has a class for each row of the corpus."""
    original = model.model.network
    classifier, used = replace(original, body=copy.deepcopy(original.body)), model.matrix.any(1)
    belongs = torch.as_tensor(model.matrix[used].T > 0, device=classifier.device)

    def loss(rows: Array) -> torch.Tensor:
        inputs = classifier.inputs([model.corpus.load(row) for row in rows])
        logits = classifier.logits(inputs)[:, torch.as_tensor(used)]
        own = logits.masked_fill(~belongs[torch.as_tensor(codes[rows])], -1e4)
        return (logits.logsumexp(1) - own.logsumexp(1)).mean()

    return Trainable(classifier.body, loss)


def trainable_encoder(model: HeadModel, codes: Array) -> Trainable:
    """It starts from the fitted head, so that no random layer's gradients disturb the encoder."""
    if not isinstance(encoder := model.encoder, PretrainedEncoder):
        raise InputError(f"The encoder {encoder.name} has no weights to fine-tune. Set another `encoder`.")
    network = encoder.build()
    centre, weight, bias = (
        torch.as_tensor(np.float32(part), device=network.device) for part in vars(model.head).values()
    )

    def loss(rows: Array) -> torch.Tensor:
        features = nn.functional.normalize(network([model.corpus.load(row) for row in rows])["embeddings"] - centre)
        losses = nn.functional.cross_entropy(
            features @ weight.T + bias, torch.as_tensor(codes[rows], device=network.device), reduction="none"
        )
        return losses.clamp(max=50).mean()  # a held-back label may be of a class that the head has not met

    return Trainable(network, loss, encoder.folder)
