"""Videos: a few frames from their whole length, and their sound."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from labelsift.core import Array, Reads
from labelsift.decoders.capped import decode_capped
from labelsift.decoders.contents import BLANK, SILENT, Sound, Video, shade_span
from labelsift.media.audio.medium import Sounds
from labelsift.media.base import Medium
from labelsift.media.corpus import Handling
from labelsift.media.encoder_pair import EncoderPair, PairCorpus
from labelsift.media.image.frames import side_by_side
from labelsift.media.image.medium import Images
from labelsift.networks import Encoder

SIDE = 168


def _heard(video: Video) -> Sound | None:
    return video.sound if video.sound and video.sound.level > SILENT else None


@dataclass(frozen=True)
class VideoFeatures:
    """Gives `traits`: whether there is anything to see or hear."""

    identity: str = "video surface 1"

    def __call__(self, contents: Sequence[Video]) -> dict[str, Array]:
        filled = [[shade_span(video.frames) > BLANK or _heard(video) is not None] for video in contents]
        return {"traits": np.array(filled, np.float32)}


class VideoEncoder(EncoderPair):
    other_medium = Sounds

    def parts_of(self, content: Video) -> tuple[list[Image.Image], Sound | None]:
        return content.frames, _heard(content)

    def gathered(self, pictures: Array) -> Array:
        """What the frames show on average, and how that drifts from start to end."""
        return np.concatenate([pictures.mean(0), np.linspace(-1, 1, len(pictures)) @ (pictures - pictures.mean(0)) / 8])


class Videos(Medium):
    name, tag, by_url, pictured, encoder_sort = "video", "video", True, True, "image"
    corpus_type = PairCorpus
    handling = Handling(frozenset({"embeddings", "layers", "videos"}), VideoFeatures(), chunk=16, large=True)

    def decode(self, raw: bytes) -> Video:
        return decode_capped("video", raw, Video)

    def nothing(self) -> Video:
        return Video("", [Images().nothing()], None)

    def key(self, content: Video, reads: Reads = "whole") -> str:
        """Equal for the same picture and sound tracks, whatever the file's tags."""
        return content.key

    def encoder(
        self, name: str | None, size: int | None, device: str, *, reads: Reads = "whole", beside_model: bool = False
    ) -> Encoder:
        return VideoEncoder.named(name, size or SIDE, device)

    def preview(self, content: Video) -> Image.Image:
        return side_by_side(content.frames)
