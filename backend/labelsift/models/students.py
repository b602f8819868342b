"""What can be fine-tuned: a copy of the user's classifier, or of our encoder under its head."""

import copy
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_model
from torch import nn

from labelsift.errors import InputError
from labelsift.models.encoders import PretrainedEncoder
from labelsift.models.networks import Network
from labelsift.models.sources import HeadModel, UserModel
from labelsift.types import Array


@dataclass(frozen=True, eq=False)
class Student:
    network: nn.Module
    loss: Callable[[Array], torch.Tensor]
    """The mean over a batch of rows."""
    save: Callable[[Path], None]


def users_student(model: UserModel, targets: Array) -> Student:
    """`targets` has a class for each row of the corpus."""
    original = model.model.network
    classifier, used = replace(original, body=copy.deepcopy(original.body)), model.matrix.any(1)
    belongs = torch.as_tensor(model.matrix[used].T > 0, device=classifier.device)

    def loss(rows: Array) -> torch.Tensor:
        logits = classifier.logits(classifier.inputs([model.corpus.load(row) for row in rows]))[
            :, torch.as_tensor(used)
        ]
        own = logits.masked_fill(~belongs[torch.as_tensor(targets[rows])], -1e4)
        return (logits.logsumexp(1) - own.logsumexp(1)).mean()

    return Student(classifier.body, loss, lambda folder: save_model(classifier.body, str(folder / "model.safetensors")))


def encoder_student(model: HeadModel, targets: Array) -> Student:
    """It starts from the fitted head, so that no random layer's gradients disturb the encoder."""
    if not isinstance(encoder := model.encoder, PretrainedEncoder):
        raise InputError(f"The encoder {encoder.name} has no weights to fine-tune. Set another `encoder`.")
    network = Network(encoder)
    centre, weight, bias = (
        torch.as_tensor(np.float32(part), device=network.device) for part in vars(model.head).values()
    )

    def loss(rows: Array) -> torch.Tensor:
        features = nn.functional.normalize(network([model.corpus.load(row) for row in rows])["embeddings"] - centre)
        losses = nn.functional.cross_entropy(
            features @ weight.T + bias, torch.as_tensor(targets[rows], device=network.device), reduction="none"
        )
        return losses.clamp(max=50).mean()  # a held-back label may be of a class that the head has not met

    return Student(network, loss, lambda folder: save_pretrained(network.body, encoder.folder, folder))


def save_pretrained(body: nn.Module, source: Path, folder: Path) -> None:
    """A Hugging Face folder: the weights of `body`, and the other files of the folder that it came from."""
    shutil.copytree(
        source,
        folder,
        dirs_exist_ok=True,
        ignore=lambda parent, names: [name for name in names if not _beside_weights(Path(parent, name))],
    )
    body.save_pretrained(folder)  # type: ignore[operator]


def _beside_weights(file: Path) -> bool:
    return file.name == "1_Pooling" or (file.suffix in (".json", ".txt", ".model") and "safetensors" not in file.name)
