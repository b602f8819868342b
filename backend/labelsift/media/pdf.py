"""PDF documents: how their pages look, and their text where they have any."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from PIL import Image

from labelsift.core import Array, Reads
from labelsift.decoders.capped import decode_capped
from labelsift.decoders.contents import Document, is_blank
from labelsift.media.base import Medium
from labelsift.media.choice import Choice
from labelsift.media.corpus import Handling
from labelsift.media.encoder_pair import EncoderPair, PairCorpus
from labelsift.media.image.medium import Images
from labelsift.media.text.choice import LONGEST, sentence_choice
from labelsift.media.text.languages import languages_of
from labelsift.media.text.medium import Texts
from labelsift.networks import Encoder

SIDE, SURVEYED = 224, 32


@dataclass(frozen=True)
class DocumentFeatures:
    """Gives `traits`: whether there is anything to see or read."""

    identity: str = "document surface 1"

    def __call__(self, contents: Sequence[Document]) -> dict[str, Array]:
        filled = [[bool(document.text) or not all(map(is_blank, document.pages))] for document in contents]
        return {"traits": np.array(filled, np.float32)}


class DocumentEncoder(EncoderPair):
    other_medium = Texts

    def parts_of(self, content: Document) -> tuple[list[Image.Image], str | None]:
        return content.pages, content.text or None

    def gathered(self, pictures: Array) -> Array:
        """The first page says most about a document, so it counts twice."""
        return np.asarray((pictures[0] + pictures.sum(0)) / (len(pictures) + 1))


@dataclass(frozen=True)
class Documents(Medium):
    languages: Sequence[str] = field(default=(), compare=False)
    shares: Sequence[float] = field(default=(), compare=False)
    chosen: str = field(default="", compare=False)
    """The encoder that was chosen for their text."""
    name, tag, by_url, pictured, encoder_sort = "pdf", "pdf", True, True, "image"
    corpus_type = PairCorpus
    handling = Handling(frozenset({"embeddings", "layers", "documents"}), DocumentFeatures(), chunk=16, large=True)

    def surveyed(self, *samples: Callable[[int], Sequence[Document]]) -> Self:
        texts = ([one.text for one in sample(SURVEYED) if one.text] for sample in samples)
        found = languages_of(*texts)
        return replace(self, languages=tuple(found), shares=tuple(found.values())) if found else self

    def choice(self, reads: Reads, *, for_head: bool) -> Choice:
        """A switch draws and encodes the pages again, so each document counts as a long text."""
        return sentence_choice(self.languages, self.shares, LONGEST, for_head=for_head).beside_others

    def decode(self, raw: bytes) -> Document:
        return decode_capped("pdf", raw, Document)

    def nothing(self) -> Document:
        return Document("", [Images().nothing()], "")

    def key(self, content: Document, reads: Reads = "whole") -> str:
        """Equal for the same file, whenever it was saved."""
        return content.key

    def encoder(
        self, name: str | None, size: int | None, device: str, *, reads: Reads = "whole", beside_model: bool = False
    ) -> Encoder:
        return DocumentEncoder.named(name, size or SIDE, device, self.chosen)

    def preview(self, content: Document) -> Image.Image:
        return content.pages[0]
