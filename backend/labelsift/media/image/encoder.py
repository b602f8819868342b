"""The pretrained encoders of pictures."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from labelsift.core import Array
from labelsift.media.base import Medium
from labelsift.media.choice import Choice
from labelsift.media.image.pixel_scale import rescaled
from labelsift.networks import Encoder, PretrainedEncoder
from labelsift.networks.hub import json_in
from labelsift.networks.phrases import Phrases

DEFAULT_ENCODER = "facebook/dinov2-small"
PHOTO_ENCODER, PHOTO_SIDE = "google/siglip2-base-patch16-224", 224
CAPTION = "a photo of {}."
THUMBNAIL = 96  # pictures with a shorter side than this


def picture_choice(side: int, *, grey: bool) -> Choice:
    if grey and side < THUMBNAIL:
        return Choice("chosen", DEFAULT_ENCODER, DEFAULT_ENCODER, "the pictures are small and grey")
    why = "the pictures are thumbnails" if side < THUMBNAIL else "the pictures are large enough to be photos"
    brings = "give a model from the class names alone, and one that needs far fewer labels"
    return Choice("chosen", DEFAULT_ENCODER, PHOTO_ENCODER, why, brings, (2, 4.4), needs_gpu=side < THUMBNAIL)


class PictureEncoder(PretrainedEncoder):
    def _amended(self) -> str:
        return super()._amended() + rescaled(self.folder)

    @property
    def phrases(self) -> Phrases | None:
        """SigLIP, unless saved as a classifier, has a second tower that puts a caption near the pictures it fits."""
        config = json_in(self.folder / "config.json")
        if config.get("model_type") != "siglip" or config.get("architectures") == ["SiglipForImageClassification"]:
            return None
        return Phrases(f"captions 1 {CAPTION} {self.identity}", partial(_captions, self))

    @property
    def for_screen(self) -> Encoder:
        """SigLIP tells what a picture shows, but DINOv2 is better at telling that it does not belong."""
        if self.name.partition("@")[0] != PHOTO_ENCODER:
            return self
        return cast(Medium, self.medium).encoder(DEFAULT_ENCODER, None, self.device)


def _captions(encoder: PictureEncoder, texts: Sequence[str]) -> Array:
    from labelsift.media.image.network import embed_captions

    return embed_captions(encoder.folder, [CAPTION.format(text) for text in texts])
