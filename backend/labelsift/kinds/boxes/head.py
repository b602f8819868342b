"""Our detector's head: for each patch, a box and a score for each class.

It reads a patch's own features, its likeness to the patches around it, and a little of its neighbours. As each patch is
judged by itself, training can draw the few that matter, where a convolutional head would go through whole pictures.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch.nn import functional
from torchvision.ops import batched_nms, box_iou

from labelsift.compute.devices import one_thread
from labelsift.core import Array, Weights
from labelsift.media.image.patch_network import LIKENESSES, RING, neighbours
from labelsift.networks.batches import brain_floats

AXES, OF_NEIGHBOURS, WIDTH = 192, 24, 256
LIKENESS_SCALE = 1 / 35
FAINTEST, CANDIDATES, MOST_BOXES = 0.03, 1000, 100
SAME_BOX, VOTES = 0.5, 0.6  # overlaps: from the first a box is dropped as a repeat, and from the second it is averaged in


@dataclass(frozen=True, eq=False)
class Basis:
    """The main directions of the labelled pictures' patches. Each version stores its own, so the cache needs none."""

    axes: torch.Tensor
    origin: torch.Tensor
    """Where the mean patch falls on the axes."""
    spreads: torch.Tensor
    usual_likeness: torch.Tensor

    @classmethod
    def of(cls, sample: torch.Tensor) -> Self:
        """`sample` is patches × features. The axes are half whitened, so the weak ones count without their noise."""
        shown, likeness = sample.float().tensor_split([-LIKENESSES], 1)
        mean, deviation = shown.mean(0), shown.std(0) + 2
        count = min(AXES, *shown.shape)
        _, lengths, axes = torch.svd_lowrank((shown - mean) / deviation, count)
        spreads = (lengths / len(sample) ** 0.5).clamp(min=1e-2)
        scales = (spreads * spreads.mean()).rsqrt()
        axes = axes * scales / deviation[:, None]
        return cls(axes, mean @ axes, spreads * scales, likeness.mean(0))

    @classmethod
    def restored(cls, weights: Weights, device: torch.device) -> Self:
        return cls(*(torch.tensor(weights[f"basis.{field.name}"], device=device) for field in fields(cls)))

    def weights(self) -> dict[str, Array]:
        return {f"basis.{name}": one.cpu().contiguous().numpy() for name, one in vars(self).items()}

    def inputs(self, patches: Array) -> torch.Tensor:
        """A row for each patch of a picture. It starts with the patch's place on the axes."""
        (down, across, _), device = patches.shape, self.axes.device
        shown, likeness = torch.from_numpy(patches).to(device).flatten(0, 1).tensor_split([-LIKENESSES], 1)
        with brain_floats(device):
            own = functional.linear(shown.float(), self.axes.T, -self.origin)
        others, within = neighbours(down, across, RING, device)
        around = (own[:, :OF_NEIGHBOURS] * (0.7 / self.spreads[:OF_NEIGHBOURS])).to(own)[others] * within[..., None]
        return torch.cat([own, ((likeness - self.usual_likeness) * LIKENESS_SCALE).to(own), around.flatten(1)], 1)


class Head(torch.nn.Module):
    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.first, self.second = torch.nn.Linear(inputs, WIDTH), torch.nn.Linear(WIDTH, WIDTH)
        self.last = torch.nn.Linear(WIDTH, 4 + classes)
        self.last.weight.data *= 0.1
        self.last.bias.data = torch.tensor([0.0] * 4 + [-3.0] * classes)

    @classmethod
    def restored(cls, weights: Weights, prefix: str, device: torch.device) -> Self:
        own = {name.removeprefix(prefix): torch.tensor(one) for name, one in weights.items() if name.startswith(prefix)}
        head = cls(own["first.weight"].shape[1], len(own["last.bias"]) - 4)
        head.load_state_dict(own)
        return head.to(device)

    def weights(self, prefix: str) -> dict[str, Array]:
        return {prefix + name: one.cpu().numpy() for name, one in self.state_dict().items()}

    def forward(self, inputs: torch.Tensor, kept: torch.Tensor | None = None) -> tuple[torch.Tensor, torch.Tensor]:
        """Boxes as edges, in patches from each patch's centre; and the classes' logits. `kept` is a dropout mask."""
        with brain_floats(inputs.device):
            hidden = functional.silu(self.first(inputs))
            hidden = hidden if kept is None else hidden * kept
            outputs = self.last(hidden + functional.silu(self.second(hidden))).float()
        sides = 3 * outputs[:, 2:4].clamp(-3, 5).exp()
        centres = outputs[:, :2] * sides.sqrt()
        return torch.cat([centres - sides / 2, centres + sides / 2], 1), outputs[:, 4:]


@dataclass(frozen=True, eq=False)
class Detections:
    """Those of one picture, the best first."""

    edges: Array
    """As fractions of the picture."""
    scores: Array
    classes: Array
    looks: Array
    """For each, a vector that is close for boxes that look alike."""


def centres_of(down: int, across: int) -> torch.Tensor:
    """Patches × (across, down)."""
    return torch.cartesian_prod(torch.arange(down), torch.arange(across)).flip(1) + 0.5


@one_thread()
@torch.inference_mode()
def detect(head: Head, basis: Basis, patches: Array) -> Detections:
    """Of the patches that see one object, the surest gives the score, and all vote on the edges."""
    (down, across, _), inputs = patches.shape, basis.inputs(patches)
    edges, logits = (one.cpu() for one in head(inputs))
    size = torch.tensor([across, down] * 2)
    edges = ((edges + centres_of(down, across).repeat(1, 2)) / size).clamp(0, 1)
    scores, best = logits.sigmoid().flatten().topk(min(CANDIDATES, logits.numel()))
    scores, best = scores[scores >= FAINTEST], best[scores >= FAINTEST]
    edges, classes = edges[best // logits.shape[1]], best % logits.shape[1]
    kept = batched_nms(edges, scores, classes, SAME_BOX)[:MOST_BOXES]
    overlaps = box_iou(edges[kept], edges).nan_to_num() * (classes[kept, None] == classes)
    votes = (overlaps > VOTES) * overlaps * scores
    voted = votes @ edges / votes.sum(1, keepdim=True).clamp(min=1e-9)
    looks = looks_of(basis, inputs, voted * size, across)
    return Detections(voted.numpy(), scores[kept].numpy(), classes[kept].numpy(), looks)


def as_labelled(basis: Basis, patches: Array, label: Array) -> Detections:
    """A label's boxes, as if they had been found with certainty."""
    down, across, _ = patches.shape
    looks = looks_of(basis, basis.inputs(patches), torch.tensor(label[:, :4] * ([across, down] * 2)).float(), across)
    return Detections(label[:, :4], np.ones(len(label)), label[:, 4].astype(int), looks)


def looks_of(basis: Basis, inputs: torch.Tensor, edges: torch.Tensor, across: int) -> Array:
    """What the patches near the middle of each box show, at length one. `edges` are in patches."""
    weights = closeness(centres_of(len(inputs) // across, across), edges).T
    looks = weights @ inputs[:, : len(basis.origin) // 2].float().cpu()
    return functional.normalize(looks, dim=1).half().numpy()


def closeness(centres: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
    """Patches × boxes: a bell around the middle of each box. It is 1 at the nearest patch, however small the box."""
    middles, sides = (edges[:, :2] + edges[:, 2:]) / 2, edges[:, 2:] - edges[:, :2]
    distances = ((centres[:, None] - middles) / (sides / 4).clamp(min=0.5)).square().sum(2)
    return ((distances.amin(0) - distances) / 2).clamp(min=-30).exp()
