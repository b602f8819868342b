"""What an encoder sees in each patch of a picture, and the bounded cache of that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from labelsift.compute.vectors import blocks
from labelsift.core import Array, Content
from labelsift.core.settings import load_settings
from labelsift.media.corpus import Corpus
from labelsift.media.image.pixel_scale import rescaled
from labelsift.networks import Encoder, PretrainedEncoder
from labelsift.networks.cache_names import arrays_of
from labelsift.store.arrays import ragged

if TYPE_CHECKING:
    from labelsift.media.image.patch_network import Picture

LARGEST_SIDE = 896
CHUNK = 16  # pictures that are read at a time


class PatchEncoder(PretrainedEncoder):
    """Gives `patches`, a row for each, and their `grid`. Both depend on nothing but the picture and the weights."""

    def named(self, files: str) -> str:
        return f"patches and colours 1 {files} {self.size}{rescaled(self.folder)}"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        from labelsift.media.image.patch_network import patches_of

        found = [patches_of(self.network, self.medium.boxed(picture), self.size) for picture in contents]
        return {
            "patches": ragged([one.reshape(-1, one.shape[2]) for one in found]),
            "grid": np.array([one.shape[:2] for one in found]),
        }


@dataclass(frozen=True, eq=False)
class Patches:
    """The patches of a corpus's pictures. They are computed when first read, and the oldest make way for new ones."""

    corpus: Corpus
    whole: Encoder
    """The encoder of whole pictures. Patches come from the same network, at twice the side."""

    @cached_property
    def encoder(self) -> PatchEncoder:
        from labelsift.media.image.patch_network import not_in_patches

        if not isinstance(whole := self.whole, PretrainedEncoder):
            raise not_in_patches(whole.name)
        return PatchEncoder(whole.medium, whole.name, min(2 * whole.size, LARGEST_SIDE), whole.device)

    @cached_property
    def most_bytes(self) -> int:
        return load_settings().patch_cache_mb * 10**6

    def read(self, rows: Array) -> Iterator["Picture"]:
        from labelsift.media.image.patch_network import Picture

        cache = arrays_of(self.corpus.cache, self.encoder)
        waiting, done = ~cache.holds(self.corpus.keys_of(rows)), 0
        for part in blocks(np.arange(len(rows)), CHUNK):
            patches, grids = (self.corpus.read(self.encoder, name, rows[part]) for name in ("patches", "grid"))
            if waiting[part].any():
                cache.trim(self.most_bytes)
                cache.crowd_out("patches", self.most_bytes)
                self.corpus.progress("encode", done := done + int(waiting[part].sum()), int(waiting.sum()))
            for one, grid in zip(patches, grids, strict=True):
                yield Picture.of(one.reshape(*grid, -1), self.corpus.device)

    def bytes_of(self, row: int) -> int:
        """About the same for every picture."""
        return int(self.corpus.read(self.encoder, "patches", np.array([row]))[0].nbytes)
