"""Slip rates, flags and weighed votes, on votes drawn from known chances."""

import numpy as np
import pytest
from scipy.special import softmax

from labelsift.evaluation.careful import left_out, pooled
from labelsift.evaluation.reliability import weigh_votes
from labelsift.evaluation.slips import rates_of_choices, rates_of_doubts

PEOPLE = np.repeat([1, 2, 3], 100)
UNKNOWN = np.zeros(300, bool)


def drawn(probs, random):
    return (probs.cumsum(1) < random.random((len(probs), 1))).sum(1)


def team(seed, slips=(0, 0, 0), sharpness=(6, 6, 6), believed=None):
    """Slip rates, if the model has the sharpness that is `believed`."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=(300, 8))
    codes = drawn(softmax(scores * np.repeat(sharpness, 100)[:, None], axis=1), random)
    codes = (codes + (random.random(300) < np.repeat(slips, 100)) * random.integers(1, 8, 300)) % 8
    probs = softmax(scores * np.repeat(believed or sharpness, 100)[:, None], axis=1)
    return rates_of_choices(probs, codes, PEOPLE, UNKNOWN)


def flagged(rates):
    return [person for person, rate in rates.items() if rate.stands_out]


def test_the_one_who_slips_is_flagged_and_the_interval_holds_their_rate():
    found = [team(seed, slips=(0, 0.15, 0)) for seed in range(20)]
    assert sum(flagged(rates) == [2] for rates in found) >= 18
    assert sum(rates[2].low <= 0.15 <= rates[2].high for rates in found) >= 18


@pytest.mark.parametrize(
    "how", [{"slips": (0.1, 0.1, 0.1)}, {"sharpness": (6, 6, 1.2), "believed": (6, 6, 2.4)}], ids=["equal", "hard"]
)
def test_equals_are_not_flagged_even_if_the_model_is_too_sure_of_one_persons_hard_tasks(how):
    assert sum(bool(flagged(team(seed, **how))) for seed in range(30)) <= 2


def test_nobody_is_flagged_alone_or_on_few_labels_and_a_model_that_knows_nothing_gives_no_rate():
    sure, wrong = np.tile([0.999, 0.001], (300, 1)), np.arange(300) % 3 == 0
    [alone] = rates_of_choices(sure, wrong.astype(int), np.ones(300, int), UNKNOWN).values()
    assert (alone.value, alone.stands_out) == (pytest.approx(1 / 3, abs=0.02), False)
    few = np.arange(300) < 10
    assert list(rates_of_choices(sure, few.astype(int), np.where(few, 1, 2), UNKNOWN)) == [2]
    assert rates_of_choices(np.full((300, 2), 0.5), wrong.astype(int), PEOPLE, UNKNOWN) == {}


def test_doubts_are_compared_among_tasks_that_are_as_hard():
    random, alone = np.random.default_rng(0), np.zeros(300, bool)
    ease = random.random(300) + 0.7 * (PEOPLE != 3)
    doubted = random.random(300) < np.where(ease < 0.7, 0.4, 0.03)
    rates = rates_of_doubts(doubted, ease, alone, PEOPLE)
    assert doubted[PEOPLE == 3].mean() > 4 * doubted[PEOPLE != 3].mean()
    assert (flagged(rates), rates[3].value < 0.2) == ([], True)
    assert flagged(rates_of_doubts(doubted | ((PEOPLE == 1) & (random.random(300) < 0.25)), ease, alone, PEOPLE)) == [1]


def test_left_out_scores_are_those_of_a_fit_without_the_task():
    random = np.random.default_rng(0)
    features, codes = random.normal(size=(30, 4)).astype(np.float32), random.integers(3, size=30)
    codes[1] = -1
    design = np.column_stack([features, np.ones(30)])
    weights = np.linalg.solve(design[2:].T @ design[2:] + 2 * np.eye(5), design[2:].T @ np.eye(3)[codes[2:]])
    assert left_out(features, codes, 3, 2)[0] == pytest.approx(design[0] @ weights, abs=1e-4)


def test_pooling_finds_the_view_that_tells_and_is_not_blunted_by_slips():
    random = np.random.default_rng(0)
    telling, noise = random.normal(size=(2, 2000, 5))
    codes = drawn(truth := softmax(5 * telling, axis=1), random)
    codes = (codes + (random.random(2000) < 0.1) * random.integers(1, 5, 2000)) % 5
    assert abs(pooled([noise, telling], codes) - truth).max(1).mean() < 0.05


def test_a_reliable_annotator_outweighs_an_unreliable_one():
    tasks = [{1: n % 4, 2: n % 4, 3: (n + n % 2) % 4} for n in range(60)] + [{1: 2, 3: 0}, {1: 1, 2: 3}]
    best, odds = weigh_votes(tasks, np.ones(62), 4)
    assert (best[60], odds[60] > 10, odds[61] < 2) == (2, True, True)
