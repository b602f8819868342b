"""Labels worth a second look. Nothing here changes a label."""

from typing import NamedTuple

import numpy as np

from labelsift import compute
from labelsift.compute.vectors import unit
from labelsift.core import Array

VOTERS, PEERS = 10, 5
TRUSTED = 0.02  # a label that the model gives less does not vouch for others
GAP_WEIGHT = 20
LISTED = 0.35  # the lowest score listed; the model mildly disputes many right labels, as the queue picks hard tasks


class LabelIssue(NamedTuple):
    position: int
    score: float
    suggested: str
    reason: str


def class_issues(
    embeddings: Array, probs: Array, labels: Array, classes: tuple[str, ...], *, device: str
) -> list[LabelIssue]:
    """Labels that neighbours and `probs`, which were made without them, contradict.

    The score grows with how much further the nearest tasks of the same label are than the nearest of any.
    """
    support, answers = probs[np.arange(len(labels)), labels], probs.argmax(1)
    lone = np.bincount(labels)[labels] < VOTERS  # a class's first labels have nothing to agree with
    doubted, vectors = np.flatnonzero((answers != labels) & ~lone), unit(embeddings, embeddings.mean(0))
    cosines, near = compute.nearest(vectors[doubted], vectors, VOTERS, skip=doubted, device=device)
    gaps = np.zeros(len(doubted))
    for label in np.unique(labels[doubted]):
        asked, peers = labels[doubted] == label, np.flatnonzero((labels == label) & (support > TRUSTED))
        found, rows = compute.nearest(vectors[doubted[asked]], vectors[peers], PEERS + 1, device=device)
        if others := max(min(len(peers) - 1, PEERS), 0):
            found = np.sort(np.where(peers[rows] == doubted[asked, None], -1, found))[:, -others:]
            gaps[asked] = cosines[asked, :others].mean(1) - found.mean(1)
    scores = 1 - np.exp((np.log(support[doubted] + 1e-9) - GAP_WEIGHT * gaps) / 10)
    issues = []
    for row, score, voters in zip(doubted.tolist(), scores.tolist(), labels[near], strict=True):
        if score > LISTED and 2 * (voters == labels[row]).sum() < len(voters):
            suggested, against = classes[answers[row]], (voters == answers[row]).sum()
            votes = f"{against} of {len(voters)} neighbours are {suggested}"
            reason = f"without this label the model gives it {support[row]:.0%}, and {votes}"
            issues.append(LabelIssue(row, score, suggested, reason))
    return issues


def unlikely_label(position: int, chance: float, probs: Array, label: int, classes: tuple[str, ...]) -> LabelIssue:
    """For a label with that `chance` of being a slip. It ranks after all that `class_issues` finds."""
    suggested, support = classes[probs.argmax()], f"{probs[label]:.0%}" if probs[label] >= 0.01 else "under 1%"
    reason = f"the other labels make it {support} likely, and {suggested} {min(probs.max(), 0.99):.0%}"
    return LabelIssue(position, LISTED * chance, suggested, reason)
