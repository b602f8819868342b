"""How often each annotator slips, and whether one of them slips more often than the rest.

A slip is a label that has nothing to do with its task. A mistake that a careful person could make on a hard task is
none. People are compared with each other, so whatever the model gets wrong about all of them flags nobody.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.intervals import Z, share

FEWEST = 20  # labels of a person, and of the others together
FALSE_FLAGS = 0.04  # the highest chance that one cycle flags anyone in a team of equals
STRETCH = 80, 100  # votes of a person. With fewer or more, a flag takes stronger evidence
MARGIN = 0.05  # a smaller excess is not worth a flag, however sure it is
VAGUE = 0.5  # a wider interval says nothing
RATES = np.linspace(0, 0.99, 100) ** 2
SHARPNESS = np.linspace(-1.2, 1.2, 13)  # logarithms of a power to which the probabilities are raised
LEAST_RATE = 0.02
STRATA = 5


@dataclass(frozen=True)
class SlipRate:
    value: float
    low: float
    high: float
    n: int
    stands_out: bool


def rates_of_choices(probs: Array, codes: Array, people: Array, right: Array) -> dict[int, SlipRate]:
    """By person. Each array has an entry for each vote, and `probs` say what a careful annotator would have chosen.

    Votes are a mixture of careful ones and slips to any other class. Those marked `right` are known to be no slips.
    """
    from scipy.special import softmax

    logs, votes = np.log(probs + 1e-12), np.arange(len(codes))
    own = np.stack([softmax(np.exp(power) * logs, axis=1)[votes, codes] for power in SHARPNESS], axis=1).clip(1e-6)
    slipped = (1 + 1e-6 - own) / (probs.shape[1] - 1) * ~right[:, None]
    fits = {}
    for person in np.unique(people).tolist():
        one, other = own[people == person], slipped[people == person]
        fits[person] = np.stack([np.log(one + rate * (other - one)).sum(0) for rate in RATES], axis=1)
    total, ease, found = sum(fits.values()), (probs * logs).sum(1), {}
    for person in (rated := _rated(people)):
        theirs = people == person
        rate = _compared(
            fits[person], total - fits[person], _unlikeness(ease, theirs), theirs, _needed(len(rated), theirs.sum())
        )
        if rate.high - rate.low <= VAGUE or rate.stands_out:
            found[person] = rate
    return found


def _compared(own: Array, others: Array, leeway: float, theirs: Array, needed: float) -> SlipRate:
    """A likelihood-ratio test and interval. `own` and `others` are log likelihoods, by sharpness and by rate.

    The two sides' sharpness may differ by about `leeway`, which lets harder tasks explain more surprising labels.
    """
    apart, off = SHARPNESS[:, None] - SHARPNESS, SHARPNESS[:, None] ** 2 + SHARPNESS**2
    prior = -(apart**2) / (2 * (leeway + 0.01) ** 2) - off / 8
    of_own = (own + (prior + others.max(1)).max(1)[:, None]).max(0)
    of_others = (others + (prior.T + own.max(1)).max(1)[:, None]).max(0)
    if_equal = (own[:, None] + others + prior[:, :, None]).max()
    rate, inside = float(RATES[of_own.argmax()]), np.flatnonzero(of_own >= of_own.max() - Z**2 / 2)
    low, high = RATES[np.clip([inside[0] - 1, inside[-1] + 1], 0, len(RATES) - 1)].tolist()
    is_sure = 2 * (of_own.max() - if_equal) > needed**2 and (~theirs).sum() >= FEWEST
    return SlipRate(rate, low, high, int(theirs.sum()), bool(is_sure and rate - RATES[of_others.argmax()] >= MARGIN))


def _unlikeness(ease: Array, theirs: Array) -> float:
    """By how many standard deviations a person's tasks differ from the rest in ease, beyond what chance gives."""
    if theirs.all():
        return 0.0
    ranks = np.searchsorted(np.sort(ease), ease)
    gap = (ranks[theirs].mean() - ranks[~theirs].mean()) / max(ranks.std(), 1e-9)
    return float(np.sqrt(max(gap**2 - 4 * (1 / theirs.sum() + 1 / (~theirs).sum()), 0)))


def chances_of_slips(probs: Array, codes: Array, rates: Array) -> Array:
    """For each vote, how likely it is to be a slip, if its annotator slips at that rate."""
    own, rates = probs[np.arange(len(codes)), codes], rates.clip(LEAST_RATE)
    slipped = rates * (1 - own) / (probs.shape[1] - 1)
    return np.asarray(slipped / (slipped + (1 - rates) * own))


def rates_of_doubts(doubted: Array, ease: Array, shared: Array, people: Array) -> dict[int, SlipRate]:
    """By person, the share of votes that are `doubted`, as it would be on tasks like the whole team's.

    This serves for labels that are more than a choice. A person is compared with the rest by Mantel and Haenszel's
    test, within strata of tasks that are alike in being `shared`, and in `ease` too if theirs differ in that.
    """
    levels, found = np.searchsorted(np.quantile(ease, np.arange(1, STRATA) / STRATA), ease), {}
    for person in (rated := _rated(people)):
        theirs = people == person
        strata = np.unique(2 * levels * (_unlikeness(ease, theirs) > 0) + shared, return_inverse=True)[1]
        sizes, counts = np.bincount(strata), np.bincount(strata, theirs)
        usual, raw = np.bincount(strata, doubted) / sizes, share(doubted[theirs], np.ones(theirs.sum()))
        excess = doubted[theirs].sum() - counts @ usual
        weights = counts * (sizes - counts) / np.maximum(sizes - 1, 1)
        is_sure = excess - 0.5 > _needed(len(rated), raw.n) * np.sqrt(weights @ (usual * (1 - usual)))
        stands_out = is_sure and excess >= MARGIN * weights.sum() and (~theirs).sum() >= FEWEST
        scale = (raw.n * doubted.mean() + 1) / (counts @ usual + 1)
        value, low, high = (float(min(one * scale, 1)) for one in (raw.value, raw.low, raw.high))
        found[person] = SlipRate(value, low, high, raw.n, bool(stands_out))
    return found


def _rated(people: Array) -> list[int]:
    """Those with enough votes. Numbers below one stand for voters who are not known."""
    ids, counts = np.unique(people, return_counts=True)
    return list(ids[(ids > 0) & (counts >= FEWEST)].tolist())


def _needed(people: int, votes: int) -> float:
    """How many standard deviations a flag takes, when so many people are tested, for one with so many votes.

    Each cycle tests again, so the chance of a false flag is spent mostly on the stretch in which it is first of use.
    """
    return NormalDist().inv_cdf(1 - FALSE_FLAGS * min(votes / STRETCH[0], 1, STRETCH[1] / votes) ** 3 / people)
