"""A model's gain over itself is certain, and its gain over one that only agrees on the sample is not."""

import numpy as np

from labelsift.evaluation.assisted import Weighting
from labelsift.kinds.classes.kind import Classes
from labelsift.kinds.classes.model import ChoiceModel
from labelsift.pipeline.estimator import Estimator, Sample


class Steady(ChoiceModel):
    offers = ChoiceModel.gives

    def probs(self, rows):
        return np.tile([0.8, 0.2], (len(rows), 1))


def test_only_a_model_against_itself_has_a_gain_of_exactly_nothing():
    kind, ones = Classes(("cat", "dog")), np.ones(10)
    sample = Sample(np.arange(10), ["cat"] * 10, Weighting.of(ones, ones, np.ones(40)), np.arange(10, 40))
    estimator = Estimator(kind, Steady(None, kind.classes), sample)
    own, other = estimator.gain_over(estimator.answers), estimator.gain_over(list(estimator.answers))
    assert (own.value, own.low, own.high) == (0, 0, 0)
    assert other.low < other.value == 0 < other.high
