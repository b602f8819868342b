"""Encoders and other extractors turn content into arrays, which are cached by content key and `identity`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol

from labelsift.core import Array, Content
from labelsift.networks.hub import fingerprint, locate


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


@dataclass(frozen=True)
class PretrainedEncoder:
    """Gives `embeddings`, and `layer/N` for two earlier layers. Weights load only when the cache lacks something."""

    medium: Feed
    name: str
    size: int
    device: str

    @cached_property
    def folder(self) -> Path:
        return locate(self.name)

    @cached_property
    def identity(self) -> str:
        return f"encoder 1 {fingerprint(self.folder)} {self.size}"

    def build(self) -> Any:
        """A fresh `Network`, which may be trained."""
        return self.medium.network_type()(self.folder, self.device, self.size)

    @property
    def network(self) -> Any:
        """The shared copy, which stays loaded until its files change."""
        return _loaded(self, self.identity)

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        return dict(self.network.encode(contents))


@lru_cache(maxsize=3)
def _loaded(encoder: PretrainedEncoder, identity: str) -> Any:
    return encoder.build()
