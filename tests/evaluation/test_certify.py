"""The test behind a model's labels keeps its promise, however thresholds, stops and skips are chosen."""

import numpy as np
import pytest

from labelsift.evaluation.certify import UNDRAWN, Frozen, Seen, risk_of
from labelsift.evaluation.finishing import Training, advance, forecast, too_few_tasks
from labelsift.evaluation.forecast import Calibration, Plan


def seen_of(waiting, wrong, skipped=False):
    answered = ~waiting & ~np.asarray(skipped)
    return Seen(waiting, answered & ~wrong, answered & wrong, np.zeros(len(waiting), bool))


def test_the_risks_of_all_attempts_stay_within_five_percent():
    assert 0.0499 < sum(map(risk_of, range(10_000))) < 0.05


@pytest.mark.parametrize("skips_errors", [False, True])
def test_someone_who_tries_every_threshold_at_every_moment_seldom_passes_too_many_errors(skips_errors):
    """Every threshold has errors just at the bound, which is the hardest case."""
    random, wrong, broken, passed = np.random.default_rng(0), np.arange(300) % 5 == 0, 0, 0
    for _ in range(150):
        frozen, waiting = Frozen.of(np.linspace(0, 1, 300), random.permutation(300), 0.2), np.ones(300, bool)
        frozen.stake = 0.4
        for _ in range(25):
            waiting[frozen.upcoming[:5]] = False
            frozen.take_checks(seen := seen_of(waiting, wrong, wrong & skips_errors))
            if frozen.passes(seen, 0.2):
                passed, broken = passed + 1, broken + (wrong[frozen.candidates(seen)].mean() > 0.2)
                break
            frozen.threshold += 0.02
            frozen.leave_out(low := frozen.confidences < frozen.threshold)
            waiting[low] = False
    assert broken <= 0.2 * 150
    assert skips_errors or passed > 5


def test_careless_labels_below_the_threshold_do_not_carry_a_poor_model():
    random, passed = np.random.default_rng(0), 0
    for _ in range(50):
        frozen, wrong = Frozen.of(random.random(2000), np.arange(2000), 0.04), random.random(2000) < 0.07
        frozen.stake, waiting = 0.5, np.arange(2000) >= 300
        frozen.take_checks(seen_of(waiting, wrong))
        frozen.threshold = 0.35
        frozen.leave_out(low := frozen.confidences < 0.35)
        passed += frozen.passes(seen_of(waiting & ~low, wrong | (waiting & low & (random.random(2000) < 0.3))), 0.05)
    assert passed <= 2


def test_the_bound_is_on_the_tasks_that_are_left():
    """A fifth of the tasks may be wrong, but that is most of what remains after 90 right checks."""
    frozen = Frozen.of(np.ones(100), np.arange(100), 0.04)
    frozen.stake = 0.05
    frozen.take_checks(seen := seen_of(np.arange(100) >= 90, np.zeros(100, bool)))
    assert frozen.evidence(seen, np.array([1]))[0, -1] == pytest.approx(np.log1p(0.05 / np.arange(100, 10, -1)).sum())
    assert not frozen.passes(seen, 0.2)


def test_checks_count_in_their_turn_and_one_that_is_passed_over_counts_as_wrong():
    frozen, waiting, wrong = Frozen.of(np.ones(500), np.arange(500), 0.04), np.ones(500, bool), np.zeros(500, bool)
    frozen.stake, waiting[[0, 1, 3, 4, *range(100, 400)]] = 0.5, False
    frozen.take_checks(seen := seen_of(waiting, wrong))
    assert frozen.checks.tolist() == [0, 1, 2, 3, 4]
    assert (frozen.draws[100:400] == UNDRAWN).all()
    assert not frozen.candidates(seen)[2]
    assert frozen.evidence(seen, np.array([10]))[0, -1] < 0
    waiting[2] = False
    assert frozen.evidence(seen_of(waiting, wrong), np.array([10]))[0, -1] > 0


def test_a_skip_just_ahead_keeps_its_turn_and_one_far_ahead_leaves_the_draw():
    frozen, skipped = Frozen.of(np.ones(100), np.arange(100), 0.04), np.isin(np.arange(100), [1, 50])
    frozen.take_checks(seen_of(~skipped, np.zeros(100, bool), skipped))
    assert frozen.upcoming.tolist() == [task for task in range(100) if task != 50]


def finished(confidences, wrong, bound, trained_on=None):
    order = np.random.default_rng(0).permutation(len(wrong))
    frozen, waiting = Frozen.of(confidences, order, risk_of(0)), np.ones(len(wrong), bool)
    while True:
        seen = seen_of(waiting, wrong)
        verdict = advance(frozen, seen, Calibration.of(), bound, certified=False, trained_on=trained_on)
        if verdict.state != "checking":
            return verdict.state, frozen, frozen.candidates(seen)
        waiting[~frozen.candidates(seen)] = waiting[frozen.upcoming[: min(25, verdict.checks_left)]] = False


def test_checking_stops_early_for_a_good_model_and_the_threshold_rises_for_a_worse_one():
    state, frozen, ours = finished(np.full(3000, 0.999), np.zeros(3000, bool), 0.05)
    assert (state, frozen.threshold) == ("certified", 0.999)
    assert 63 <= len(frozen.checks) <= 100

    random = np.random.default_rng(0)
    confidences = 1 - random.beta(0.3, 2, 3000)
    wrong = random.random(3000) > confidences
    state, frozen, ours = finished(confidences, wrong, 0.05)
    foreseen = forecast(confidences, Calibration.of(), 0.05, risk_of(0))
    assert state == "certified"
    assert wrong[ours].mean() < 0.05 < 0.1 < wrong.mean()
    assert ours.sum() == pytest.approx(foreseen.by_model, rel=0.2)


def test_checks_show_that_a_model_is_better_than_it_says():
    state, _, ours = finished(np.linspace(0.6, 0.7, 3000), np.zeros(3000, bool), 0.05)
    assert state == "certified"
    assert ours.sum() > 1500


@pytest.mark.parametrize(("trained_on", "outcome"), [(None, "declined"), (100, "retrain"), (2000, "declined")])
def test_a_model_that_is_sure_and_wrong_is_given_up_soon(trained_on, outcome):
    state, frozen, _ = finished(np.full(3000, 0.999), np.arange(3000) % 5 == 0, 0.05, trained_on)
    assert state == outcome
    assert len(frozen.checks) <= 100


def test_training_goes_on_while_it_lessens_the_work():
    training, hopeless = Training(), Plan(1, 5000, 0, 0)
    assert training.decide(Plan(0.5, 0, 100, 4000), 20, 3, learns=True) == "train"
    assert training.decide(hopeless, 100, 3, learns=True) == "train"
    assert training.decide(hopeless, 600, 3, learns=True) == "decline"
    assert training.decide(Plan(0.5, 900, 300, 3000), 700, 3, learns=True) == "train"
    assert training.decide(Plan(0.5, 30, 300, 3500), 1100, 3, learns=True) == "freeze"
    assert training.decide(Plan(0.5, 850, 300, 2600), 1100, 3, learns=True) == "freeze"
    assert Training().decide(hopeless, 0, 3, learns=False) == "freeze"
    assert too_few_tasks(20, 0.05, 0.04)
    assert not too_few_tasks(200, 0.05, 0.04)
