"""The RTS paper's MNIST pools: test images, each with a copy under seven mild changes, and then polluted."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch.nn import functional

import labelsift
from benchmarks.common import load, take
from benchmarks.lenet import trained
from benchmarks.polluted import Polluted, junk_for, queue
from labelsift.core import NO_ROWS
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
    """All variants of an image stay on one side: in the pool, or in the new test set.

    Each seed draws its own pool, changes and junk. The model and the new test set are the same for all.
    """

    pools: list[str]
    images: int
    known: int
    seed: int

    @cached_property
    def reference(self) -> labelsift.Data:
        return load("mnist/train.npz", self.known)

    @cached_property
    def model(self) -> str:
        return trained("mnist-train", "lenet5", self.reference, min(300_000 // self.known, 10))

    @cached_property
    def clean(self) -> labelsift.Data:
        rows = np.random.default_rng(self.seed).permutation(5000)[: self.images]
        return with_variants(take(load("mnist/test.npz"), rows), 2 + self.seed)

    @cached_property
    def test(self) -> labelsift.Data:
        return with_variants(take(load("mnist/test.npz"), range(5000, 10_000)), 1)

    @cached_property
    def labelled(self) -> labelsift.Data:
        """1,000 random tasks of the pool's kind, none of which is a variant of one in the pool."""
        return take(self.test, range(1000))

    @cached_property
    def sets(self) -> Polluted:
        other = load("fashion_mnist/test.npz")
        junk = {way: junk_for(self.clean, way, other, self.seed) for way in self.pools if way != "clean"}
        parts = {"clean": self.clean, **junk}
        return Polluted.of(parts, {"model": self.model}, reference=self.reference, labeled=self.labelled)

    @cached_property
    def without_labels(self) -> Polluted:
        return replace(self.sets, run=replace(self.sets.run, labelled=NO_ROWS))

    def queue(self, pool: str, selector: str, *, screened: bool, labelled: bool = False) -> np.ndarray:
        sets = self.sets if labelled else self.without_labels
        if screened:
            sets.check_all()
        return queue(sets.pool(pool), sets.run.fixed, selector, screened=screened)[0]

    def failed(self, rows: np.ndarray) -> np.ndarray:
        """Junk is never a failure, and a repeated one counts once."""
        run, first = self.sets.run, np.zeros(len(rows), bool)
        first[np.unique(run.fixed.keys(rows), return_index=True)[1]] = True
        return first & (run.codes[rows] >= 0) & (run.codes[rows] != run.fixed.probs(rows).argmax(1))


def from_arguments(titles: Sequence[str]) -> tuple[list[Experiment], list[str]]:
    """The experiment that the command line asks for, once for each seed, and which of the rows."""
    parser, pools = argparse.ArgumentParser(), ["clean", *WAYS]
    parser.add_argument("pools", nargs="*", default=pools, help=f"Of {', '.join(pools)}; all by default.")
    parser.add_argument("--images", type=int, default=5000, help="Each gives eight tasks of the pool.")
    parser.add_argument("--reference", type=int, default=60_000, help="How many images LeNet-5 is trained on.")
    parser.add_argument("--rows", nargs="+", choices=titles, default=list(titles))
    parser.add_argument("--seeds", type=int, default=3)
    chosen = parser.parse_args()
    return [
        Experiment(chosen.pools, chosen.images, chosen.reference, seed) for seed in range(chosen.seeds)
    ], chosen.rows
