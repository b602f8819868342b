"""The detector's second step: look closely around each box, and move its edges.

Patches are too coarse to place an edge. So the surroundings of a box are scaled to a small square, which shows how far
each place is like the box's middle, and where the colours change. That is much the same for any class and size, and it
can be mirrored and turned, so a few boxes are enough to learn from.
"""

from collections.abc import Iterable, Sequence

import torch
from torch.nn import functional

from labelsift.compute.devices import one_thread
from labelsift.core import Array
from labelsift.kinds.boxes.fitting import Stored, optimised, quick_floats, seeded
from labelsift.media.image.patch_network import Picture

SIDE, CONTEXT = 12, 1.8  # of the square: in cells, and in sides of the box
MAPS, FILTERS, WIDTH = 6, 16, 128
MOST_VIEWS, VIEWS_A_BOX, JITTER = 10_000, 30, 0.15
STEPS, BATCH, RATE = 600, 128, 4e-3
NARROWEST = 1e-3
OUTWARDS = torch.tensor([-1, -1, 1, 1])


class Refiner(Stored):
    def __init__(self) -> None:
        super().__init__()
        self.fine = torch.nn.Conv2d(MAPS, FILTERS, 3, padding=1)
        self.coarse = torch.nn.Conv2d(FILTERS, 2 * FILTERS, 3, stride=2, padding=1)
        self.of_view, self.of_size = torch.nn.Linear(FILTERS * SIDE**2 // 2, WIDTH), torch.nn.Linear(2, WIDTH)
        self.last = torch.nn.Linear(WIDTH, 4)

    def forward(self, views: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
        """How far each edge should move outwards, in sides of its box."""
        with quick_floats(views.device):
            fine = functional.silu(self.fine(views.contiguous(memory_format=torch.channels_last)))
            hidden = self.of_view(functional.silu(self.coarse(fine)).flatten(1)) + self.of_size(sizes)
            moves: torch.Tensor = self.last(functional.silu(hidden))
        return 0.2 * moves.float()

    @torch.inference_mode()
    def refined(self, picture: Picture, boxes: Array) -> Array:
        """Boxes are edges, as fractions of the picture. Each is seen as it is and upside down."""
        edges = _within(torch.tensor(boxes, dtype=torch.float32))
        views, sizes = _views(picture, edges.to(picture.states.device))
        moves = (self(views, sizes) + self(views.flip(2, 3), sizes).roll(2, 1)).cpu() / 2
        return _within(edges + moves.clamp(-0.4, 0.8) * OUTWARDS * (edges[:, 2:] - edges[:, :2]).repeat(1, 2)).numpy()


@seeded()
@one_thread()
def fit_refiner(pictures: Iterable[Picture], labels: Sequence[Array], start: Refiner | None) -> Refiner:
    """It learns to bring back the labels' boxes after they have been moved at random. A `start` is trained in place."""
    shares, parts = [len(label) ** 0.7 for label in labels], []
    total = min(MOST_VIEWS, VIEWS_A_BOX * sum(map(len, labels))) // (2 if start else 1)
    for picture, label, share in zip(pictures, labels, shares, strict=True):
        if len(label):
            count = max(round(total * share / sum(shares)), 1)
            true = torch.tensor(label[:, :4]).float()[torch.randperm(max(count, len(label)))[:count] % len(label)]
            moved = _jittered(true)
            moves = (true - moved) * OUTWARDS / (moved[:, 2:] - moved[:, :2]).repeat(1, 2)
            parts.append((*_views(picture, moved.to(device := picture.states.device)), moves.to(device)))
    every = [torch.cat(column) for column in zip(*parts, strict=True)]
    refiner = start or Refiner().to(device)

    def loss(step: int) -> torch.Tensor:
        drawn = torch.randint(len(every[0]), (BATCH,))
        views, sizes, moves = (column[drawn] for column in every)
        if step & 1:
            views, moves = views.flip(3), moves[:, [2, 1, 0, 3]]
        if step & 2:
            views, moves = views.flip(2), moves[:, [0, 3, 2, 1]]
        if step & 4:
            views, sizes, moves = views.transpose(2, 3), sizes.flip(1), moves[:, [1, 0, 3, 2]]
        return functional.smooth_l1_loss(refiner(views, sizes), moves, beta=0.03)

    return optimised(refiner, loss, steps=STEPS * total // MOST_VIEWS // 2 + min(STEPS // 2, total // 5), rate=RATE)


def _jittered(edges: torch.Tensor) -> torch.Tensor:
    sides, draws = edges[:, 2:] - edges[:, :2], JITTER * torch.randn_like(edges) * (0.3 + torch.rand(len(edges), 1))
    middles, sides = edges[:, :2] + sides * (0.5 + 0.8 * draws[:, :2]), sides * (1.6 * draws[:, 2:]).exp()
    return _within(torch.cat([middles - sides / 2, middles + sides / 2], 1))


def _within(edges: torch.Tensor) -> torch.Tensor:
    starts = edges[:, :2].clamp(0, 1 - NARROWEST)
    return torch.cat([starts, torch.maximum(edges[:, 2:].clamp(max=1), starts + NARROWEST)], 1)


def _views(picture: Picture, edges: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Boxes × `MAPS` × `SIDE` × `SIDE`, and the logarithms of the boxes' sides in patches."""
    middles, sides = (edges[:, :2] + edges[:, 2:]) / 2, edges[:, 2:] - edges[:, :2]
    steps = ((torch.arange(SIDE, device=edges.device) + 0.5) / SIDE - 0.5) * CONTEXT
    square = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), 2)
    places = 2 * (middles[:, None, None] + square * sides[:, None, None]) - 1
    inside = (places.abs().amax(3) < 1)[:, None].float()
    likeness = _sampled(_likeness(picture, middles, sides), places)
    colours = _sampled(picture.colours()[None], places.flatten(0, 1)[None]).view(3, -1, SIDE, SIDE).transpose(0, 1)
    figure = likeness.mean(1, keepdim=True) - 0.3 * square.square().sum(2)
    maps = torch.cat([3 * (likeness - 0.4), *_contrasts(colours, figure)], 1) * inside
    return torch.cat([maps, inside - 1], 1), (sides * sides.new_tensor([picture.across, picture.down])).log() - 1


def _sampled(maps: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    """Beyond the picture's edge, they go on as they end. Older releases of torch lack that padding for MPS."""
    last = 1 - 1 / places.new_tensor([maps.shape[3], maps.shape[2]])
    return functional.grid_sample(maps, places.clamp(-last, last), align_corners=False)


def _likeness(picture: Picture, middles: torch.Tensor, sides: torch.Tensor) -> torch.Tensor:
    """Boxes × layers × down × across: each patch's cosine with the middle of each box."""

    def bell(axis: int, count: int) -> torch.Tensor:
        offsets = torch.arange(count, device=middles.device) + 0.5 - count * middles[:, axis, None]
        return ((offsets / (count * sides[:, axis, None] / 4).clamp(min=0.4)).square() / -2).clamp(min=-30).softmax(1)

    weights = (bell(1, picture.down)[:, :, None] * bell(0, picture.across)[:, None]).flatten(1)
    directions = picture.directions()
    with quick_floats(middles.device):
        cosines: torch.Tensor = functional.normalize(weights @ directions, dim=2) @ directions.mT
    return torch.unflatten(cosines.float().transpose(0, 1), 2, (picture.down, picture.across))


def _contrasts(colours: torch.Tensor, figure: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """How far each cell has the colour that sets the `figure` apart, and how far it differs from its neighbours."""
    colours = colours - colours.mean((2, 3), keepdim=True)
    colours = colours / (colours.square().mean((1, 2, 3), keepdim=True).sqrt() + 3)
    telling = functional.normalize((colours * figure).sum((2, 3), keepdim=True), dim=1)
    padded = functional.pad(colours, (1, 1, 1, 1), mode="replicate")
    beside = padded[..., 2:, 1:-1], padded[..., :-2, 1:-1], padded[..., 1:-1, 2:], padded[..., 1:-1, :-2]
    change = (torch.cat(beside, 1) - colours.repeat(1, 4, 1, 1)).square().sum(1, keepdim=True).sqrt()
    return (colours * telling).sum(1, keepdim=True) / 2, change / 2 - 0.7
