"""A small autoencoder for one layer's activations."""

import numpy as np
import torch
from torch import nn

from labelsift.compute.devices import to_device
from labelsift.types import Array

BATCH, EPOCHS = 128, 40
FEWEST_STEPS, MOST_STEPS = 150, 1200
BLOCK = 8192


class Autoencoder:
    """Trained when it is made. `usual_loss` is its mean loss on what it was trained on."""

    def __init__(self, activations: Array, *, seed: int, device: str) -> None:
        self._device = device
        inputs = to_device(activations, device)
        self._centre, self._scale = inputs.mean(0), inputs.var(0, correction=0).mean().sqrt().clamp(min=1e-9)
        inputs, width = (inputs - self._centre) / self._scale, inputs.shape[1]
        hidden, code = min(2 * width, 128), min(max(width // 4, 2), 32)
        steps = min(max(EPOCHS * len(inputs) // BATCH, FEWEST_STEPS), MOST_STEPS)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._network = nn.Sequential(
                nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, code),
                nn.Linear(code, hidden), nn.ReLU(), nn.Linear(hidden, width),
            ).to(inputs.device)  # fmt: skip
            batches = torch.randint(len(inputs), (steps, BATCH))
        optimiser = torch.optim.Adam(self._network.parameters(), fused=inputs.device.type != "mps")
        rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps, pct_start=0.1)
        with torch.enable_grad():
            for batch in batches.to(inputs.device):
                optimiser.zero_grad()
                nn.functional.mse_loss(self._network(inputs[batch]), inputs[batch]).backward()
                optimiser.step()
                rates.step()
        self.usual_loss = max(float(self.losses(activations).mean()), 1e-9)

    @torch.no_grad()
    def losses(self, activations: Array) -> Array:
        parts = []
        for at in range(0, len(activations), BLOCK):
            inputs = (to_device(activations[at : at + BLOCK], self._device) - self._centre) / self._scale
            parts.append((self._network(inputs) - inputs).square().mean(1).cpu().numpy())
        return np.asarray(np.nan_to_num(np.concatenate(parts), nan=1e30, posinf=1e30))
