"""The encoder for labels that mark words in a text."""

from collections.abc import Sequence
from functools import partial

from labelsift.core import Array, Content
from labelsift.networks import PretrainedEncoder
from labelsift.networks.scripts import EMOJI_ON_WORD, UNSPACED


class WordEncoder(PretrainedEncoder):
    """Gives `embeddings`, and `vectors` for the `words` of each `text`."""

    amendment = ""  # words are not pooled

    def named(self, files: str) -> str:
        return f"word encoder 1 {files}"

    def outgrown(self, contents: Sequence[Content]) -> list[bool]:
        """Release 0.1.0 could take all the letters between two spaces for one word, in any script."""
        return [bool(UNSPACED.search(text) or EMOJI_ON_WORD.search(text)) for text in map(str, contents)]

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        from labelsift.networks.span_networks import encode_words, in_groups

        return in_groups(contents, partial(encode_words, self.network))
