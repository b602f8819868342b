"""The detector's first step: for each patch, a box and a score for each class.

It reads a patch's own features, its likeness to the patches around it, and a little of its neighbours. As each patch is
judged by itself, training can draw the few that matter, where a convolutional head would go through whole pictures.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch.nn import functional
from torchvision.ops import batched_nms

from labelsift.core import Array, Weights
from labelsift.kinds.boxes.fitting import Stored, quick_floats
from labelsift.kinds.boxes.matching import areas, overlaps, shared_areas
from labelsift.media.image.patch_network import LIKENESSES, RING, Picture, neighbours

AXES, OF_NEIGHBOURS, WIDTH = 192, 24, 256
LIKENESS_SCALE = 1 / 35
FAINTEST, CANDIDATES, MOST_BOXES = 0.05, 1500, 100
REPEATS, VOTES = 0.4, 0.5  # the overlap from which a box is dropped for a surer one, and from which it is averaged in


@dataclass(frozen=True, eq=False)
class Basis:
    """The main directions of the labelled pictures' patches. Each version stores its own, so the cache needs none."""

    axes: torch.Tensor
    origin: torch.Tensor
    """Where the mean patch falls on the axes."""
    spreads: torch.Tensor
    usual_likeness: torch.Tensor

    @classmethod
    def of(cls, states: torch.Tensor, likeness: torch.Tensor) -> Self:
        """From a sample of patches. The axes are half whitened, so that the weak ones count, but less."""
        device, sample = states.device, states.cpu().float()
        mean, deviation = sample.mean(0), sample.std(0) + 2
        _, lengths, axes = torch.svd_lowrank((sample - mean) / deviation, min(AXES, *sample.shape))
        spreads = (lengths / len(sample) ** 0.5).clamp(min=1e-2)
        scales = (spreads * spreads.mean()).rsqrt()
        axes = (axes * scales / deviation[:, None]).T.contiguous()
        return cls(*(part.to(device) for part in (axes, axes @ mean, spreads * scales, likeness.float().mean(0))))

    @classmethod
    def restored(cls, weights: Weights, device: torch.device) -> Self:
        return cls(*(torch.tensor(weights[f"basis.{field.name}"], device=device) for field in fields(cls)))

    def weights(self) -> dict[str, Array]:
        return {f"basis.{name}": one.cpu().numpy() for name, one in vars(self).items()}

    @property
    def width(self) -> int:
        """Of the `inputs`."""
        return len(self.axes) + LIKENESSES + len(RING) * min(OF_NEIGHBOURS, len(self.axes))

    def inputs(self, picture: Picture) -> torch.Tensor:
        """A row for each patch. It starts with the patch's place on the axes."""
        with quick_floats(self.axes.device):
            own = functional.linear(picture.states.float(), self.axes, -self.origin)
        others, within = neighbours(picture.down, picture.across, RING, own.device)
        main = (own[:, :OF_NEIGHBOURS] * (0.7 / self.spreads[:OF_NEIGHBOURS])).to(own)
        around = main.index_select(0, others.flatten()) * within.view(-1, 1)
        likeness = (picture.likeness - self.usual_likeness) * LIKENESS_SCALE
        return torch.cat([own, likeness.to(own), around.view(len(own), -1)], 1)


class Head(Stored):
    def __init__(self, basis: Basis, classes: int) -> None:
        super().__init__()
        self.first, self.second = torch.nn.Linear(basis.width, WIDTH), torch.nn.Linear(WIDTH, WIDTH)
        self.last = torch.nn.Linear(WIDTH, 4 + classes)
        self.last.weight.data *= 0.1
        self.last.bias.data = torch.tensor([0.0] * 4 + [-3.0] * classes)
        self.to(basis.axes.device)

    def forward(self, inputs: torch.Tensor, kept: torch.Tensor | None = None) -> tuple[torch.Tensor, torch.Tensor]:
        """Boxes as edges, in patches from each patch's centre; and the classes' logits. `kept` is a dropout mask."""
        with quick_floats(inputs.device):
            hidden = functional.silu(self.first(inputs))
            hidden = hidden if kept is None else hidden * kept
            outputs = self.last(hidden + functional.silu(self.second(hidden))).float()
        sides = 3 * outputs[:, 2:4].clamp(-3, 5).exp()
        centres = outputs[:, :2] * sides.sqrt()
        return torch.cat([centres - sides / 2, centres + sides / 2], 1), outputs[:, 4:]


@dataclass(frozen=True, eq=False)
class Detections:
    """Those of one picture."""

    edges: Array
    """As fractions of the picture."""
    scores: Array
    classes: Array
    looks: Array
    """For each, a vector that is close for boxes that look alike."""


@torch.inference_mode()
def detect(head: Head, basis: Basis, picture: Picture) -> Detections:
    inputs = basis.inputs(picture)
    edges, logits = (one.cpu() for one in head(inputs))
    edges = ((edges + centres_of(picture).repeat(1, 2)) / size_of(picture)).clamp(0, 1)
    scores, best = logits.sigmoid().flatten().topk(min(CANDIDATES, logits.numel()))
    scores, best = scores[scores >= FAINTEST], best[scores >= FAINTEST]
    edges, classes = edges[best // logits.shape[1]], best % logits.shape[1]
    kept = batched_nms(edges, scores, classes, REPEATS)[:MOST_BOXES]
    found = _voted(edges.numpy(), scores.numpy(), classes.numpy(), kept.numpy(), picture.down * picture.across)
    return Detections(*found, _looks(basis, inputs, picture, found[0]))


def _voted(edges: Array, scores: Array, classes: Array, kept: Array, patches: int) -> tuple[Array, Array, Array]:
    """All patches that see an object vote on its edges. Its score rises with their number, and falls for a part."""
    agreement = overlaps(edges[kept], edges) * (classes[kept, None] == classes)
    votes = (agreement > VOTES) * agreement * scores
    support, scores, classes = np.maximum(votes.sum(1), 1e-9), scores[kept], classes[kept]
    edges = votes @ edges / support[:, None]
    sizes = np.maximum(areas(edges), 1e-9)
    scores = scores * np.minimum(support / scores / (1 + 0.3 * patches * sizes), 1.5) ** 0.3
    surer = (classes[:, None] == classes) & (scores[:, None] < scores)
    nested = (surer * shared_areas(edges, edges) / np.minimum.outer(sizes, sizes)).max(1, initial=0)
    return edges, np.minimum(scores * (1 - nested**2 / 2), 1), classes


def as_labelled(basis: Basis, picture: Picture, label: Array) -> Detections:
    """A label's boxes, as if they had been found with certainty."""
    looks = _looks(basis, basis.inputs(picture), picture, label[:, :4])
    return Detections(label[:, :4], np.ones(len(label)), label[:, 4].astype(int), looks)


def _looks(basis: Basis, inputs: torch.Tensor, picture: Picture, edges: Array) -> Array:
    """What the patches near the middle of each box show, at length one."""
    looks = closeness(picture, edges) @ inputs[:, : len(basis.axes) // 2].float().cpu()
    return functional.normalize(looks, dim=1).half().numpy()


def centres_of(picture: Picture) -> torch.Tensor:
    """Patches × (across, down)."""
    return torch.cartesian_prod(torch.arange(picture.down), torch.arange(picture.across)).flip(1) + 0.5


def size_of(picture: Picture) -> torch.Tensor:
    """Turns edges from fractions of the picture into patches."""
    return torch.tensor([picture.across, picture.down] * 2)


def closeness(picture: Picture, boxes: Array) -> torch.Tensor:
    """Boxes × patches: a bell around the middle of each box. It is 1 at the nearest patch, however small the box."""
    edges = torch.tensor(boxes).float() * size_of(picture)
    middles, spreads = (edges[:, :2] + edges[:, 2:]) / 2, ((edges[:, 2:] - edges[:, :2]) / 4).clamp(min=0.5)

    def bell(axis: int, count: int) -> torch.Tensor:
        distances = ((torch.arange(count) + 0.5 - middles[:, axis, None]) / spreads[:, axis, None]).square()
        return ((distances.amin(1, keepdim=True) - distances) / 2).clamp(min=-20).exp()

    return (bell(1, picture.down)[:, :, None] * bell(0, picture.across)[:, None]).flatten(1)
