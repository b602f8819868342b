"""What turns content into arrays. Results are cached by content key and `identity`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from labelsift.core.types import Array, Content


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


Prepare: TypeAlias = Callable[[Sequence[Content]], Any]
"""Turns a batch of contents into what a network takes."""


class Feed(Protocol):
    """What the user's network needs of a medium. `Medium` explains each part."""

    @property
    def signature(self) -> str: ...

    def hub_task(self) -> str: ...

    def hub_inputs(self, folder: Path, config: Any) -> Prepare: ...

    def module_inputs(self, module: Any, device: str) -> Prepare: ...

    def __hash__(self) -> int: ...
