"""Small LeakyReLU networks with L2 decay, trained side by side, each without one fold of the rows.

Each gives a value in about [0, 1], and the logarithm of the error to expect in it.
"""

import numpy as np
import torch

from labelsift.compute.cluster import heavy
from labelsift.compute.devices import one_thread, to_device
from labelsift.core import Array

MEMBERS, HIDDEN, DEPTH = 4, 96, 3
BATCH, EPOCHS, FEWEST_STEPS, MOST_STEPS = 128, 60, 300, 6000
DECAY = 0.05
LOOKS, WATCHED = 20, 4000
BLOCK = 8192  # rows to give `predict` at a time


def _forward(weights: dict[str, torch.Tensor], inputs: torch.Tensor) -> torch.Tensor:
    """Members × rows × 2."""
    state = inputs.expand(MEMBERS, -1, -1)
    for layer in range(DEPTH + 1):
        state = torch.baddbmm(weights[f"bias{layer}"], state, weights[f"weight{layer}"])
        state = torch.nn.functional.leaky_relu(state) if layer < DEPTH else state
    return state


@heavy
@torch.no_grad()
def predict(weights: dict[str, Array], inputs: Array, device: str) -> Array:
    held = {name: to_device(part, device) for name, part in weights.items()}
    return np.asarray(_forward(held, to_device(inputs, device)).cpu(), float)


@heavy
@one_thread()
def train(inputs: Array, values: Array, folds: Array, device: str) -> dict[str, Array]:
    """The weights of the step that did best out of fold. The loss is absolute error, which wrong labels sway little."""
    x, y, random = to_device(inputs, device), to_device(values, device), torch.Generator().manual_seed(0)
    in_training = to_device(folds != np.arange(MEMBERS)[:, None], device)
    weights, sizes = {}, [x.shape[1], *[HIDDEN] * DEPTH, 2]
    for layer in range(DEPTH + 1):
        start = torch.randn(MEMBERS, sizes[layer], sizes[layer + 1], generator=random) * (0.1 if layer == DEPTH else 1)
        weights[f"weight{layer}"] = (start / sizes[layer] ** 0.5).to(x)
        weights[f"bias{layer}"] = torch.zeros(MEMBERS, 1, sizes[layer + 1]).to(x)
    weights[f"bias{DEPTH}"] += torch.tensor([float(np.median(values)), -2.0]).to(x)
    steps = min(max(EPOCHS * len(x) // BATCH, FEWEST_STEPS), MOST_STEPS)
    learned = [part.requires_grad_() for part in weights.values()]
    optimiser = torch.optim.AdamW(learned, weight_decay=DECAY, fused=x.device.type != "mps")
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps, pct_start=0.1)
    watched, best, kept = torch.randperm(len(x), generator=random)[:WATCHED], np.inf, dict[str, Array]()
    for step, batch in enumerate(torch.randint(len(x), (steps, BATCH), generator=random), 1):
        value, spread = _forward(weights, x[batch]).unbind(2)
        error = (value - y[batch]).abs()
        spread_loss = ((error.detach() + 1e-4).log() - spread).square()
        optimiser.zero_grad()
        ((error + 0.02 * float(error.detach().mean()) * spread_loss) * in_training[:, batch]).mean().backward()
        optimiser.step()
        rates.step()
        if step % (steps // LOOKS) == 0:
            with torch.no_grad():
                errors = (_forward(weights, x[watched])[..., 0] - y[watched]).abs()
            loss = float((errors * (1 - in_training[:, watched])).sum())
            if loss < best or not kept:
                best, kept = loss, {name: part.detach().cpu().numpy().copy() for name, part in weights.items()}
    return kept
