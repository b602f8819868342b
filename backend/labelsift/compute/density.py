"""Gaussians and kernel densities of activations, in log space and in blocks."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from labelsift.compute.cluster import heavy
from labelsift.compute.devices import pick_device
from labelsift.compute.vectors import blocks
from labelsift.core import Array

CELLS = 2**22
FLOOR = 1e-5  # no direction counts as narrower than this share of the mean variance


def _precise(array: Array, device: str) -> torch.Tensor:
    place = pick_device(device)
    return torch.tensor(array, dtype=torch.float32 if place.type == "mps" else torch.float64, device=place)


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: Array
    whiten: Array
    """Maps differences from the mean to where the covariance is the identity."""
    log_determinant: float

    @classmethod
    def of(cls, mean: Array, covariance: Array, *, scale: float) -> "Gaussian":
        """`scale` is the mean variance of the whole reference."""
        variances, axes = np.linalg.eigh(covariance)
        variances = np.maximum(variances, FLOOR * scale)
        return cls(mean, axes / np.sqrt(variances), float(np.log(variances).sum()))

    @classmethod
    def fit(cls, points: Array, *, scale: float, ddof: int = 0) -> "Gaussian":
        """With fewer than two points a feature, the covariance is shrunk towards a sphere."""
        count, width = points.shape
        mean = points.mean(0, dtype=np.float64)
        centred = points - mean
        covariance = centred.T @ centred / max(count - ddof, 1)
        shrink = max(1 - count / (2 * width), 0) if count > 1 else 1.0
        return cls.of(mean, (1 - shrink) * covariance + shrink * scale * np.eye(width), scale=scale)

    def whitened(self, points: Array, device: str) -> torch.Tensor:
        return (_precise(points, device) - _precise(self.mean, device)) @ _precise(self.whiten, device)

    def squared_distance(self, points: Array, device: str) -> Array:
        """The squared Mahalanobis distance of each point from the mean."""
        parts = (self.whitened(block, device) for block in blocks(points, max(CELLS // points.shape[1], 1)))
        return torch.cat([part.square().sum(1).cpu() for part in parts]).numpy()

    @property
    def log_normaliser(self) -> float:
        return -(len(self.mean) * math.log(2 * math.pi) + self.log_determinant) / 2

    def log_density(self, points: Array, device: str) -> Array:
        return self.log_normaliser - self.squared_distance(points, device) / 2


@heavy
def kernel_log_density(points: Array, reference: Array, *, scale: float, device: str) -> Array:
    """A Gaussian kernel with the reference's covariance, at Scott's bandwidth."""
    count, width = reference.shape
    bandwidth = count ** (-1 / (width + 4))
    shape = Gaussian.fit(reference, scale=scale, ddof=1)
    centres = shape.whitened(reference, device) / bandwidth
    bias, parts = -centres.square().sum(1) / 2, []
    for block in blocks(points, max(CELLS // count, 16)):
        part = shape.whitened(block, device) / bandwidth
        parts.append((torch.addmm(bias, part, centres.T).logsumexp(1) - part.square().sum(1) / 2).cpu())
    return np.asarray(torch.cat(parts).numpy() + shape.log_normaliser - width * math.log(bandwidth) - math.log(count))
