"""Train the detector's head on patches drawn from the labelled pictures.

The patches near the middle of a box learn that box, by generalised IoU (Rezatofighi et al., 2019), and a score that
says how well they fit it, by quality focal loss (Li et al., 2020). Rare classes, small boxes and the background that
the head takes for objects are drawn more often.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from labelsift.compute.devices import one_thread
from labelsift.core import Array
from labelsift.kinds.boxes.fitting import optimised, seeded
from labelsift.kinds.boxes.head import WIDTH, Basis, Head, centres_of, closeness, size_of
from labelsift.media.image.patch_network import Picture

SAMPLED = 6000  # patches, for the basis
MOST_PATCHES = 150_000  # in memory
CENTRAL = 0.2  # the closeness to a box's middle from which a patch learns that box
ON_OBJECTS, ON_BACKGROUND = 204, 308  # patches in a step
STEPS, FEWEST_STEPS, EPOCHS = 400, 80, 20
RATE, NOISE, DROPOUT, BOX_WEIGHT = 3e-3, 0.5, 0.1, 4.0
DRAWN = 2048  # rows of noise, which are reused since drawing them costs more than a step


@dataclass(frozen=True, eq=False)
class Examples:
    """A row for each patch."""

    inputs: torch.Tensor
    edges: torch.Tensor
    """Of its box, in patches from its centre."""
    classes: torch.Tensor
    closeness: torch.Tensor
    """To the middle of its box; 0 for the background."""
    shares: torch.Tensor
    """How often it is drawn, against the others on objects or the others in the background."""
    pictures: torch.Tensor


@seeded()
@one_thread()
def fit_basis(pictures: Iterable[Picture], labels: Sequence[Array]) -> Basis:
    """From as many patches on objects as elsewhere. A label is boxes × (left, top, right, bottom, class)."""
    weights, sample = _class_weights(labels), []
    for picture, label in zip(pictures, labels, strict=True):
        shares = _targets(picture, label, weights)[3]
        chances = shares / shares.sum().clamp(min=1e-6) + 1 / len(shares)
        drawn = torch.multinomial(chances, max(SAMPLED // len(labels), 1), replacement=True)
        sample.append((picture.states[drawn], picture.likeness[drawn]))
    return Basis.of(*map(torch.cat, zip(*sample, strict=True)))


@seeded()
@one_thread()
def examples_of(basis: Basis, pictures: Iterable[Picture], labels: Sequence[Array]) -> Examples:
    """Of many pictures, only some patches are kept. Their shares make up for the rest."""
    weights, room, parts = _class_weights(labels), MOST_PATCHES // len(labels), []
    for number, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        edges, classes, close, shares = _targets(picture, label, weights)
        chances = torch.ones(len(close))
        if len(close) > room:
            wanted = torch.where(close > 0, shares / shares.sum().clamp(min=1e-6), 1 / len(close))
            chances = (wanted * room / wanted.sum()).clamp(max=1)
        kept, shares = torch.rand(len(close)) < chances, torch.where(close > 0, shares, 1) / chances
        own = basis.inputs(picture), edges, classes, close, shares, torch.full_like(classes, number)
        parts.append([part[kept.to(part.device)] for part in own])
    return Examples(*(torch.cat(column).to(basis.axes.device) for column in zip(*parts, strict=True)))


def _class_weights(labels: Sequence[Array]) -> torch.Tensor:
    counts = np.bincount(np.concatenate(labels)[:, 4].astype(int))
    return torch.tensor(counts).clamp(min=1).rsqrt()


def _targets(picture: Picture, label: Array, class_weights: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """For each patch: the edges and class of its box, its closeness to that, and its share."""
    centres = centres_of(picture)
    if not len(label):
        nothing = torch.zeros(len(centres))
        return torch.zeros(len(centres), 4), nothing.long(), nothing, nothing
    edges = torch.tensor(label[:, :4]).float() * size_of(picture)
    close, boxes = closeness(picture, label[:, :4]).max(0)
    close, classes = close * (close > CENTRAL), torch.tensor(label[:, 4]).long()[boxes]
    sizes = torch.zeros(len(label)).index_add(0, boxes, close).clamp(min=1)
    return edges[boxes] - centres.repeat(1, 2), classes, close, close / sizes[boxes].sqrt() * class_weights[classes]


@seeded()
@one_thread()
def fit_head(basis: Basis, examples: Examples, pictures: Array, classes: int, start: Head | None) -> Head:
    """On the pictures that are marked. A `start` is trained in place."""
    head, inputs = start or Head(basis, classes), examples.inputs
    usable, central = torch.from_numpy(pictures).to(inputs.device)[examples.pictures], examples.closeness > 0
    objects, background = (usable & central).nonzero()[:, 0], (usable & ~central).nonzero()[:, 0]
    if not len(objects):
        return head
    steps = min(STEPS, EPOCHS * len(objects) // ON_OBJECTS + FEWEST_STEPS) // (2 if start else 1)
    if start:
        _loosen(start, Head(basis, classes), steps / STEPS)
    batch = ON_OBJECTS + ON_BACKGROUND * bool(len(background))
    noise = (NOISE * torch.randn(DRAWN + batch, basis.width)).to(inputs)
    masks = ((torch.rand(DRAWN + batch, WIDTH) > DROPOUT) / (1 - DROPOUT)).to(inputs)
    positives = objects[_draw(examples.shares[objects], steps, ON_OBJECTS)]
    negatives, weights = _hard_background(examples, background, len(objects), start, steps)

    def loss(step: int) -> torch.Tensor:
        nonlocal negatives, weights
        if step == steps // 4 and not start:
            negatives, weights = _hard_background(examples, background, len(objects), head, steps)
        here, there = torch.randint(DRAWN, (2,)).tolist()
        drawn = inputs.index_select(0, torch.cat([positives[step], negatives[step]])) + noise[here : here + batch]
        return _loss(examples, positives[step], weights[step], *head(drawn, masks[there : there + batch]))

    return optimised(head, loss, steps=steps, rate=RATE)


@torch.no_grad()
def _loosen(head: Head, fresh: Head, share: float) -> None:
    """Move part of the way back to new weights. A head that only trains on, cycle after cycle, overfits."""
    for ours, theirs in zip(head.parameters(), fresh.parameters(), strict=True):
        ours.lerp_(theirs, share)


def _draw(shares: torch.Tensor, steps: int, count: int) -> torch.Tensor:
    return torch.multinomial(shares.cpu(), steps * count, replacement=True).view(steps, count).to(shares.device)


@torch.no_grad()
def _hard_background(
    examples: Examples, background: torch.Tensor, objects: int, head: Head | None, steps: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each steps × patches: which to draw, mostly those that `head` takes for objects, and their weights."""
    if not len(background):
        return background.view(steps, 0), background.view(steps, 0).float()
    shares = examples.shares[background]
    usual = chances = shares / shares.sum()
    if head:
        logits = torch.cat([head(examples.inputs[rows])[1].amax(1) for rows in background.split(2048)])
        hardness = usual * (logits.sigmoid().square() + 1e-9)
        chances = 0.8 * hardness / hardness.sum() + 0.2 * usual
    drawn = _draw(chances, steps, ON_BACKGROUND)
    return background[drawn], (shares.sum() / objects * ON_OBJECTS / ON_BACKGROUND * usual / chances).sqrt()[drawn]


def _loss(
    examples: Examples, positives: torch.Tensor, weights: torch.Tensor, edges: torch.Tensor, logits: torch.Tensor
) -> torch.Tensor:
    """The patches on objects come first, and `weights` are for the rest."""
    ours, theirs = edges[:ON_OBJECTS], examples.edges[positives]
    low, high = torch.minimum(ours, theirs), torch.maximum(ours, theirs)
    shared, hull = (low[:, 2:] - high[:, :2]).clamp(min=0).prod(1), (high[:, 2:] - low[:, :2]).prod(1)
    union = (ours[:, 2:] - ours[:, :2]).prod(1) + (theirs[:, 2:] - theirs[:, :2]).prod(1) - shared
    quality = (0.25 + 0.75 * (shared / union).detach()) * examples.closeness[positives].sqrt()
    wanted = torch.zeros_like(logits).scatter_(1, examples.classes[positives, None], quality[:, None])
    errors = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    focal = (errors * (logits.sigmoid() - wanted).square()).sum(1)
    fit = 2 - shared / union - union / hull
    return (focal[:ON_OBJECTS].sum() + focal[ON_OBJECTS:] @ weights) / ON_OBJECTS + BOX_WEIGHT * fit.mean()
