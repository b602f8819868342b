"""Encoders and other extractors turn content into arrays, which are cached by content key and `identity`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar, Protocol

from labelsift.core import Array, Content
from labelsift.networks.hub import fingerprint, json_in, locate, save_pretrained
from labelsift.networks.identity import content_of

# Of timm's networks, those whose last feature map has its channels last; and ViT-MAE, which would mask its input.
_AMENDED = re.compile(r"swin_|swinv2_(?!cr)|mambaout|sequencer|sam2_|hieradet|deepseek_vit|qwen3_vit|vit_mae")


class Extractor(Protocol):
    """One may also have `cut`, which does the cores' part for a chunk, such as tokenising, and gives a `Cut`."""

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


def for_screen(encoder: Encoder) -> Encoder:
    """The encoder whose embeddings show best that a task does not belong. Mostly it is this one itself."""
    return getattr(encoder, "for_screen", encoder)


class OnceCut(Extractor, Protocol):
    """An extractor may also have these. If `once_cut`, release 0.1.0 cached wrong arrays of what is `outgrown`."""

    @property
    def once_cut(self) -> bool: ...

    def outgrown(self, contents: Sequence[Content]) -> list[bool]: ...


class NetworkMedium(Protocol):
    """What a network needs of a medium. `Medium` explains each part."""

    once_cut: ClassVar[bool]

    @property
    def signature(self) -> str: ...

    def network_type(self) -> Any: ...

    def nothing(self) -> Content: ...

    def boxed(self, content: Content) -> Content: ...

    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class PretrainedEncoder:
    """Gives `embeddings`, and `layer/N` for two earlier layers. Weights load only when the cache lacks something."""

    medium: NetworkMedium
    name: str
    size: int
    device: str
    basic: bool = False
    """Its output is read without the `amendment`, as a head from release 0.1.0 expects."""

    @cached_property
    def folder(self) -> Path:
        return locate(self.name)

    @cached_property
    def amendment(self) -> str:
        """Empty if its vector is simply the first token's state or the mean; otherwise a name for what else counts."""
        return "" if self.basic else self._amended()

    def _amended(self) -> str:
        config = json_in(self.folder / "config.json")
        found = _AMENDED.match(config.get("architecture") or config.get("model_type", ""))
        return f" {found[0]}" if found else ""

    @cached_property
    def identity(self) -> str:
        return self.named(content_of(self.folder))

    @cached_property
    def stamp(self) -> str:
        return self.named(fingerprint(self.folder))

    def named(self, files: str) -> str:
        return f"encoder 1 {files} {self.size}{self.amendment}"

    def build(self) -> Any:
        """A fresh `Network`, which may be trained."""
        network = self.medium.network_type()(self.folder, self.device, self.size)
        if self.basic:
            network.make_basic()
        return network

    @property
    def network(self) -> Any:
        """The shared copy, which stays loaded until its files change."""
        return _loaded(self, self.identity)

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        return dict(self.network.encode(contents))

    @property
    def once_cut(self) -> bool:
        return self.medium.once_cut

    def outgrown(self, contents: Sequence[Content]) -> list[bool]:
        return list(self.network.windows.outgrown(contents))

    def save(self, folder: Path) -> None:
        """Any encoder that has weights has this method. The folder then serves as its name."""
        save_pretrained(self.network.body, self.folder, folder)


@dataclass(frozen=True)
class Composite:
    """An extractor that runs several encoders, and needs nothing else loaded. So a cluster can run it too."""

    parts: tuple[Encoder, ...]

    @property
    def identity(self) -> str:
        return f"{type(self).__name__} 1 {', '.join(part.identity for part in self.parts)}"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        raise NotImplementedError


@lru_cache(maxsize=6)
def _loaded(encoder: PretrainedEncoder, identity: str) -> Any:
    return encoder.build()
