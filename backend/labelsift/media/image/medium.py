"""Images."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from PIL import Image

from labelsift.compute.cluster import cluster
from labelsift.core import Array, Reads
from labelsift.core.digests import key_of
from labelsift.media.base import Medium, Shrink
from labelsift.media.choice import Choice
from labelsift.media.corpus import Handling
from labelsift.media.image import gradients
from labelsift.media.image.check_features import ImageFeatures
from labelsift.media.image.decoding import decode_image, plain_jpeg
from labelsift.media.image.encoder import (
    DEFAULT_ENCODER,
    PHOTO_ENCODER,
    PHOTO_SIDE,
    THUMBNAIL,
    PictureEncoder,
    picture_choice,
)
from labelsift.media.image.frames import UNSHOWN, first_frame
from labelsift.media.image.resizing import Resized, whole
from labelsift.networks import Encoder, Extractor

PATCH = 14
SMALL = 40  # grey images up to this side are told apart well enough by their gradients


@dataclass(frozen=True)
class Images(Medium):
    width: int = 0
    height: int = 0
    grey: bool = False
    chosen: str = field(default="", compare=False)
    """The encoder that was chosen for our heads."""
    name, tag, by_url, pictured, encoder_sort = "image", "image", True, True, "image"

    def profiled(self, contents: Sequence[Image.Image]) -> Self:
        if not contents:  # an optional input that no task of the sample has
            return type(self)(224, 224)
        width, height = np.median([image.size for image in contents], axis=0)
        coloured = [np.ptp(np.asarray(image.resize((16, 16))), axis=2).max() > 8 for image in contents]
        return type(self)(int(width), int(height), bool(np.mean(coloured) < 0.5))

    @property
    def side(self) -> int:
        return min(self.width, self.height)

    @property
    def handling(self) -> Handling:
        features = ImageFeatures(self.side, self.grey)
        return Handling(frozenset({"embeddings", "layers", "content", "images"}), features, chunk=128, large=True)

    def decode(self, raw: bytes | Image.Image) -> Image.Image:
        return decode_image(raw)

    def decode_for_feed(self, raw: bytes | Image.Image) -> Image.Image | Array:
        return self.decode(raw) if not isinstance(raw, bytes) or (pixels := plain_jpeg(raw)) is None else pixels

    def nothing(self) -> Image.Image:
        return Image.new("RGB", (SMALL, SMALL), "white")

    def key(self, content: Image.Image | Array, reads: Reads = "whole") -> str:
        """Equal for the same pixels in any file format. Pages and frames that were not sampled count too."""
        if isinstance(content, np.ndarray):
            return key_of(f"{content.shape[1::-1]}".encode(), content.data)
        return key_of(f"{content.size}".encode(), content.tobytes(), content.info.get(UNSHOWN, b""))

    def choice(self, reads: Reads, *, for_head: bool) -> Choice | None:
        return picture_choice(self.side, grey=self.grey) if for_head and reads == "whole" else None

    def encoder(
        self, name: str | None, size: int | None, device: str, *, reads: Reads = "whole", beside_model: bool = False
    ) -> Encoder:
        """The default size is three times the images' side, from 56 to 224: more costs time and shows nothing new."""
        if name == gradients.NAME or (name is None and beside_model and self.grey and self.side <= SMALL):
            return gradients.GradientEncoder()
        for_classes = reads == "whole" and not beside_model
        if name is None and for_classes and self.chosen == PHOTO_ENCODER and size in (None, PHOTO_SIDE):
            return PictureEncoder(self, PHOTO_ENCODER, PHOTO_SIDE, device)
        usual = min(max(round(3 * self.side / PATCH) * PATCH, 56), 224)
        return PictureEncoder(self, name or DEFAULT_ENCODER, size or usual, device)

    def shrink(self, extractor: Extractor) -> Shrink | None:
        if self.side < THUMBNAIL:  # they are small already
            return None
        if isinstance(extractor, PictureEncoder):  # the way to a cluster is slow, so what goes there is resized first
            return Resized((extractor.network.size, extractor.network.size)) if cluster() else whole
        return extractor.measured if isinstance(extractor, ImageFeatures) else None

    def preview(self, content: Image.Image) -> Image.Image:
        return content

    def boxed(self, content: Image.Image) -> Image.Image:
        return first_frame(content)

    def junk(self, like: Image.Image, random: np.random.Generator, *, blacked_out: bool) -> Image.Image:
        """A black square over two thirds of the side; or else random pixels, one colour or stripes."""
        if blacked_out:
            width, height = (round(2 * side / 3) for side in like.size)
            left, top = int(random.integers(like.width - width + 1)), int(random.integers(like.height - height + 1))
            image = like.copy()
            image.paste(0, (left, top, left + width, top + height))
            return image
        sort, pixels = random.integers(3), np.asarray(like)
        shape = (*pixels.shape[:2], 3 if np.ptp(pixels, axis=2).any() else 1)
        if sort == 0:
            made = random.integers(0, 256, shape)
        else:
            down, across = np.indices(shape[:2])
            along = (down, across, down + across)[random.integers(3)] // random.integers(1, max(min(shape[:2]) // 4, 2))
            made = random.integers(0, 256, (2, shape[2]))[along % 2 * (sort == 2)]
        return Image.fromarray(np.broadcast_to(made, pixels.shape).astype(np.uint8))

    @property
    def signature(self) -> str:
        return f"Look(width={self.width}, height={self.height}, grey={self.grey})"

    @property
    def has_network(self) -> bool:
        return True

    def network_type(self) -> Any:
        from labelsift.media.image.network import ImageNetwork

        return ImageNetwork
