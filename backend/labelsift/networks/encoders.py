"""Frozen pretrained encoders. Weights load only when something is not in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from labelsift.core import Array, Content
from labelsift.networks.extractor import Feed
from labelsift.networks.hub import fingerprint, locate


@dataclass(frozen=True)
class PretrainedEncoder:
    """Gives `embeddings`, and `layer/N` for two earlier layers."""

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
