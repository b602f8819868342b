"""Texts. One that has a question is the question and the passage together, since a network reads them as one."""

import json
import string
from typing import Any

import numpy as np

from labelsift.core import InputError, Reads, UnreadableError
from labelsift.media.base import Medium, without_spacing
from labelsift.media.corpus import Handling
from labelsift.media.text.check_features import TextFeatures
from labelsift.media.text.words import WordEncoder
from labelsift.networks import Encoder, PretrainedEncoder
from labelsift.networks.phrases import Phrases
from labelsift_connectors.labels import ASKS

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MAX_SIZE, MAX_LETTERS = 5_000_000, 300_000  # characters in any text, and in one that is searched for spans


class TextEncoder(PretrainedEncoder):
    @property
    def phrases(self) -> Phrases:
        return Phrases(f"phrases 1 {self.identity}", lambda texts: self(texts)["embeddings"])


class Texts(Medium):
    name, tag, encoder_sort, once_cut = "text", "text", "text", True
    handling = Handling(frozenset({"embeddings", "layers", "content", "texts"}), TextFeatures())

    def decode(self, raw: bytes | str) -> str:
        if isinstance(raw, bytes):
            return raw.decode(json.detect_encoding(raw), "replace")
        return raw.encode("utf-8", "replace").decode()  # JSON can carry lone surrogates; tokenizers cannot

    def nothing(self) -> str:
        return ""

    def key(self, content: str, reads: Reads = "whole") -> str:
        """Spacing counts only where offsets matter. Spans are sought in the whole text, so its limit is lower."""
        if len(content) > (most := MAX_SIZE if reads == "whole" else MAX_LETTERS):
            raise UnreadableError(f"its text has more than {most:,} characters; split it into several tasks")
        return super().key(without_spacing(content) if reads == "whole" else content.encode())

    def encoder(
        self, name: str | None, size: int | None, device: str, *, reads: Reads = "whole", beside_model: bool = False
    ) -> Encoder:
        if name == "gradients":
            raise InputError("The encoder `gradients` does not encode texts. Set another `encoder`.")
        return (WordEncoder if reads == "words" else TextEncoder)(self, name or DEFAULT_ENCODER, 0, device)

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
