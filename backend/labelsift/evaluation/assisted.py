"""Estimates from few labels, helped by what a model expects of many tasks without labels.

The idea is that of prediction-powered inference (arXiv 2301.09633): the model estimates, and the labels correct it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtr

from labelsift.core import Array
from labelsift.evaluation.intervals import Estimate, effective_size, unseen_share

SHIFTS = np.sinh(np.linspace(-3.2, 3.2, 97))  # corrections to the model's log-odds that are tried; finest near zero
# How far off a calibrated model is, and any other: scales of Student's t with three degrees of freedom.
USUAL_SHIFT, UNKNOWN_SHIFT = 0.5, 3.0
DOUBT = 0.02  # no outcome is taken to be less likely than about this, since labels slip too
MISSED = 0.035  # how often an interval may miss: under 5%, since one shift does not mend all that is wrong with a model
LEANING = 0.75  # the most of that which goes to one side
TRIED = 200  # values that are tested for the interval
STEADYING = 10  # a variance that is measured on the labels is mixed with this many tasks' worth of the expected one


@dataclass(frozen=True, eq=False)
class Weighting:
    """How much each task of a random sample counts. The labelled tasks come first."""

    labelled: Array
    """Among the labelled tasks."""
    whole: Array
    """In a mean over the whole sample. These add up to one."""

    @classmethod
    def of(cls, labelled: Array, dealt: Array, drawn: Array) -> "Weighting":
        """From the weights within three sets, each of which begins with the one before.

        Tasks that were `dealt` and got no label show how far the like of them move a mean, and that is taken out.
        """
        whole = drawn / drawn.sum()
        whole[: len(dealt)] -= dealt / dealt.sum()
        whole[: len(labelled)] += labelled / labelled.sum()
        return cls(labelled, whole)


def assisted_share(hits: Array, chances: Array, weighting: Weighting, *, calibrated: bool = True) -> Estimate:
    """The share of right answers. The model gives each answer of the sample a chance, and `hits` marks the labelled."""
    believed = float(chances @ weighting.whole) if calibrated else None
    return _corrected(hits, np.array([1 - chances, chances]) + DOUBT, np.array([0.0, 1.0]), weighting, believed)


def assisted_change(
    changes: Array, before: Array, after: Array, differ: Array, weighting: Weighting, *, calibrated: bool = True
) -> Estimate:
    """How much more often the later of two answers is right. `changes` is 1, 0 or −1 for each labelled task.

    `before` and `after` are the answers' chances. Only those that `differ` can win or lose, which bounds the change.
    Answers that agree throughout the sample may still differ outside it, so the interval leaves room for that.
    """
    neither = np.where(differ, (1 - before - after).clip(0) + DOUBT, 1)
    chances = np.array([(before + DOUBT) * differ, neither, (after + DOUBT) * differ])
    believed = float(((after - before) * differ) @ weighting.whole) if calibrated else None
    found = _corrected(changes, chances, np.array([-1.0, 0.0, 1.0]), weighting, believed)
    least = unseen_share(effective_size(weighting.whole))
    return replace(found, low=min(found.low, found.value - least), high=max(found.high, found.value + least))


def _corrected(seen: Array, chances: Array, outcomes: Array, weighting: Weighting, believed: float | None) -> Estimate:
    """The mean outcome of a task. `chances` is outcomes × tasks, and `seen` has the labelled tasks' outcomes.

    One shift of the log-odds corrects all the chances. The value is the mean under the shifts that the labels make
    likely. The interval has every shift that a likelihood-ratio test keeps, so it holds however far off the model is.
    Each test looks mostly towards the mean that a calibrated model `believed`, which makes the interval narrower where
    that is about right (an idea of Pratt's, from 1963).
    """
    count, slopes = len(seen), SHIFTS / np.ptp(outcomes)
    factors = np.exp(np.outer(slopes, outcomes))
    totals = factors @ chances
    expected = (factors * outcomes) @ chances / totals
    means = np.maximum.accumulate((expected @ weighting.whole).clip(outcomes[0], outcomes[-1]))
    off = SHIFTS if believed is None else SHIFTS - np.interp(believed, means, SHIFTS).clip(-2, 2)

    weights = weighting.labelled * effective_size(weighting.labelled) / weighting.labelled.sum()
    fit = slopes * (weights @ seen) - np.log(totals[:, :count]) @ weights
    best = int(fit.argmax())
    variances = (factors[best] * outcomes**2) @ chances[:, :count] / totals[best, :count] - expected[best, :count] ** 2
    steady = STEADYING * variances.mean() + 1e-9
    scatter = (weights @ (seen - expected[best, :count]) ** 2 + steady) / (weights @ variances + steady)
    fit, information = (fit - fit[best]) / max(scatter, 1), weights @ variances / max(scatter, 1)

    prior = np.gradient(SHIFTS) / (1 + (off / (UNKNOWN_SHIFT if believed is None else USUAL_SHIFT)) ** 2 / 3) ** 2
    value = float(np.average(means, weights=prior * np.exp(fit)))
    tails = _tails(fit, abs(slopes - slopes[best]) * np.sqrt(max(information, 0)))
    confidence = np.maximum.accumulate(np.where(SHIFTS[best] > SHIFTS, tails, 1 - tails))
    errors = np.sqrt(np.square(expected - means[:, None]) @ np.square(weighting.whole))
    low, high = _interval(means, confidence, errors, 0 * off if believed is None else off)
    return Estimate(value, float(np.clip(low, outcomes[0], value)), float(np.clip(high, value, 1)), count)


def _interval(means: Array, confidence: Array, errors: Array, off: Array) -> tuple[float, float]:
    """From each shift's mean over the sample, that mean's standard error, and the confidence in a lower shift."""
    padded, errors = np.pad(means, 1, "edge"), np.pad(errors, 1, "edge")
    middles, blurs = (padded[1:] + padded[:-1]) / 2, np.hypot((errors[1:] + errors[:-1]) / 2, np.diff(padded) / 3)
    tried = np.linspace(means[0] - 3 * blurs[0], means[-1] + 3 * blurs[-1], TRIED)
    below = ndtr((tried[:, None] - middles) / (blurs + 1e-12)) @ np.diff(confidence, prepend=0, append=1)
    above_may = MISSED * (1 - LEANING + (2 * LEANING - 1) * expit(10 * np.interp(tried, means, off)))
    return _where_positive(np.minimum(1 - below - above_may, below - (MISSED - above_may)), tried)


def _tails(fit: Array, distances: Array) -> Array:
    """For each shift, how likely labels as extreme as these are. `distances` from the best are in standard errors.

    The plain likelihood ratio is too sure where nearly every answer is right, so this is Barndorff-Nielsen's r*. Where
    every one is, that has no value, and half the likelihood is exact.
    """
    roots = np.sqrt(-2 * fit).clip(1e-6)
    corrected = roots + np.log(distances.clip(1e-9) / roots) / roots
    return np.where(roots < 1, ndtr(-roots), np.minimum(ndtr(-corrected), np.exp(fit) / 2))


def _where_positive(margins: Array, values: Array) -> tuple[float, float]:
    """The `values` at which the `margins` first rise above zero, and at which they last fall below it."""
    kept = np.flatnonzero(margins >= min(margins.max(), 0))
    steps = [max(kept[0] - 1, 0), kept[0]], [min(kept[-1] + 1, len(values) - 1), kept[-1]]
    low, high = (float(np.interp(0, margins[step], values[step])) for step in steps)
    return low, high


def with_stand_in(plain: Estimate, real: Array, stood_in: Array, weighting: Weighting) -> Estimate:
    """Any estimate, corrected for how the labelled tasks differ from the whole sample, as in arXiv 2311.01453.

    `real` is each labelled task's influence on it, and `stood_in` every task's if the model's answers were the labels.
    """
    count, beside = effective_size(weighting.labelled), stood_in[: len(real)]
    if count < STEADYING:
        return plain
    (own, shared), (_, other) = np.cov(real, beside, aweights=weighting.labelled)
    if shared <= 1e-12:
        return plain
    trust = min(shared / other, 1) * count / (count + STEADYING)
    value = plain.value + trust * (stood_in @ weighting.whole - np.average(beside, weights=weighting.labelled))
    explained = trust * shared / own * max(1 - count * np.square(weighting.whole).sum(), 0)
    low, high = (value + (end - plain.value) * np.sqrt(1 - explained) for end in (plain.low, plain.high))
    return Estimate(float(value), float(low), float(high), plain.n)
