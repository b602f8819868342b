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

from labelsift.core.errors import InputError
from labelsift.core.types import Array
from labelsift.kinds.answers.model import Answerer
from labelsift.kinds.classes.model import HeadModel, UserClassifier
from labelsift.kinds.entities.model import UserTagger, tags_of
from labelsift.networks.encoder_networks import Network
from labelsift.networks.encoders import PretrainedEncoder
from labelsift.networks.span_networks import Reader, Tagger
from labelsift_connectors.labels import as_spans


@dataclass(frozen=True, eq=False)
class Trainable:
    network: nn.Module
    loss: Callable[[Array], torch.Tensor]
    """The mean over a batch of rows."""
    save: Callable[[Path], None]


def _of_users(body: nn.Module, loss: Callable[[Array], torch.Tensor]) -> Trainable:
    return Trainable(body, loss, lambda folder: save_model(body, str(folder / "model.safetensors")))


def users_student(model: UserClassifier, targets: Array) -> Trainable:
    """`targets` has a class for each row of the corpus."""
    original = model.model.network
    classifier, used = replace(original, body=copy.deepcopy(original.body)), model.matrix.any(1)
    belongs = torch.as_tensor(model.matrix[used].T > 0, device=classifier.device)

    def loss(rows: Array) -> torch.Tensor:
        inputs = classifier.inputs([model.corpus.load(row) for row in rows])
        logits = classifier.logits(inputs)[:, torch.as_tensor(used)]
        own = logits.masked_fill(~belongs[torch.as_tensor(targets[rows])], -1e4)
        return (logits.logsumexp(1) - own.logsumexp(1)).mean()

    return _of_users(classifier.body, loss)


def encoder_student(model: HeadModel, targets: Array) -> Trainable:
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

    return Trainable(network, loss, lambda folder: save_pretrained(network.body, encoder.folder, folder))


def tagger_student(model: UserTagger, targets: Array) -> Trainable:
    original = model.extractor.network
    assert isinstance(original, Tagger)
    tagger = replace(original, body=copy.deepcopy(original.body))
    belongs, opens = (torch.as_tensor(part, device=tagger.device) for part in (model.matrix.T > 0, model.opens))

    def loss(rows: Array) -> torch.Tensor:
        texts, losses = tagger.read([model.corpus.load(row) for row in rows]), []
        for text, states, label in zip(texts, tagger.states(texts), model.labels_of(targets[rows]), strict=True):
            tags = torch.as_tensor(tags_of(text.words, label, model.classes), device=tagger.device)
            first = torch.as_tensor(
                np.isin(text.words[:, 0], [span.start for span in as_spans(label)]), device=tagger.device
            )
            right = belongs[tags] & ((opens == first[:, None]) | (tags == 0)[:, None] | ~opens.any())
            logits = states[text.word_starts, : len(opens)]
            losses.append((logits.logsumexp(1) - logits.masked_fill(~right, -1e4).logsumexp(1))[right.any(1)])
        return torch.cat(losses).mean()

    return _of_users(tagger.body, loss)


def reader_student(model: Answerer, targets: Array) -> Trainable:
    original = model.model.network
    assert isinstance(original, Reader)
    reader = replace(original, body=copy.deepcopy(original.body))

    def loss(rows: Array) -> torch.Tensor:
        """Any of a label's answers will do."""
        texts, losses = reader.read([model.corpus.load(row) for row in rows]), []
        for text, states, label in zip(texts, reader.states(texts), model.labels_of(targets[rows]), strict=True):
            spans, logits = np.array([span[:2] for span in as_spans(label)]), states[:, :2].log_softmax(0)
            firsts = np.searchsorted(text.offsets[:, 1], spans[:, 0], "right").clip(max=len(logits) - 1)
            lasts = (np.searchsorted(text.offsets[:, 0], spans[:, 1]) - 1).clip(0)
            losses.append(-(logits[firsts, 0] + logits[lasts, 1]).logsumexp(0))
        return torch.stack(losses).mean()

    return _of_users(reader.body, loss)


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
