"""Two encoders as one, for an input that has pictures and something more: a video's sound, or a document's text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np

from labelsift.compute.vectors import unit
from labelsift.core import MISSING, NO_ROWS, Array, Content, InputError
from labelsift.media.base import Medium
from labelsift.media.blocks import Blocks
from labelsift.media.corpus import Corpus, Handling
from labelsift.media.image.medium import Images
from labelsift.networks import Encoder, Extractor, PretrainedEncoder
from labelsift.networks.encoders import Composite
from labelsift.networks.hub import encoder_sort

FOLDERS = ("pictures", "other")
AND, WITHIN_A_NAME = ",", "%2C"


@dataclass(frozen=True)
class EncoderPair(Composite):
    """Gives `embeddings`: that of the pictures, and then the other, which is zero where an input lacks that part."""

    parts: tuple[Encoder, Encoder]
    """That of the pictures, and the other."""
    other_medium: ClassVar[type[Medium]]

    @classmethod
    def named(cls, name: str | None, size: int, device: str, other: str = "") -> Self:
        """`name` is one encoder, which takes the part that it suits; both, with a comma; or a folder from `save`.

        `other` was chosen for the other part, in case `name` leaves that open.
        """
        first, second = _names(name or "")
        if first == "gradients":
            raise InputError("The encoder `gradients` is only for small images. Set another `encoder`.")
        pictures = Images().encoder(first or None, size, device)
        return cls((pictures, cls.other_medium().encoder(second or other or None, 0, device)))

    @property
    def name(self) -> str:
        return AND.join(part.name.replace(AND, WITHIN_A_NAME) for part in self.parts)

    @property
    def size(self) -> int:
        return self.parts[0].size

    @property
    def only_english(self) -> bool:
        return bool(getattr(self.parts[1], "only_english", False))

    def save(self, folder: Path) -> None:
        for part, own in zip(self.parts, FOLDERS, strict=True):
            assert isinstance(part, PretrainedEncoder)
            part.save(folder / own)

    def parts_of(self, content: Content) -> tuple[list[Any], Content | None]:
        """Its pictures, and its other part if it has one."""
        raise NotImplementedError

    def gathered(self, pictures: Array) -> Array:
        """One vector from the embeddings of an input's pictures, which are in order and have length one."""
        raise NotImplementedError

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        pictures, others = zip(*map(self.parts_of, contents), strict=True)
        seen = unit(self.parts[0]([one for own in pictures for one in own])["embeddings"])
        looks = [self.gathered(own) for own in np.split(seen, np.cumsum(list(map(len, pictures)))[:-1])]
        rows = [row for row, other in enumerate(others) if other is not None]
        present = [others[row] for row in rows] or [self.other_medium().nothing()]  # which still tells the width
        found = unit(self.parts[1](present)["embeddings"])
        rest = np.zeros((len(contents), found.shape[1]), np.float32)
        rest[rows] = found[: len(rows)]
        return {"embeddings": np.hstack([np.stack(looks), rest]).astype(np.float16)}


class PairCorpus(Corpus):
    """Of inputs that an `EncoderPair` reads."""

    def blocks(self, encoder: Extractor) -> Blocks | None:
        if self.given is not None:
            return None
        whole, other = self.embeddings(NO_ROWS, encoder).shape[1], self._other(encoder).embeddings(NO_ROWS).shape[1]
        return Blocks([whole - other, other], [part.identity for part in cast(EncoderPair, encoder).parts])

    def words(self, texts: Sequence[str], encoder: Extractor | None = None) -> Array | None:
        """They say nothing of the pictures."""
        encoder = encoder or self.encoder
        if (words := self._other(encoder).words(texts)) is None or (blocks := self.blocks(encoder)) is None:
            return None
        return np.pad(words, [(0, 0), (blocks.widths[0], 0)])

    def _other(self, encoder: Extractor) -> Corpus:
        """A corpus of one empty content for the other part. Its arrays are cached, so no network need be loaded."""
        pair = cast(EncoderPair, encoder)
        nothing = pair.other_medium().nothing()
        return Corpus(Handling(frozenset()), [MISSING], lambda row: nothing, pair.parts[1], self.cache, self.device)


def _names(name: str) -> tuple[str, str]:
    if name and (Path(name) / FOLDERS[0]).is_dir():
        return str(Path(name) / FOLDERS[0]), str(Path(name) / FOLDERS[1])
    if not name or (AND in name and not Path(name).is_dir()):
        first, _, second = (own.strip().replace(WITHIN_A_NAME, AND) for own in name.partition(AND))
        return first, second
    return (name, "") if encoder_sort(name) == "image" else ("", name)
