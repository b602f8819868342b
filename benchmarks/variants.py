"""The RTS paper's MNIST pools: test images, each with a copy under seven mild changes, and then polluted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch.nn import functional

import labelsift
from benchmarks.common import load, take
from benchmarks.lenet import trained
from labelsift.offline.junk import WAYS


def with_variants(data: labelsift.Data, seed: int) -> labelsift.Data:
    """The paper does not give the strengths. These bring LeNet-5 near to its 90% on the whole."""
    images, random = torch.from_numpy(np.stack(data.images))[:, None].float(), np.random.default_rng(seed)

    def draw(low: float, high: float, signed: bool = False) -> torch.Tensor:
        signs = random.choice([-1, 1], len(images)) if signed else 1
        return torch.tensor(random.uniform(low, high, len(images)) * signs, dtype=torch.float32)

    def moved(*entries: torch.Tensor | float) -> torch.Tensor:
        matrix = torch.stack([entry * torch.ones(len(images)) for entry in entries], 1).view(-1, 2, 3)
        return functional.grid_sample(images, functional.affine_grid(matrix, images.shape, False), align_corners=False)

    turn, zoom = draw(10, 40, True).deg2rad(), draw(0.2, 0.45, True).exp()
    strength = draw(0.5, 1)[:, None, None, None]
    changed = [
        moved(1, 0, draw(0.1, 0.3, True), 0, 1, draw(0.1, 0.3, True)),
        moved(turn.cos(), -turn.sin(), 0, turn.sin(), turn.cos(), 0),
        moved(zoom, 0, 0, 0, zoom, 0),
        images + draw(10, 60)[:, None, None, None],
        moved(1, draw(0.25, 0.7, True), 0, 0, 1, 0),
        images * draw(0.3, 0.8)[:, None, None, None],
        (1 - strength) * images + strength * functional.avg_pool2d(images, 3, 1, 1),
    ]
    everything = torch.cat([images, *changed]).round().clamp(0, 255).byte()[:, 0].numpy()
    order = random.permutation(len(everything))
    return labelsift.Data(images=everything[order], labels=np.tile(data.labels, 8)[order], class_names=data.class_names)


@dataclass
class Experiment:
    """All variants of an image stay on one side: in the pool, or in the new test set."""

    @cached_property
    def reference(self) -> labelsift.Data:
        return load("mnist/train.npz")

    @cached_property
    def model(self) -> str:
        return trained("mnist-train", "lenet5", self.reference, 5)

    @cached_property
    def clean(self) -> labelsift.Data:
        return with_variants(load("mnist/test.npz", 5000), 0)

    @cached_property
    def test(self) -> labelsift.Data:
        return with_variants(take(load("mnist/test.npz"), range(5000, 10_000)), 1)

    @cached_property
    def labelled(self) -> labelsift.Data:
        """1,000 random tasks of the pool's kind, none of which is a variant of one in the pool."""
        return take(self.test, range(1000))

    @cached_property
    def pools(self) -> dict[str, labelsift.Data]:
        other = load("fashion_mnist/test.npz")
        return {"clean": self.clean} | {way: labelsift.pollute(self.clean, way, other=other) for way in WAYS}

    def rank(self, pool: str, selector: str, *, screen: bool, labelled: bool = False) -> labelsift.Ranking:
        return labelsift.rank(
            self.pools[pool],
            reference=self.reference,
            labeled=self.labelled if labelled else None,
            selector=selector,
            options={"model": self.model, "screen": screen},
        )

    def failed(self, pool: str, ranking: labelsift.Ranking) -> np.ndarray:
        """Junk is never a failure, and a repeated one counts once."""
        truth, images, seen, failed = self.pools[pool].label_names(), self.pools[pool].images, set(), []
        for line in ranking:
            pixels = np.atleast_3d(images[line.id])[..., 0].tobytes()
            failed.append(truth[line.id] not in (None, line.predicted) and pixels not in seen)
            seen.add(pixels)
        return np.array(failed)
