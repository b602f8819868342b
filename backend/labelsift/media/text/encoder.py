"""The pretrained encoders of whole texts."""

from collections.abc import Sequence
from typing import Any, cast

from labelsift.core import Content, digest
from labelsift.media.text.choice import DEFAULT_ENCODER, LARGE_ENGLISH_ENCODER
from labelsift.media.text.sentence_files import is_plain, steps_of
from labelsift.networks import PretrainedEncoder
from labelsift.networks.identity import content_of
from labelsift.networks.phrases import Phrases


class TextEncoder(PretrainedEncoder):
    """sentence-transformers loads it, unless it asks for no more than the mean or the first token.

    That is how release 0.1.0 read every encoder. It gives the same vectors there, and spares two seconds of imports.
    """

    def _amended(self) -> str:
        steps = steps_of(self.folder)
        if not steps or is_plain(self.folder, steps):
            return ""
        return f" {digest([(name, content_of(path)) for name, path in steps[1:] if path.is_dir()])}"

    def build(self) -> Any:
        if not self.amendment:
            return super().build()
        from labelsift.media.text.sentence_network import SentenceNetwork

        return SentenceNetwork(self.folder, self.device, self.size)

    def cut(self, contents: Sequence[Content]) -> Sequence[Content]:
        """The same texts, with their tokens."""
        return cast(Sequence[Content], self.network.cut(contents))

    @property
    def only_english(self) -> bool:
        return self.name.partition("@")[0] in (DEFAULT_ENCODER, LARGE_ENGLISH_ENCODER)

    @property
    def phrases(self) -> Phrases:
        return Phrases(f"phrases 1 {self.identity}", lambda texts: self(texts)["embeddings"])
