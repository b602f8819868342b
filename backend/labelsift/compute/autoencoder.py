"""A small autoencoder for one layer's activations."""

import math

import numpy as np
import torch
from torch import nn
from torch.optim.adam import adam

from labelsift.compute.devices import one_thread, pick_device, to_device
from labelsift.compute.executors import heavy
from labelsift.core.types import Array

BATCH, EPOCHS = 128, 40
FEWEST_STEPS, MOST_STEPS = 150, 1200
BLOCK = 2048
RATE = 5e-3


class Autoencoder(nn.Module):
    def __init__(self, activations: Array) -> None:
        super().__init__()
        width = activations.shape[1]
        hidden, code = min(2 * width, 128), min(max(width // 4, 2), 32)
        self.centre = nn.Buffer(torch.tensor(activations.mean(0), dtype=torch.float32))
        self.scale, self.usual_loss = max(float(activations.var(0).mean()) ** 0.5, 1e-9), 1.0
        self.layers = nn.Sequential(
            nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, code),
            nn.Linear(code, hidden), nn.ReLU(), nn.Linear(hidden, width),
        )  # fmt: skip

    def forward(self, activations: torch.Tensor) -> torch.Tensor:
        """Each row's loss, over the mean loss on what it was trained on."""
        inputs = (activations - self.centre) / self.scale
        losses: torch.Tensor = (self.layers(inputs) - inputs).square().mean(1)
        return losses / self.usual_loss


@heavy
@one_thread()
def fit_autoencoder(activations: Array, *, seed: int, device: str) -> Autoencoder:
    inputs = to_device(activations, device)
    steps = min(max(EPOCHS * len(activations) // BATCH, FEWEST_STEPS), MOST_STEPS)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        coder, batches = Autoencoder(activations).to(inputs.device), torch.randint(len(inputs), (steps, BATCH))
    _descend(coder, inputs, batches.to(inputs.device))
    coder.usual_loss = max(float(coder(inputs).detach().mean()), 1e-9)
    return coder.cpu()


def _descend(coder: Autoencoder, inputs: torch.Tensor, batches: torch.Tensor) -> None:
    """Adam on a one-cycle schedule. Torch's classes for these load its compiler, which takes longer than the fit."""
    weights: list[torch.Tensor] = list(coder.parameters())
    means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    fused, steps = inputs.device.type != "mps", len(batches)
    counts = [torch.zeros((), device=inputs.device if fused else "cpu") for _ in weights]
    phases = np.interp(np.arange(steps), [0, steps / 10 - 1, steps - 1], [0, 1, 2])
    for batch, phase in zip(batches, phases.tolist(), strict=True):
        height, floor = math.sin(math.pi * phase / 2) ** 2, 1 / 25 if phase < 1 else 0
        slopes = list(torch.autograd.grad(coder(inputs[batch]).mean(), weights))
        with torch.no_grad():
            adam(
                weights, slopes, means, squares, [], counts, fused=fused, lr=RATE * (floor + (1 - floor) * height),
                beta1=0.95 - 0.1 * height, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
            )  # fmt: skip


@heavy
@torch.no_grad()
def losses(coder: Autoencoder, activations: Array, device: str) -> Array:
    coder.to(pick_device(device))
    parts = [coder(to_device(activations[at : at + BLOCK], device)).cpu() for at in range(0, len(activations), BLOCK)]
    return np.asarray(np.nan_to_num(torch.cat(parts).numpy(), nan=1e30, posinf=1e30))
