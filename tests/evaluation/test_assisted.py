"""Model-assisted intervals hold whatever the model believes, and are narrower where it is right."""

import numpy as np
import pytest

from labelsift.evaluation.assisted import Weighting, assisted_change, assisted_share, with_stand_in
from labelsift.evaluation.intervals import paired_change, share
from labelsift.evaluation.report import Figure
from labelsift.evaluation.stopping import Recent, advise
from labelsift.kinds.numbers.kind import Numbers

TASKS, LABELLED, RUNS = 300, 30, 200
ONES = np.ones(LABELLED)
WEIGHTING = Weighting.of(ONES, ONES, np.ones(TASKS))


def held_and_width(estimates, truth):
    return np.mean([(one.low <= truth <= one.high, one.high - one.low) for one in estimates], 0)


@pytest.mark.parametrize(
    ("believed", "widest"),
    [
        (lambda true: true, 0.9),
        (lambda true: true**0.1, 1.2),
        (lambda true: true**4, 1.2),
        (lambda true: 1 - true, 1.4),
    ],
    ids=["calibrated", "too sure", "too unsure", "backwards"],
)
def test_a_share_holds_whatever_the_model_believes(believed, widest):
    random, ours, plain = np.random.default_rng(0), [], []
    for chances in random.beta(0.9, 0.3, (RUNS, TASKS)):
        hits = (random.random(TASKS) < chances)[:LABELLED].astype(float)
        ours.append(assisted_share(hits, believed(chances), WEIGHTING))
        plain.append(share(hits, ONES))
    held, width = held_and_width(ours, 0.75)
    assert held >= 0.92
    assert width <= widest * held_and_width(plain, 0.75)[1]


@pytest.mark.parametrize(("wins", "widest"), [(0.7, 0.7), (0.1, 1)], ids=["as believed", "the later is worse"])
def test_a_change_holds_and_is_narrower(wins, widest):
    random, ours, plain = np.random.default_rng(0), [], []
    for differ, drawn in zip(random.random((RUNS, TASKS)) < 0.15, random.random((RUNS, TASKS)), strict=True):
        changes = (differ * np.select([drawn < wins, drawn < 0.9], [1.0, -1.0]))[:LABELLED]
        ours.append(assisted_change(changes, np.full(TASKS, 0.2), np.full(TASKS, 0.7), differ, WEIGHTING))
        plain.append(paired_change(changes < 0, changes > 0, ONES))
    held, width = held_and_width(ours, 0.15 * (2 * wins - 0.9))
    assert held >= 0.92
    assert width <= widest * held_and_width(plain, 0)[1]


def test_a_model_that_nobody_calibrated_hardly_pulls_the_value():
    hits, sure = np.arange(LABELLED) % 2.0, np.full(TASKS, 0.95)
    assert assisted_share(hits, sure, WEIGHTING, calibrated=False).value == pytest.approx(0.5, abs=0.03)


def test_models_that_agree_on_a_sample_may_still_differ_elsewhere():
    chances = np.full(TASKS, 0.8)
    found = assisted_change(0 * ONES, chances, chances, np.zeros(TASKS, bool), WEIGHTING)
    most = share(np.zeros(TASKS), np.ones(TASKS)).high
    assert (found.value, found.low, found.high) == pytest.approx((0, -most, most))


def test_a_gain_that_a_small_sample_often_misses_is_held_and_not_called_flat():
    """The later model mends 4% of the answers, and a project of 400 tasks has 40 audit tasks."""
    weighting, chances, ours = Weighting.of(np.ones(20), np.ones(20), np.ones(40)), np.full(40, 0.5), []
    for differ in np.random.default_rng(0).random((RUNS, 40)) < 0.04:
        ours.append(assisted_change(differ[:20] * 1.0, chances - 0.3, chances + 0.2, differ, weighting))
    assert held_and_width(ours, 0.04)[0] >= 0.95
    changed = np.arange(400) < 16
    recents = (Recent(100, 200, changed, Figure.of("accuracy", one)) for one in ours)
    assert "flattened" not in {advise(None, None, recent, 200).verdict for recent in recents}


def test_answers_stand_in_for_labels_where_there_are_no_probabilities():
    random, error, ours, plain = np.random.default_rng(0), Numbers(()).metrics[0], [], []
    for noise, missed in random.normal(size=(RUNS, 2, TASKS)):
        labels, after, before = (list(map(str, one)) for one in (0.5 * noise[:LABELLED], 0 * noise, 2 * missed))
        plain.append(error.change(before[:LABELLED], after[:LABELLED], labels, ONES))
        real = error.influence(after[:LABELLED], labels) - error.influence(before[:LABELLED], labels)
        stood_in = error.influence(after, after) - error.influence(before, after)
        ours.append(with_stand_in(plain[-1], real, stood_in, WEIGHTING))
    held, width = held_and_width(ours, np.sqrt(2 / np.pi) * (np.hypot(2, 0.5) - 0.5))
    assert held >= 0.92
    assert width <= 0.8 * held_and_width(plain, 0)[1]


def test_tasks_that_people_skipped_do_not_count():
    """The model is unsure of the tenth of the tasks that gets skipped, and right on all the others."""
    labelled, dealt = np.ones(90), np.ones(100)
    chances = np.concatenate([np.full(90, 0.99), np.full(10, 0.1), np.tile([0.1] + [0.99] * 9, 50)])
    assert assisted_share(labelled, chances, Weighting.of(labelled, dealt, np.ones(600))).value > 0.97
