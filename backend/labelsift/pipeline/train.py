"""Train: a model for a target, from a dataset alone. A project also keeps versions, and may refuse one."""

from dataclasses import replace

from labelsift.models.base import Model
from labelsift.pipeline.dataset import Dataset, Target


def train(data: Dataset, target: Target, *, quick: bool = False) -> Model:
    """The target's model, or one without answers while the labels are too few. `quick` leaves out calibration."""
    corpus, training = data.corpus_of(target), data.training_set(target)
    training = replace(training, quick=quick and len(set(training.codes)) > 1)
    return target.source.train(corpus, target.kind, training) or Model(corpus, target.kind.classes)
