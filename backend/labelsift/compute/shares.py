"""The classes' shares around a task, from the landmarks that it is closest to."""

import numpy as np
import torch
from torch.nn import functional

from labelsift.compute.devices import to_device
from labelsift.compute.products import quick_layers
from labelsift.core import Array

SHARPNESS = 40.0  # a landmark whose cosine is lower by 0.1 counts a fiftieth as much
BLOCK = 512


def weighed_shares(features: torch.Tensor, places: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
    """`features` and `places` have length one, and `shares` has a row for each place."""
    return functional.linear(functional.linear(SHARPNESS * features, places).softmax(1), shares.T)


@torch.inference_mode()
def shares_near(features: Array, places: Array, shares: Array, *, device: str) -> Array:
    """`weighed_shares` for any number of tasks."""
    landmarks = to_device(places, device), to_device(shares, device)
    with quick_layers(landmarks[0].device):
        found = [weighed_shares(part, *landmarks) for part in to_device(features, device).split(BLOCK)]
    return np.asarray(torch.cat(found).cpu())
