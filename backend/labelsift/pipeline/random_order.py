"""Replay random orders of labelling, with a model's answers in place of the labels that nobody gave."""

from collections.abc import Sequence

import numpy as np

from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.evaluation.lead import summarised
from labelsift.evaluation.report import Replay
from labelsift.kinds import TrainingSet
from labelsift.models.base import Model
from labelsift.models.head import softmax
from labelsift.pipeline.dataset import Dataset, Target

ORDERS = 3
STAGES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)  # shares of the labels at which heads are fitted
JUDGED, CENTRED_ON = 1000, 1000


def replay_random(
    data: Dataset,
    target: Target,
    stand_in: Model,
    *,
    earlier: Array,
    picked: Array,
    drawable: Array,
    judged: Array,
    stages: Sequence[float] = STAGES,
) -> Replay:
    """Fit plain heads on the rows that were `picked`, and on as many random ones of `drawable`, which holds those.

    All start from the `earlier` labels. They are scored on the `judged` rows, which none has learned from, and whose
    labels are not read. The `stand_in` must give probabilities.
    """
    corpus, encoder, codes = data.corpus_of(target), target.source.head_encoder(), data.labels[target]
    judged, centring = judged[at_most(len(judged), JUDGED, 0)], drawable[at_most(len(drawable), CENTRED_ON, 0)]
    believed, centre = stand_in.probs(judged), corpus.centre(centring, encoder)
    vectors = unit(corpus.embeddings(judged, encoder), centre)
    counts = sorted({max(round(stage * len(picked)), 1) for stage in stages})

    def scores(order: Array) -> list[list[Array]]:
        rows = np.concatenate([earlier, order])
        taught = np.where(codes[rows] >= 0, codes[rows], stand_in.probs(rows).argmax(1))
        distances, found = 1 - unit(corpus.embeddings(rows, encoder), centre) @ vectors.T, []
        start = None
        for end in len(earlier) + np.array(counts):
            training = TrainingSet(rows[:end], taught[:end], centring, start=start, quick=True)
            head = target.kind.fit(corpus, encoder, training)
            assert head is not None
            start = head.weights()
            own = softmax(stand_in.calibration * np.log(head.probs(judged) + 1e-300))
            found.append([own.max(1), believed[np.arange(len(judged)), own.argmax(1)], distances[:end].min(0)])
        return found

    orders = [np.random.default_rng(seed).permutation(drawable)[: len(picked)] for seed in range(ORDERS)]
    return summarised(
        target.kind.metrics[0].name, counts, np.array(scores(picked)), np.array(list(map(scores, orders)))
    )
