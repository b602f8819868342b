"""A small autoencoder for one layer's activations."""

import numpy as np
import torch
from torch import nn

from labelsift.compute.cluster import heavy
from labelsift.compute.devices import one_thread, pick_device, to_device
from labelsift.compute.products import quick_layers
from labelsift.compute.vectors import blocks
from labelsift.core import Array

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
def fit(activations: Array, *, seed: int, device: str) -> Autoencoder:
    inputs = to_device(activations, device)
    steps = min(max(EPOCHS * len(activations) // BATCH, FEWEST_STEPS), MOST_STEPS)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        coder, batches = Autoencoder(activations).to(inputs.device), torch.randint(len(inputs), (steps, BATCH))
    optimiser = torch.optim.Adam(coder.parameters(), fused=inputs.device.type != "mps")
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1, final_div_factor=np.inf)
    for batch in batches.to(inputs.device):
        coder(inputs[batch]).mean().backward()
        optimiser.step()
        optimiser.zero_grad()
        rates.step()
    coder.usual_loss = max(float(coder(inputs).detach().mean()), 1e-9)
    return coder.cpu()


@heavy
@torch.no_grad()
def losses(coder: Autoencoder, activations: Array, device: str) -> Array:
    coder.to(pick_device(device))
    with quick_layers(pick_device(device)):
        parts = [coder(to_device(block, device)).cpu() for block in blocks(activations, BLOCK)]
    return np.asarray(np.nan_to_num(torch.cat(parts).numpy(), nan=1e30, posinf=1e30))
