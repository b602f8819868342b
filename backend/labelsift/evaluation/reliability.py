"""Weigh votes by how reliable their annotators are where they overlap.

This is Dawid and Skene's method (Applied Statistics 28, 1979) with one accuracy for each annotator, which is all that
a few hundred labels can estimate. A model's probabilities may serve as each task's prior.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from labelsift.core import Array

ROUNDS = 30
SHRINKAGE = 8  # each annotator's accuracy is drawn to the team's, as by this many more votes
FLOOR = 1e-3  # of the prior, this share is spread evenly, so that no model rules a label out


def weigh_votes(
    tasks: Sequence[Mapping[int, int]], teaches: Array, ways: int, probs: Array | None = None
) -> tuple[Array, Array]:
    """For each task, the likeliest of the codes voted for, and its odds against the next likeliest.

    A task gives each of its voters' codes, and could have one of so many `ways`. Accuracies are learned from the tasks
    that `teaches` marks.
    """
    task, voter, code = np.array([(n, *vote) for n, votes in enumerate(tasks) for vote in votes.items()]).T
    voter = np.unique(voter, return_inverse=True)[1]
    (of_task, offered), chosen = np.unique([task, code], axis=1, return_inverse=True)
    prior = np.full(len(offered), 1 / ways) if probs is None else (1 - FLOOR) * probs[of_task, offered] + FLOOR / ways
    unvoted = np.maximum(1 - np.bincount(of_task, prior), 1e-12)
    counts, accuracy = np.bincount(voter, teaches[task]), np.full(voter.max() + 1, 0.8)
    for _ in range(ROUNDS):
        weights = np.log((ways - 1) * accuracy / (1 - accuracy)).clip(0.01)
        scores, totals = np.log(prior) + np.bincount(chosen, weights[voter]), np.log(unvoted)
        np.logaddexp.at(totals, of_task, scores)
        right = np.bincount(voter, np.exp(scores - totals[of_task])[chosen] * teaches[task])
        team = (right.sum() + 1) / (counts.sum() + 2)
        accuracy = (right + SHRINKAGE * team) / (counts + SHRINKAGE)
    order = np.lexsort([-scores, of_task])
    first, contested = np.searchsorted(of_task, np.arange(len(tasks))), np.bincount(of_task) > 1
    lead = scores[order[first]] - scores[order[first + contested]]
    return offered[order[first]], np.where(contested, np.exp(lead.clip(max=50)), np.inf)
