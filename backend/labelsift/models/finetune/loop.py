"""Fine-tune a network, with mixed precision on CUDA, and keep the epoch that does best on held-back rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from labelsift.compute.vectors import at_most, blocks
from labelsift.core import Array, Progress, no_progress
from labelsift.models.base import Trainable
from labelsift.models.finetune.parts import Parts
from labelsift.models.head import folds_of
from labelsift.networks.batches import MOST_WINDOWS, half_precision, halving, in_precision
from labelsift.networks.hub import save_pretrained
from labelsift.networks.modes import eval_mode, train_mode
from labelsift.networks.weights import save_weights

BATCH = 32
PATIENCE = 3
HELD_BACK = 7  # one label in this many
# Each epoch mixes the labels with a fresh sample of the reference, this many times their size.
REPLAY, LEAST_REPLAY = 2, 2000
SMALL_NETWORK = 5_000_000


@dataclass(frozen=True, eq=False)
class Split:
    """Rows to train on, and rows that are only watched. None of them is an audit task."""

    labelled: Array
    reference: Array
    held_labelled: Array
    held_reference: Array

    @classmethod
    def of(cls, keys: Callable[[Array], list[str]], labelled: Array, reference: Array) -> "Split":
        """Split by content, so that every fine-tune holds back the same tasks."""
        ours, theirs = (folds_of(keys(rows), HELD_BACK) == 0 for rows in (labelled, reference))
        watched = reference[theirs]
        sample = at_most(len(watched), max(REPLAY * int(ours.sum()), 300), 0)
        return cls(labelled[~ours], reference[~theirs], labelled[ours], watched[sample])

    @property
    def held(self) -> Array:
        return np.concatenate([self.held_labelled, self.held_reference])


def fine_tune(
    trainable: Trainable,
    split: Split,
    folder: Path,
    *,
    epochs: int,
    rate: float | None,
    seed: int,
    progress: Progress = no_progress,
) -> int:
    """Saves the weights of the best epoch in `folder`, and returns that epoch, which is 0 if none helped."""
    network, loss = trainable.network, trainable.loss
    if not any(part.requires_grad for part in network.parameters()):  # frozen whole, as for inference
        for part in network.parameters():  # TorchScript refuses to do it for a whole module
            part.requires_grad_()
    weights = [part for part in network.parameters() if part.requires_grad]
    device, random = weights[0].device, np.random.default_rng(seed)
    precision = None if device.type == "mps" else half_precision(device)  # gradients are scaled only on CUDA
    small = sum(part.numel() for part in network.parameters()) < SMALL_NETWORK
    optimiser = torch.optim.AdamW(weights, rate or (5e-4 if small else 3e-5), weight_decay=0.0)
    scaler, parts = torch.amp.GradScaler("cuda", enabled=device.type == "cuda"), Parts(network, device)

    @torch.no_grad()
    def held_loss() -> float:
        def summed(part: list[int]) -> float:
            return float(loss(np.array(part))) * len(part)

        eval_mode(network)
        size = BATCH // MOST_WINDOWS if device.type == "cpu" else BATCH  # all the windows of a long text are read
        return sum(sum(halving(batch.tolist(), summed)) for batch in blocks(split.held, size))

    def share(part: list[int], of: int) -> torch.Tensor:
        value = in_precision(precision, lambda: {"loss": loss(np.array(part))})["loss"]
        return scaler.scale(value * (len(part) / of))

    best, best_epoch, kept = held_loss(), 0, _copied(network)
    replayed = min(len(split.reference), max(REPLAY * len(split.labelled), LEAST_REPLAY))
    steps = math.ceil((len(split.labelled) + replayed) / BATCH)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 10, 1 - step / (epochs * steps + 1))
    )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        for epoch in range(1, epochs + 1):
            train_mode(network)
            rows = np.concatenate([split.labelled, random.choice(split.reference, replayed, replace=False)])
            for step, batch in enumerate(blocks(random.permutation(rows), BATCH)):
                progress("fine-tune", (epoch - 1) * steps + step, epochs * steps)
                optimiser.zero_grad()
                parts.add_gradients(batch.tolist(), partial(share, of=len(batch)))
                scaler.unscale_(optimiser)
                nn.utils.clip_grad_norm_(weights, 1.0)
                scale = scaler.get_scale()
                scaler.step(optimiser)
                scaler.update()
                if scaler.get_scale() >= scale:  # otherwise half precision overflowed, and no step was taken
                    rates.step()
            if (now := held_loss()) < best:
                best, best_epoch, kept = now, epoch, _copied(network)
            elif epoch - best_epoch >= PATIENCE:
                break
    network.load_state_dict(kept, strict=False)
    if trainable.source:
        save_pretrained(network.body, trainable.source, folder)
    else:
        save_weights(network, folder / "model.safetensors")
    return best_epoch


def _copied(network: nn.Module) -> dict[str, torch.Tensor]:
    """All that training can change."""
    frozen = {name for name, part in network.named_parameters(remove_duplicate=False) if not part.requires_grad}
    state = network.state_dict().items()
    return {name: value.detach().to("cpu", copy=True) for name, value in state if name not in frozen}
