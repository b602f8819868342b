"""What turns content into arrays. Results are cached by content key and `identity`."""

from collections.abc import Sequence
from typing import Any, Protocol

from labelsift.core import Array, Content


class Extractor(Protocol):
    @property
    def identity(self) -> str:
        """Changes whenever the same content would give other arrays."""

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        """Named arrays, each with one row for each content."""


class Encoder(Extractor, Protocol):
    """Gives `embeddings`. Its name and size are enough to make it again."""

    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int: ...


class Feed(Protocol):
    """What a network needs of a medium. `Medium` explains both parts."""

    @property
    def signature(self) -> str: ...

    def network_type(self) -> Any: ...

    def __hash__(self) -> int: ...
