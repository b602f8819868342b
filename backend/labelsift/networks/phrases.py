"""Phrases, such as class names, as vectors in the space of an encoder's embeddings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from labelsift.core import Array, Content


@dataclass(frozen=True)
class Phrases:
    """Gives `embeddings` for strings. An encoder that knows words has one as its `phrases`."""

    identity: str
    embed: Callable[[Sequence[str]], Array]

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        return {"embeddings": self.embed(contents)}
