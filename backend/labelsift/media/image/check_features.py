"""What checks look at in an image: a thumbnail, and a few measures of its pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from labelsift.compute.threads import in_threads
from labelsift.core import Array, Content
from labelsift.media.image.changes import mildly_changed
from labelsift.media.image.shades import shade_range

DETAIL = 64  # images are measured at up to this side


@dataclass(frozen=True)
class ImageFeatures:
    """Gives `thumbnails`, and `traits`: the range of shades, the order among pixels, and their one-sidedness."""

    usual_side: int
    grey: bool

    @property
    def side(self) -> int:
        """Colour costs SSIM three times as much, so it gets fewer pixels."""
        return min(max(self.usual_side, 16), 28 if self.grey else 24)

    @property
    def identity(self) -> str:
        return f"picture surface 1 {self.side} {self.grey}"

    @property
    def most_changed(self) -> int:
        """A changed copy costs as much to encode as a task, so photos get few."""
        return 3000 if self.usual_side <= DETAIL else 48

    def changed(self, content: Image.Image, random: np.random.Generator) -> Image.Image:
        return mildly_changed(content, random)

    def measured(self, image: Image.Image | Array) -> dict[str, Array]:
        """The arrays of one picture, which the feed's processes work out. They may stand for it in a call."""
        return self([image])

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        if any(isinstance(one, dict) for one in contents):
            each = [one if isinstance(one, dict) else self.measured(one) for one in contents]
            return {name: np.concatenate([one[name] for one in each]) for name in each[0]}
        small, ranges = zip(*in_threads(_reduced, contents), strict=True)
        thumbnails = np.empty((len(small), self.side, self.side, 1 if self.grey else 3), np.uint8)
        traits = np.empty((len(small), 3), np.float32)
        for shape in {pixels.shape for pixels in small}:
            rows = [row for row, pixels in enumerate(small) if pixels.shape == shape]
            stack = np.stack([small[row] for row in rows])
            thumbnails[rows], traits[rows, 1:] = self._thumbnails(stack), _texture(stack.mean(3, dtype=np.float32))
        traits[:, 0] = ranges
        return {"thumbnails": thumbnails, "traits": traits}

    def _thumbnails(self, stack: Array) -> Array:
        from skimage.transform import resize_local_mean

        planes = stack.mean(3, keepdims=True, dtype=np.float32) if self.grey else stack.astype(np.float32)
        if planes.shape[1:3] != (self.side, self.side):
            rows = np.moveaxis(planes, 0, 2).reshape(*planes.shape[1:3], -1)  # all at once, as channels
            rows = resize_local_mean(rows, (self.side, self.side), channel_axis=-1, preserve_range=True)
            planes = np.moveaxis(rows.reshape(self.side, self.side, len(stack), -1), 2, 0)
        return np.asarray(planes.round().clip(0, 255), np.uint8)


def _reduced(image: Image.Image | Array) -> tuple[Array, float]:
    """By whole factors, which keep noise uncorrelated. With it comes the range of shades."""
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    across, down = (-(-side // DETAIL) for side in image.size)
    return np.asarray(image if across == down == 1 else image.reduce((across, down))), shade_range(image)


def _texture(grey: Array) -> Array:
    """How strongly neighbouring pixels go together, and the coherence of the gradients; both from 0 to 1."""
    if min(grey.shape[1:]) < 6:
        return np.tile([1.0, 0.0], (len(grey), 1))

    def mean(values: Array) -> Array:
        return np.asarray(values.mean((1, 2)))

    grey = grey - mean(grey)[:, None, None]
    together = np.maximum(abs(mean(grey[:, 1:] * grey[:, :-1])), abs(mean(grey[:, :, 1:] * grey[:, :, :-1])))
    one, other = grey[:, 1:, 1:] - grey[:, :-1, :-1], grey[:, 1:, :-1] - grey[:, :-1, 1:]
    coherence = np.hypot(mean(one**2 - other**2), 2 * mean(one * other)) / (mean(one**2 + other**2) + 1e-9)
    return np.column_stack([(together + 1e-9) / (mean(grey**2) + 1e-9), coherence])
