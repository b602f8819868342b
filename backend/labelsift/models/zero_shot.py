"""A head for single classes from their names and unlabelled tasks alone.

A head is one array here: a row for each class, with its weights and then its bias.
"""

import numpy as np
from scipy.special import softmax

from labelsift.compute.vectors import unit
from labelsift.core import Array
from labelsift.models.names import Names

UNEVEN = 1 / 3  # shares count as wholly uneven if they are as if this part of the classes had no task
ROUNDS, SHARPNESS = 6, 9.0
KEPT = 0.4  # of the head stays the names' own
OF_SHARES, LEAST_SHARE = 0.2, 0.05  # their weight keeps small classes from cutting up a large one
DOUBTED = 3  # a class's mean is taken as if it had so many more tasks, at the centre


def head_of_names(names: Names) -> Array:
    """Its scores have a standard deviation of about one. A class whose name says nothing has zeros."""
    named, centred = np.flatnonzero(names.directions.any(1)), names.embeddings - names.centre
    features, centre = unit(centred), names.centre / np.linalg.norm(centred, axis=1).max()  # on their scale
    head = np.zeros((len(names.differences), len(centre) + 1), np.float32)
    head[named] = _moved_to_tasks(_by_likeness(names.differences[named], features, centre), features, centre)
    return head


def scores_of(head: Array, features: Array) -> Array:
    return np.asarray(features @ head[:, :-1].T + head[:, -1])


def _by_likeness(differences: Array, features: Array, centre: Array) -> Array:
    """Standard scores cancel a name that is close to every task, but give each class an even share.

    So the more uneven the shares look, the nearer this comes to plain likeness.
    """
    scores, leanings = features @ differences.T, differences @ centre
    shares = np.bincount((scores + leanings / 2).argmax(1)) / len(scores)
    plain = min(float(1 - 1 / (len(differences) * shares @ shares)) / UNEVEN, 1.0)
    spreads = scores.std(0) ** (1 - plain) * scores.var(0).mean() ** (plain / 2)
    return np.asarray(np.column_stack([differences, plain * leanings]) / spreads[:, None], np.float32)


def _moved_to_tasks(start: Array, features: Array, centre: Array) -> Array:
    """As in k-means: the tasks that a name finds describe its class better than the name does."""
    head = start
    for _ in range(ROUNDS):
        members = softmax(SHARPNESS * scores_of(head, features), axis=1)
        sizes = members.sum(0)
        means = unit(members.T @ features / (sizes[:, None] + DOUBTED) + centre)
        by_means = np.column_stack([means, means @ centre])
        by_means -= by_means.mean(0)
        head = KEPT * start + (1 - KEPT) * by_means / max(scores_of(by_means, features).std(), 1e-6)
        head[:, -1] += OF_SHARES * np.log(sizes / sizes.mean() + LEAST_SHARE)
    return head
