"""What a stage may ask of a model source.

`tuned` is always a folder of fine-tuned weights, or None for the original ones.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from labelsift.core import Array, InputError, Weights
from labelsift.kinds import Kind, TrainingSet
from labelsift.kinds.class_map import parse_map
from labelsift.media import Corpus, Medium
from labelsift.models.base import Model
from labelsift.networks import Encoder, Extractor
from labelsift.options import RankOptions


class OtherWeightsError(InputError):
    """The network that a version was trained on has been replaced."""


@dataclass(frozen=True, eq=False)
class ModelSource:
    kind: type[Kind]
    medium: Medium
    options: RankOptions
    device: str
    class_order: Sequence[str] | None
    """Names for the outputs of a model that has none of its own."""
    arrays: Mapping[str, Array]
    """Those that came with the data, such as `probs`."""
    learns: ClassVar[bool] = False
    """New labels give a new model, even without fine-tuning."""

    @property
    def applies(self) -> bool:
        """Whether the options and the data ask for this source."""
        raise NotImplementedError

    @cached_property
    def encoder(self) -> Encoder:
        """Pretrained and never changed. Selectors and checks get its embeddings."""
        return self.medium.encoder(self.options.encoder, self.options.image_size, self.device, beside_model=True)

    def head_encoder(self, tuned: Path | None = None) -> Encoder:
        """What a head of ours would read."""
        name, size = str(tuned) if tuned else self.options.encoder, self.options.image_size
        return self.medium.encoder(name, size, self.device, reads=self.kind.reads, beside_model=not self.learns)

    def extractor(self, tuned: Path | None = None) -> Extractor:
        """What every task must go through before the model can answer."""
        return self.head_encoder(tuned)

    def classes(self, corpus: Corpus, named: Sequence[str]) -> tuple[str, ...]:
        """For files, where no label config lists them. `named` are those that the labels name."""
        return tuple(named)

    def train(self, corpus: Corpus, kind: Kind, training: TrainingSet, tuned: Path | None = None) -> Model | None:
        """None while the labels are too few. A source that does not learn has its model without them."""
        return self.restore(corpus, kind, self.settings, {}, tuned)

    @property
    def settings(self) -> dict[str, Any]:
        """What a version stores, so that `restore` can make its model again."""
        return {}

    def record(self, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
        """What a version notes of its network, for `restore` to check.

        `earlier` are the settings of a version that was stored without such a record.
        """
        return {}

    @property
    def notes(self) -> list[str]:
        """What an admin should know of how its answers are made."""
        return []

    def restore(
        self, corpus: Corpus, kind: Kind, settings: dict[str, Any], weights: Weights, tuned: Path | None
    ) -> Model:
        raise NotImplementedError

    def origin(self, target: str, classes: Sequence[str]) -> str:
        """Versions can be compared only within one origin. It is stored: another string would hide them all."""
        return f"{target} {self.medium.name}"

    def former_origin(self, target: str, classes: Sequence[str]) -> str:
        """As release 0.1.0 stored it."""
        return self.origin(target, classes)

    def export(self, settings: dict[str, Any], head: Path, tuned: Path | None, out: Path) -> dict[str, Any]:
        """Write a version's weights into `out`, and return what `labelsift.load` must know of them."""
        raise NotImplementedError

    def mapped(self, outputs: Sequence[str]) -> tuple[str, ...]:
        """The classes that a model's outputs stand for under `class_map`."""
        return tuple(dict.fromkeys(filter(None, parse_map(outputs, self.options.class_map))))
