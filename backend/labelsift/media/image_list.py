"""A list of images that is one input, as an <Image> with `valueList` shows it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from PIL import Image

from labelsift.core import Array, Content, Reads, UnreadableError
from labelsift.media.base import Medium
from labelsift.media.choice import Choice
from labelsift.media.corpus import Handling
from labelsift.media.image.check_features import ImageFeatures
from labelsift.media.image.encoder import PictureEncoder
from labelsift.media.image.gradients import GradientEncoder
from labelsift.media.image.medium import Images
from labelsift.media.image.shades import shade_range
from labelsift.networks import Encoder

MAX_IMAGES, SAMPLED = 200, 8
SIDE, CELL = 448, 160  # the longest side that is kept of an image, and that on the contact sheet


@dataclass(frozen=True)
class ImageList:
    key: str
    """Of all the images, in their order."""
    sample: tuple[Image.Image, ...]
    """From the first to the last."""
    fullest: Image.Image
    """Of all, the one with the widest range of shades. It is blank only if all are."""


@dataclass(frozen=True)
class ListGradients(GradientEncoder):
    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        means = [GradientEncoder()(one.sample)["embeddings"].mean(0) for one in contents]
        return {"embeddings": np.stack(means)}


class ListFeatures(ImageFeatures):
    """Those of the list's fullest image, but with the least junk-like texture of any in the sample."""

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        arrays = super().__call__([one.fullest for one in contents])
        for traits, one in zip(arrays["traits"], contents, strict=True):
            each = super().__call__([one.fullest, *(image for image in one.sample if shade_range(image))])["traits"]
            traits[1:] = each[:, 1].max(), each[:, 2].min()
        return arrays


@dataclass(frozen=True)
class ImageLists(Medium):
    width: int = 0
    height: int = 0
    grey: bool = False
    chosen: str = field(default="", compare=False)
    name, tag, by_url, pictured, encoder_sort = "images", "", True, True, "image"

    def profiled(self, contents: Sequence[ImageList]) -> Self:
        return type(self)(**vars(Images().profiled([one.fullest for one in contents])))

    @property
    def handling(self) -> Handling:
        """There is no `content`, by which lists would be near copies for sharing one image."""
        features = ListFeatures(min(self.width, self.height), self.grey)
        return Handling(frozenset({"embeddings", "layers", "images"}), features, chunk=16, large=True)

    def decode(self, raw: Iterable[bytes | Image.Image]) -> ImageList:
        medium, keys, images = Images(), [], []
        for number, file in enumerate(raw, 1):
            if number > MAX_IMAGES:
                raise UnreadableError(f"its list has more than {MAX_IMAGES} images; split it into several tasks")
            try:
                image = medium.decode(file)
            except UnreadableError as error:
                raise UnreadableError(f"in image {number} of its list, {error}") from None
            keys.append(medium.key(image))
            image.thumbnail((SIDE, SIDE))
            images.append(image)
        if not images:
            raise UnreadableError("its list of images is empty")
        places = np.linspace(0, len(images) - 1, min(len(images), SAMPLED)).round().astype(int)
        return ImageList(
            super().key(repr(keys).encode()), tuple(images[n] for n in places), max(images, key=shade_range)
        )

    def nothing(self) -> ImageList:
        return self.decode([Images().nothing()])

    def key(self, content: ImageList, reads: Reads = "whole") -> str:
        return content.key

    def choice(self, reads: Reads, *, for_head: bool) -> Choice | None:
        """That of single images, at the pace of a full sample."""
        single = Images(**vars(self)).choice(reads, for_head=for_head)
        if single is None or single.pace is None:
            return single
        return replace(single, pace=(single.pace[0] / SAMPLED, single.pace[1] / SAMPLED))

    def encoder(self, name: str | None, size: int | None, device: str, **how: Any) -> Encoder:
        """That of single images. Its outputs are averaged over the sample."""
        single = Images(**vars(self)).encoder(name, size, device, **how)
        if isinstance(single, GradientEncoder):
            return ListGradients()
        return PictureEncoder(self, single.name, single.size, device)

    def preview(self, content: ImageList) -> Image.Image:
        """A contact sheet of the sample."""
        across = math.ceil(math.sqrt(len(content.sample)))
        sheet = Image.new("RGB", (CELL * across, CELL * math.ceil(len(content.sample) / across)), "white")
        for number, image in enumerate(content.sample):
            scale = (CELL - 4) / max(image.size)
            small = image.resize((math.ceil(scale * image.width), math.ceil(scale * image.height)))
            sheet.paste(small, (number % across * CELL + 2, number // across * CELL + 2))
        return sheet

    def network_type(self) -> Any:
        from labelsift.media.image.network import ImageListNetwork

        return ImageListNetwork
