"""Models that find boxes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from labelsift.core import Array, Weights
from labelsift.kinds.base import TrainingSet
from labelsift.media import Corpus
from labelsift.models.base import StructuredModel
from labelsift.networks import Encoder


@dataclass(eq=False)
class BoxModel(StructuredModel):
    gives = frozenset({"model"})


def fit_detector(
    corpus: Corpus,
    encoder: Encoder,
    training: TrainingSet,
    classes: tuple[str, ...],
    labels_of: Callable[[Array], list[str]],
) -> BoxModel | None:
    return None


def restore_detector(
    corpus: Corpus,
    encoder: Encoder,
    weights: Weights,
    taught: Sequence[str],
    classes: tuple[str, ...],
    labels_of: Callable[[Array], list[str]],
) -> BoxModel:
    raise NotImplementedError
