"""Small models of the kinds that users bring."""

import numpy as np
import torch
from safetensors.torch import save_file

from tests.support import samples

FACTORY = """
from pathlib import Path
from safetensors.torch import load_file
from torch import nn

def network(dropout=0.2):
    return nn.Sequential(
        nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Flatten(),
        nn.Linear(288, 24), nn.ReLU(), nn.Dropout(dropout), nn.Linear(24, 10)
    )

def build(dropout=0.2):
    model = network(dropout)
    model.load_state_dict(load_file(Path(__file__).with_name("weights.safetensors")))
    return model

def without_dropout():
    return build(0)

def with_softmax():
    return nn.Sequential(build(), nn.Softmax(1))
"""


def digit_model(folder, steps=40, count=200):
    """Returns `file.py:build`, and the .npz that it was trained on."""
    folder.mkdir(exist_ok=True)
    (folder / "model.py").write_text(FACTORY)
    images, labels = samples.digit_arrays(count, start=1500)
    np.savez(folder / "train.npz", images=images, labels=labels, class_names=list("0123456789"))
    exec(FACTORY, names := {})
    torch.manual_seed(0)
    model = names["network"]()
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(steps):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(torch.tensor(images)[:, None] / 255), torch.tensor(labels)).backward()
        optimiser.step()
    save_file(model.state_dict(), folder / "weights.safetensors")
    return f"{folder / 'model.py'}:build", folder / "train.npz"


def digit_file(file, count, start=0):
    images, labels = samples.digit_arrays(count, start)
    np.savez(file, images=images, labels=labels, class_names=list("0123456789"))
    return file
