"""Train the detector's head on patches drawn from the labelled pictures.

The patches near the middle of a box learn that box, by generalised IoU (Rezatofighi et al., 2019), and a score that
says how well they fit it, by quality focal loss (Li et al., 2020). Rare classes, small boxes and the background that
the head takes for objects are drawn more often.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from labelsift.compute.devices import one_thread
from labelsift.core import Array
from labelsift.kinds.boxes.head import WIDTH, Basis, Head, centres_of, closeness

SAMPLED = 6000  # patches, for the basis
MOST_PATCHES = 150_000  # in memory
CENTRAL = 0.2  # the closeness to a box's middle from which a patch learns that box
ON_OBJECTS, ON_BACKGROUND = 204, 308  # patches in a step
STEPS, FEWEST_STEPS, EPOCHS = 400, 80, 30
RATE, DECAY, WARM_UP = 3e-3, 0.05, 20
NOISE, DROPOUT, BOX_WEIGHT = 0.3, 0.1, 2.0
DRAWN = 4096  # rows of noise, which are reused since drawing them costs more than a step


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


@contextmanager
def seeded() -> Iterator[None]:
    """The same labels give the same model. All draws are made on the CPU, so that is the only state to set."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        yield


@seeded()
@one_thread()
def fit_basis(pictures: Iterable[Array], labels: Sequence[Array], device: torch.device) -> Basis:
    """From as many patches on objects as elsewhere. A label is boxes × (left, top, right, bottom, class)."""
    weights, sample = _class_weights(labels), []
    for patches, label in zip(pictures, labels, strict=True):
        shares = _targets(patches, label, weights)[3]
        chances = shares / shares.sum().clamp(min=1e-6) + 1 / len(shares)
        drawn = torch.multinomial(chances, max(SAMPLED // len(labels), 1), replacement=True)
        sample.append(torch.from_numpy(patches).flatten(0, 1)[drawn])
    return Basis.restored(Basis.of(torch.cat(sample)).weights(), device)


@seeded()
@one_thread()
def examples_of(basis: Basis, pictures: Iterable[Array], labels: Sequence[Array]) -> Examples:
    """Of many pictures, only some patches are kept. Their shares make up for the rest."""
    weights, room, parts = _class_weights(labels), MOST_PATCHES // len(labels), []
    for number, (patches, label) in enumerate(zip(pictures, labels, strict=True)):
        edges, classes, close, shares = _targets(patches, label, weights)
        chances = torch.ones(len(close))
        if len(close) > room:
            wanted = torch.where(close > 0, shares / shares.sum().clamp(min=1e-6), 1 / len(close))
            chances = (wanted * room / wanted.sum()).clamp(max=1)
        kept, shares = torch.rand(len(close)) < chances, torch.where(close > 0, shares, 1) / chances
        own = basis.inputs(patches), edges, classes, close, shares, torch.full_like(classes, number)
        parts.append([part[kept.to(part.device)] for part in own])
    return Examples(*(torch.cat(column).to(basis.axes.device) for column in zip(*parts, strict=True)))


def _class_weights(labels: Sequence[Array]) -> torch.Tensor:
    counts = np.bincount(np.concatenate(labels)[:, 4].astype(int))
    return torch.tensor(counts).clamp(min=1).rsqrt()


def _targets(patches: Array, label: Array, class_weights: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """For each patch: the edges and class of its box, its closeness to that, and its share."""
    down, across, _ = patches.shape
    centres = centres_of(down, across)
    if not len(label):
        nothing = torch.zeros(len(centres))
        return torch.zeros(len(centres), 4), nothing.long(), nothing, nothing
    edges = torch.tensor(label[:, :4] * ([across, down] * 2)).float()
    close, boxes = closeness(centres, edges).max(1)
    close, classes = close * (close > CENTRAL), torch.tensor(label[:, 4]).long()[boxes]
    sizes = torch.zeros(len(label)).index_add(0, boxes, close).clamp(min=1)
    return edges[boxes] - centres.repeat(1, 2), classes, close, close / sizes[boxes].sqrt() * class_weights[classes]


@seeded()
@one_thread()
@torch.enable_grad()
def fit_head(examples: Examples, pictures: Array, classes: int, start: Head | None) -> Head:
    """On the pictures that are marked. A `start` is trained in place."""
    inputs, device = examples.inputs, examples.inputs.device
    head = start or Head(inputs.shape[1], classes).to(device)
    usable = torch.from_numpy(pictures).to(device)[examples.pictures]
    objects, background = ((usable & which).nonzero()[:, 0] for which in (examples.closeness > 0, examples.closeness == 0))
    if not len(objects):
        return head
    steps = min(STEPS, EPOCHS * len(objects) // ON_OBJECTS + FEWEST_STEPS) // (2 if start else 1)
    optimiser = torch.optim.AdamW(head.parameters(), RATE, (0.9, 0.99), weight_decay=DECAY, fused=True)
    batch = ON_OBJECTS + ON_BACKGROUND * bool(len(background))
    noise = (NOISE * torch.randn(DRAWN + batch, inputs.shape[1])).to(inputs)
    masks = ((torch.rand(DRAWN + batch, WIDTH) > DROPOUT) / (1 - DROPOUT)).to(inputs)
    positives = objects[_draw(examples.shares[objects], steps, ON_OBJECTS)]
    for step, (here, there) in enumerate(torch.randint(DRAWN, (steps, 2)).tolist()):
        if step in (0, steps // 4):
            judge = head if step or start else None
            negatives, weights = _hard_background(examples, background, len(objects), judge, steps)
        optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / WARM_UP, 1 - step / steps)
        drawn = inputs[torch.cat([positives[step], negatives[step]])] + noise[here : here + batch]
        _loss(examples, positives[step], weights[step], *head(drawn, masks[there : there + batch])).backward()
        optimiser.step()
        optimiser.zero_grad()
    return head


def _draw(shares: torch.Tensor, steps: int, count: int) -> torch.Tensor:
    return torch.multinomial(shares.cpu(), steps * count, replacement=True).view(steps, count).to(shares.device)


@torch.no_grad()
def _hard_background(
    examples: Examples, background: torch.Tensor, objects: int, head: Head | None, steps: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each steps × patches: which to draw, mostly those that `head` takes for objects, and their weights in the loss."""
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
