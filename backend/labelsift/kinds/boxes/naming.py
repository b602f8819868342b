"""Which class a drawn box should have, by what a model sees in it and by the classes of the boxes beside it.

How much each sign counts is learned from the labels themselves, allowing that a few of them are wrong. So two classes
that the model often mixes up raise little doubt.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.core import Array
from labelsift.evaluation.intervals import share

MISNAMED = 0.02  # the share of boxes that people are taken to misname, at least
SUREST, MOST_FAULTS = 0.1, 0.3  # the share of boxes that show how common faults are, and the most that is believed
FAINT = 0.03  # weaker evidence counts as none
FITTED = 1000  # pictures


class Signs(NamedTuple):
    """Of drawn boxes."""

    codes: Array
    """The class that each was given."""
    evidence: Array
    """Boxes × classes: the best detection there, as its score times its overlap."""
    fellows: Array
    """Boxes × classes: how many other boxes of its picture were given that class."""

    def logits(self, weights: Array) -> Array:
        """The weights are one for each sign, one for each class, and one for each pair of a seen and a true class."""
        count = self.evidence.shape[1]
        by_pair = weights[2 + count :].reshape(count, count)[self.evidence.argmax(1)] * self.evidence.max(1)[:, None]
        return np.asarray(self.features @ weights[:2] + weights[2 : 2 + count] + by_pair)

    @property
    def features(self) -> Array:
        return np.stack([np.log(self.evidence + FAINT), np.log1p(self.fellows)], -1)


def class_chances(pictures: Sequence[Signs]) -> list[Array]:
    """For each picture, boxes × classes: the chance of each class, given also the name that the box has."""
    from scipy.special import softmax

    drawn = [one for one in pictures if len(one.codes)]
    if not drawn or drawn[0].evidence.shape[1] < 2:
        return [np.ones_like(one.evidence) for one in pictures]
    sample = (drawn[n] for n in at_most(len(drawn), FITTED, 0))
    signs = Signs(*map(np.concatenate, zip(*sample, strict=True)))
    leads = np.diff(np.sort(signs.evidence)[:, -2:])[:, 0]
    misnamed = share_of_faults(leads[leads > 0], (signs.evidence.argmax(1) == signs.codes)[leads > 0], MISNAMED)
    weights = _fitted(signs, _named_so(signs, misnamed))
    return [softmax(one.logits(weights) + _named_so(one, misnamed), 1) for one in pictures]


def share_of_faults(sureness: Array, agreed: Array, least: float) -> float:
    """Where the model is surest, a label that differs from it is likely wrong. So those boxes show how many are."""
    if not len(agreed):
        return least
    differs = ~agreed[sureness >= np.quantile(sureness, 1 - SUREST)]
    return float(np.clip(share(differs, np.ones(len(differs))).low, least, MOST_FAULTS))


def _named_so(signs: Signs, misnamed: float) -> Array:
    """Boxes × classes: the log of the chance that an object of that class gets the name that this box has."""
    count = signs.evidence.shape[1]
    return np.where(signs.codes[:, None] == np.arange(count), np.log(1 - misnamed), np.log(misnamed / (count - 1)))


def _fitted(signs: Signs, named: Array) -> Array:
    from scipy.optimize import minimize
    from scipy.special import log_softmax, logsumexp, softmax

    count, features = signs.evidence.shape[1], signs.features
    start = np.concatenate([[1.0], np.zeros(1 + count + count**2)])

    def loss(weights: Array) -> tuple[float, Array]:
        before, away = log_softmax(signs.logits(weights), 1), weights - start
        errors, by_pair = np.exp(before) - softmax(before + named, 1), np.zeros((count, count))
        np.add.at(by_pair, signs.evidence.argmax(1), errors * signs.evidence.max(1)[:, None])
        slopes = np.einsum("nk,nkf->f", errors, features), errors.sum(0), by_pair.ravel()
        return away @ away / 2 - logsumexp(before + named, 1).sum(), away + np.concatenate(slopes)

    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x)
