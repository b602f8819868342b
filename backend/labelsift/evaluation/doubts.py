"""Labels worth a second look. Nothing here changes a label."""

from typing import NamedTuple

import numpy as np

from labelsift.compute.vectors import unit
from labelsift.types import Array

VOTERS, LANDMARKS = 10, 1000


class Doubt(NamedTuple):
    position: int
    score: float
    suggested: str
    reason: str


def doubt_classes(
    embeddings: Array, probs: Array, labels: Array, classes: tuple[str, ...], *, device: str
) -> list[Doubt]:
    """Labels that neighbours and `probs`, which were made without them, contradict."""
    from labelsift.compute.kernel import kernel_scores
    from labelsift.compute.neighbours import nearest

    lone = np.bincount(labels)[labels] < 3  # a class's first labels have nothing to agree with
    doubted = np.flatnonzero((probs.argmax(1) != labels) & ~lone)
    if not len(doubted):
        return []
    order, rows = np.concatenate([doubted, np.setdiff1d(np.arange(len(labels)), doubted)]), np.arange(len(doubted))
    vectors, labels, probs = unit(embeddings[order], embeddings.mean(0)), labels[order], probs[doubted]
    cosines, near = nearest(vectors[rows], vectors, VOTERS, skip=rows, device=device)
    weights, votes = np.exp(10 * (cosines - cosines[:, :1])), np.zeros(probs.shape)
    np.add.at(votes, (rows[:, None], labels[near]), weights / weights.sum(1, keepdims=True))
    _, ridge = kernel_scores(
        vectors[:1], vectors, labels, classes=len(classes), left_out=len(rows), seed=0, device=device, most=LANDMARKS
    )
    # A product of opinions: a label is doubted most when none of the three can account for it.
    opinion = (np.log(probs + 1e-6) + np.log(votes + 0.01) + np.log(ridge.clip(0) + 0.03)) / 3
    best, scores = opinion.argmax(1), 1 - np.exp(opinion[rows, labels[rows]]) / np.exp(opinion).sum(1)
    return [
        Doubt(
            int(doubted[row]),
            float(scores[row]),
            classes[best[row]],
            f"without this label the model gives it {probs[row, labels[row]]:.0%}, and "
            f"{(labels[near[row]] == best[row]).sum()} of {near.shape[1]} neighbours are {classes[best[row]]}",
        )
        for row in np.flatnonzero(best != labels[rows])
    ]
