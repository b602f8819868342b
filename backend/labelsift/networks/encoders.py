"""Frozen pretrained encoders. Weights load only when something is not in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from labelsift.compute.fuzzy import FieldReader
from labelsift.core.errors import InputError
from labelsift.core.types import Array, Content, Modality, Reads
from labelsift.media.content import ImageProfile
from labelsift.media.image import gradients
from labelsift.networks.extractor import Encoder
from labelsift.networks.hub import fingerprint, locate

DEFAULTS: dict[Modality, str] = {"image": "facebook/dinov2-small", "text": "sentence-transformers/all-MiniLM-L6-v2"}
PATCH = 14
SMALL = 40


def input_size(side: int) -> int:
    """Three times the images' own side, from 56 to 224: more costs time and shows nothing new."""
    return min(max(round(3 * side / PATCH) * PATCH, 56), 224)


@dataclass(frozen=True)
class PretrainedEncoder:
    """Gives `embeddings`, and `layer/N` for two earlier layers."""

    name: str
    modality: Modality
    size: int
    device: str

    @cached_property
    def folder(self) -> Path:
        return locate(self.name)

    @cached_property
    def identity(self) -> str:
        return f"encoder 1 {fingerprint(self.folder)} {self.size}"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        from labelsift.networks.encoder_networks import load_encoder

        return load_encoder(self).encode(contents)


class WordEncoder(PretrainedEncoder):
    """Gives `embeddings`, and `vectors` for the `words` of each `text`."""

    @cached_property
    def identity(self) -> str:
        return f"word encoder 1 {fingerprint(self.folder)}"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        from labelsift.networks.encoder_networks import load_encoder
        from labelsift.networks.span_networks import encode_words, in_groups

        return in_groups(contents, partial(encode_words, load_encoder(self)))


def choose_encoder(
    name: str | None,
    modality: Modality,
    *,
    look: ImageProfile,
    size: int | None,
    device: str,
    beside_model: bool = False,
    reads: Reads = "whole",
) -> Encoder:
    """Beside a user's model the encoder is only a second opinion, and on small grey pictures gradients give one."""
    if modality == "record":
        return FieldReader()
    if name is None and beside_model and look.grey and look.side <= SMALL:
        name = gradients.NAME
    if name == gradients.NAME:
        if modality != "image":
            raise InputError("The encoder `gradients` does not encode texts. Set another `encoder`.")
        return gradients.GradientEncoder()
    pixels = (size or input_size(look.side)) if modality == "image" else 0
    made = WordEncoder if reads == "words" and not beside_model else PretrainedEncoder
    return made(name or DEFAULTS[modality], modality, pixels, device)
