"""An encoder without weights: each channel's course, spectrum, distribution and size."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelsift.core import Array, Content

STRETCHES, BANDS, PLACES = 48, 24, 1024
_SHARES = np.array([0, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 1])


@dataclass(frozen=True)
class SignalEncoder:
    name: str = "signals"
    size: int = 0
    identity: str = "signals 2"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        return {"embeddings": np.stack([_embedding(item.channels) for item in contents]).astype(np.float32)}


def _embedding(channels: dict[str, Array]) -> Array:
    """The mean of the channels' features, then each one's own, at places that its name decides.

    So the width is fixed, and a channel that is missing or added does not move the others.
    """
    features, placed = [_features(values) for values in channels.values()], np.zeros(PLACES)
    for name, own in zip(channels, features, strict=True):
        random = np.random.RandomState(zlib.crc32(name.encode("utf-8", "replace")))  # its stream never changes
        placed[random.permutation(PLACES)[: len(own)]] += own * random.choice((-1, 1), len(own))
    return np.concatenate([np.mean(features, axis=0), placed / np.sqrt(len(features))])


def _features(values: Array) -> Array:
    """Each group varies by about one between unlike series, whatever the unit, so that none drowns the others."""
    known = np.isfinite(values)
    filled = np.interp(np.arange(len(values)), np.flatnonzero(known), values[known].clip(-1e100, 1e100))
    mean, spread = filled.mean(), filled.std() if np.ptp(filled) else 0.0
    standard = (filled - mean) / (spread or np.inf)
    steps = np.diff(standard, prepend=standard[0])
    unrest = np.sqrt(_by_stretch(steps**2, STRETCHES // 4) / ((steps**2).mean() or 1))
    return np.concatenate(
        [
            _by_stretch(standard, STRETCHES) / np.sqrt(STRETCHES),
            unrest / np.sqrt(len(unrest)),
            _spectrum(standard),
            np.arcsinh(np.quantile(standard, _SHARES)) / 2,
            np.arcsinh(np.quantile(steps / (steps.std() or 1), _SHARES)) / 3,
            _on_circles(np.log(spread + 1e-9)),
            _on_circles(np.arcsinh(mean)),
            _on_circles(40 * np.arcsinh(mean)) * abs(mean) / (abs(mean) + 40 * spread + 1e-9),  # such as 37 and 39 °C
            _on_circles(np.log(steps.std() + 1e-9)),
            [np.log(len(values)) / 4, 1 - known.mean(), (steps == 0).mean()],
        ]
    )


def _by_stretch(values: Array, count: int) -> Array:
    """The mean of each of that many equal stretches, so that every step counts however long the series is."""
    sums = np.interp(np.linspace(0, len(values), count + 1), np.arange(len(values) + 1), np.append(0, values.cumsum()))
    return np.asarray(np.diff(sums) * count / len(values))


def _spectrum(values: Array) -> Array:
    """The root of each band's share of the power. The bands widen from slow changes to those of one step."""
    power = np.abs(np.fft.rfft(values, max(len(values), 2048))) ** 2
    edges = np.append(0, np.geomspace(1 / 512, 1, BANDS))
    below = np.interp(edges, np.linspace(0, 1, len(power)), power.cumsum() / (power.sum() or 1))
    return np.asarray(np.sqrt(np.diff(below).clip(0)))


def _on_circles(value: float) -> Array:
    """A number of any size as bounded ones, in which both small and large differences show."""
    angles = value * np.array([0.2, 1, 3])
    return np.asarray(np.concatenate([np.sin(angles), np.cos(angles)]) / 3)
