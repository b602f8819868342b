"""The user's own network, described without loading it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from labelsift.core import Array, Content, Reads
from labelsift.networks.encoders import NetworkMedium
from labelsift.networks.hub import fingerprint, runs_code
from labelsift.networks.scripts import RUN_TOGETHER

if TYPE_CHECKING:
    from labelsift.networks.classifier import Classifier


@dataclass(frozen=True)
class UserNetwork:
    """Gives `logits`, `activations`, and `layer/…` for each watched layer."""

    source: str
    medium: NetworkMedium
    layers: tuple[str, ...]
    device: str
    reads: Reads = "whole"
    weights: Path | None = None
    """Fine-tuned ones, in place of its own."""
    class_order: Sequence[str] | None = None
    """Names for its outputs, if it has none of its own."""
    class_map: str | None = None

    @cached_property
    def network(self) -> "Classifier":
        from labelsift.networks.loading import load_classifier, with_weights

        original = load_classifier(self.source, self.medium, self.device, self.reads)
        return with_weights(original, self.weights, fingerprint(self.weights)) if self.weights else original

    @cached_property
    def identity(self) -> str:
        return self._named(self.network.identity)

    @cached_property
    def stamp(self) -> str:
        return self._named(self.network.stamp)

    def _named(self, network: str) -> str:
        version = 2 if self.network.once_spoiled else 1
        return f"classifier {version} {network}{self.network.extras} {self.layers} {self.medium.signature}"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        return self.network.run(contents, self.layers)

    @property
    def once_cut(self) -> bool:
        """A module of the user's own gets whole texts, and answers were always sought in all of one."""
        return self.medium.once_cut and self.reads in ("whole", "words") and not runs_code(self.source)

    def outgrown(self, contents: Sequence[Content]) -> list[bool]:
        if self.reads == "words":  # all the letters between two spaces could be one word, with one tag
            return [bool(RUN_TOGETHER.search(str(text))) for text in contents]
        return list(cast(Any, self.network.prepare).outgrown(contents))


@dataclass(frozen=True)
class DropoutPasses:
    model: UserNetwork
    samples: int
    seed: int

    @property
    def identity(self) -> str:
        return f"{self.model.identity} dropout {self.samples} {self.seed}"

    @property
    def stamp(self) -> str:
        return f"{self.model.stamp} dropout {self.samples} {self.seed}"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        return {"logits": self.model.network.sample(contents, self.samples, self.seed)}

    @property
    def once_cut(self) -> bool:
        return self.model.once_cut

    def outgrown(self, contents: Sequence[Content]) -> list[bool]:
        return self.model.outgrown(contents)
