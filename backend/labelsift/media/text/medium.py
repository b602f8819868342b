"""Texts. One that has a question is the question and the passage together, since a network reads them as one."""

import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from labelsift.core import InputError, Reads, UnreadableError
from labelsift.core.digests import key_of
from labelsift.media.base import Medium, without_spacing
from labelsift.media.choice import Choice
from labelsift.media.corpus import Handling
from labelsift.media.text.check_features import TextFeatures
from labelsift.media.text.choice import DEFAULT_ENCODER, LONGEST, length_of, sentence_choice, word_choice
from labelsift.media.text.encoder import TextEncoder
from labelsift.media.text.languages import SURVEYED, languages_of
from labelsift.media.text.words import WordEncoder
from labelsift.networks import Encoder
from labelsift_connectors.labels import ASKS
from labelsift_connectors.strings import text_in, without_surrogates

MAX_SIZE, MAX_LETTERS = 5_000_000, 300_000  # characters in any text, and in one that is searched for spans


@dataclass(frozen=True)
class Texts(Medium):
    languages: Sequence[str] = field(default=(), compare=False)
    """ISO 639 codes, the commonest first. Empty if there is none, or no survey has been made."""
    shares: Sequence[float] = field(default=(), compare=False)
    """Of the surveyed texts, for each of the `languages`."""
    length: int = field(default=0, compare=False)
    """Their mean bytes, as far as the windows of a sentence encoder reach."""
    full_length: int = field(default=0, compare=False)
    """Their mean bytes, all of which are read for spans."""
    chosen: str = field(default="", compare=False)
    """The encoder that was chosen for whole texts."""
    chosen_for_words: str = field(default="", compare=False)
    name, tag, encoder_sort, once_cut = "text", "text", "text", True
    handling = Handling(frozenset({"embeddings", "layers", "content", "texts"}), TextFeatures())

    def surveyed(self, *samples: Callable[[int], Sequence[str]]) -> Self:
        pool, *others = (sample(SURVEYED) for sample in samples)
        own = replace(self, length=length_of(pool, LONGEST), full_length=length_of(pool)) if pool else self
        found = languages_of(pool, *others)
        return replace(own, languages=tuple(found), shares=tuple(found.values())) if found else own

    def choice(self, reads: Reads, *, for_head: bool) -> Choice:
        if reads == "words":
            return word_choice(self.languages, self.full_length)
        return sentence_choice(self.languages, self.shares, self.length, for_head=for_head)

    def decode(self, raw: bytes | str) -> str:
        return text_in(raw) if isinstance(raw, bytes) else without_surrogates(raw)

    def nothing(self) -> str:
        return ""

    def key(self, content: str, reads: Reads = "whole") -> str:
        """Spacing counts only where offsets matter. Spans are sought in the whole text, so its limit is lower."""
        if len(content) > (most := MAX_SIZE if reads == "whole" else MAX_LETTERS):
            raise UnreadableError(f"its text has more than {most:,} characters; split it into several tasks")
        return key_of(without_spacing(content) if reads == "whole" else content.encode())

    def encoder(
        self, name: str | None, size: int | None, device: str, *, reads: Reads = "whole", beside_model: bool = False
    ) -> Encoder:
        if name == "gradients":
            raise InputError("The encoder `gradients` does not encode texts. Set another `encoder`.")
        if reads == "words":
            return WordEncoder(self, name or self.chosen_for_words or DEFAULT_ENCODER, 0, device)
        return TextEncoder(self, name or self.chosen or DEFAULT_ENCODER, 0, device)

    def preview(self, content: str) -> str:
        return content.replace(ASKS, " — ")

    def junk(self, like: str, random: np.random.Generator, *, blacked_out: bool) -> str:
        """Two thirds of the text replaced; or else random letters, random characters or punctuation."""
        if blacked_out:
            size = 2 * len(like) // 3
            start = random.integers(len(like) - size + 1)
            return like[:start] + "\ufffd" * size + like[start + size :]
        letters = (string.ascii_lowercase + " " * 4, string.printable[:95], "-.?!* ")[random.integers(3)]
        return "".join(random.choice(list(letters), max(len(like), 1)))

    @property
    def has_network(self) -> bool:
        return True

    def network_type(self) -> Any:
        from labelsift.media.text.network import TextNetwork

        return TextNetwork
