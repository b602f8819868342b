"""Sounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from labelsift.core import Array, InputError, Reads
from labelsift.decoders.capped import decode_capped
from labelsift.decoders.contents import RATE, SILENT, Sound
from labelsift.media.base import Medium
from labelsift.media.corpus import Handling
from labelsift.networks import Encoder, PretrainedEncoder

DEFAULT_ENCODER = "openai/whisper-base"
WIDTH, HEIGHT = 480, 160  # of a preview


@dataclass(frozen=True)
class SoundFeatures:
    """Gives `traits`: whether there is anything to hear."""

    identity: str = "sound surface 1"

    def __call__(self, contents: Sequence[Sound]) -> dict[str, Array]:
        return {"traits": np.array([[sound.level > SILENT] for sound in contents], np.float32)}


class SoundEncoder(PretrainedEncoder):
    """Gives `embeddings`, in which every layer has a share."""

    amendment = ""

    def named(self, files: str) -> str:
        return f"sound encoder 1 {files}"


class Sounds(Medium):
    name, tag, by_url, pictured, encoder_sort = "audio", "audio", True, True, "sound"
    handling = Handling(frozenset({"embeddings", "layers", "sounds"}), SoundFeatures(), chunk=32, large=True)

    def decode(self, raw: bytes) -> Sound:
        return decode_capped("sound", raw, Sound)

    def nothing(self) -> Sound:
        return Sound("", np.zeros(RATE, np.float16), 0)

    def key(self, content: Sound, reads: Reads = "whole") -> str:
        """Equal for the same samples in any lossless format, and for the same lossy track whatever its tags."""
        return content.key

    def encoder(
        self, name: str | None, size: int | None, device: str, *, reads: Reads = "whole", beside_model: bool = False
    ) -> Encoder:
        if name == "gradients":
            raise InputError("The encoder `gradients` does not encode sounds. Set another `encoder`.")
        return SoundEncoder(self, name or DEFAULT_ENCODER, 0, device)

    def preview(self, content: Sound) -> Image.Image:
        """Its waveform."""
        draw = ImageDraw.Draw(picture := Image.new("RGB", (WIDTH, HEIGHT), "white"))
        samples = content.samples.astype(np.float32) * (content.level > SILENT)
        for left, part in enumerate(np.array_split(samples, WIDTH)):
            top, bottom = ((1 - 0.95 * float(end)) * HEIGHT / 2 for end in (part.max(initial=0), part.min(initial=0)))
            draw.line((left, top, left, bottom), "#2f5fa8")
        return picture

    def network_type(self) -> Any:
        from labelsift.media.audio.network import SoundNetwork

        return SoundNetwork
