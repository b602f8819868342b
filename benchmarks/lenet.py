"""LeNet-1 and LeNet-5, trained once and then given to labelsift as a user's model would be."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from benchmarks.common import HOME
from labelsift import Data


def lenet1() -> nn.Module:
    """The dropout, which the original lacks, lets the dropout selectors run."""
    return nn.Sequential(
        nn.Conv2d(1, 4, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(4, 12, 5), nn.ReLU(), nn.MaxPool2d(2),
        nn.Flatten(), nn.Dropout(0.1), nn.Linear(192, 10),
    )  # fmt: skip


def lenet5() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 6, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2),
        nn.Flatten(), nn.Linear(256, 120), nn.ReLU(), nn.Dropout(0.1), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10),
    )  # fmt: skip


def restore(kind: str, weights: Path) -> nn.Module:
    model = globals()[kind]()
    model.load_state_dict(load_file(weights))
    return model


def trained(name: str, kind: str, data: Data, epochs: int) -> str:
    """A `file.py:factory` for the model, which is trained unless the cache has it."""
    folder = HOME / "models" / f"{name}-{kind}-{len(data)}-{epochs}"
    if not (folder / "model.py").exists():
        torch.manual_seed(0)
        model = globals()[kind]()
        images, labels = torch.from_numpy(np.stack(data.images))[:, None] / 255, torch.tensor(data.labels)
        optimiser = torch.optim.Adam(model.parameters(), 1e-3)
        for _ in range(epochs):
            for batch in torch.randperm(len(images)).split(64):
                optimiser.zero_grad()
                nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
                optimiser.step()
        folder.mkdir(parents=True, exist_ok=True)
        save_file(model.state_dict(), weights := folder / "weights.safetensors")
        (folder / "model.py").write_text(
            f"from benchmarks.lenet import restore\n\n\ndef build():\n    return restore({kind!r}, {str(weights)!r})\n"
        )
    return f"{folder / 'model.py'}:build"
