import numpy as np
import pytest
from sklearn.metrics import f1_score

from labelsift.evaluation import stopping
from labelsift.evaluation.comparison import Supply, equal_labels, error_shares
from labelsift.evaluation.intervals import clearly_worse
from labelsift.evaluation.label_issues import class_issues
from labelsift.evaluation.report import Figure
from labelsift.kinds.classes.kind import Classes
from labelsift.models.head import calibration
from tests.support.arrays import blobs

ACCURACY, MACRO_F1 = Classes(("a", "b", "c")).metrics
PLENTY = Supply(10_000, 0.1)


def test_macro_f1_is_scikit_learns_and_has_width_when_all_is_right():
    random = np.random.default_rng(0)
    labels, weights = random.choice(list("abc"), 80, p=[0.7, 0.2, 0.1]), random.uniform(1, 3, 80)
    answers = np.where(random.random(80) < 0.3, "b", labels)
    expected = f1_score(labels, answers, average="macro", sample_weight=weights)
    estimate, gain = MACRO_F1.estimate(answers, labels, weights), MACRO_F1.change(answers, labels, labels, weights)
    assert (estimate.value, gain.value) == pytest.approx((expected, 1 - expected))
    assert estimate.low < expected < estimate.high
    assert gain.low > 0
    assert MACRO_F1.estimate(labels, labels, weights).low < 0.96


def test_too_few_labels_give_no_figure_and_ask_only_for_labels_that_are_left():
    ours, theirs = np.ones(100, bool), np.zeros(4, bool)
    found = error_shares(ours, theirs, Supply(60, 0.1))
    assert (found.verdict, found.labels_needed, found.difference) == ("too few", 60, None)
    found = error_shares(ours, theirs, Supply(59, 0.1))
    assert (found.labels_needed, found.message) == (0, "This project has too few tasks for this comparison.")
    assert "audit_share" in error_shares(ours, theirs[:0], Supply(900, 0)).message
    assert error_shares(np.arange(90) < 54, np.arange(40) < 4, PLENTY).verdict == "better"
    assert error_shares(np.arange(90) < 12, np.arange(40) < 4, PLENTY).verdict == "unclear"


def test_equal_shares_of_errors_seldom_differ_however_often_one_looks():
    claims = 0
    for wrong in np.random.default_rng(0).random((100, 2000)) < 0.3:
        looks = (error_shares(wrong[200 : 200 + 9 * n], wrong[:n], PLENTY) for n in range(10, 201, 5))
        claims += any(one.verdict != "unclear" for one in looks)
    assert claims <= 5


def test_equal_counts_and_no_task_scores_a_model_that_saw_it():
    lessons = []

    def learn(taught, asked):
        lessons.append((set(taught), set(asked)))
        return ["a" if min(taught) >= 100 else "b"] * len(asked)

    found = equal_labels(learn, ACCURACY, np.arange(100, 400), np.arange(52), ["a"] * 52, PLENTY)
    assert found.verdict == "better"
    assert lessons[0][0] == set(range(100, 141))
    assert all(len(taught) == 41 and not taught & asked for taught, asked in lessons)
    assert set().union(*(asked for _, asked in lessons[1:])) == set(range(52))


def between(low, high):
    return Figure(metric="accuracy", value=(low + high) / 2, low=low, high=high, n=80)


def last_200(gain, changed, *, is_precise=False):
    return stopping.Recent(600, 800, np.arange(2000) < 2000 * changed, between(*gain), is_precise)


@pytest.mark.parametrize(
    ("quality", "recent", "verdict"),
    [
        ((0.93, 0.97), None, "target reached"),
        ((0.905, 0.97), None, "can't tell yet"),  # beyond the target at one look, but not at every look
        ((0.6, 0.8), last_200((0.08, 0.2), 0.3), "improving"),
        ((0.6, 0.8), last_200((0.01, 0.2), 0.3), "can't tell yet"),
        ((0.6, 0.8), last_200((0.01, 0.2), 0.3, is_precise=True), "likely improving"),
        ((0.6, 0.8), last_200((-0.03, 0.05), 0.1, is_precise=True), "slowing"),
        ((0.6, 0.8), last_200((-0.05, 0.05), 0.01), "flattened"),
    ],
)
def test_when_to_stop(quality, recent, verdict):
    advice = stopping.advise(between(*quality), 0.9, recent, 1000)
    assert advice.verdict == verdict
    assert not recent or advice.gain_per_100.high == min(recent.gain.high, advice.changed.high) / 2


def test_the_stop_notice_speaks_only_of_labels_that_are_left():
    recent = last_200((0.08, 0.2), 0.3, is_precise=True)
    plenty, few, none = (stopping.advise(between(0.6, 0.8), None, recent, left) for left in (500, 30, 0))
    assert "The next 100 may add" in plenty.message
    assert "The remaining 30 may add" in few.message
    assert plenty.next_gain > few.next_gain > none.next_gain == 0
    assert none.message.startswith("No tasks are left to label.")


def test_no_forecast_leads_beyond_a_perfect_model():
    quality, recent = between(0.98, 1.0), last_200((0.2, 0.4), 0.4, is_precise=True)
    assert stopping.advise(quality, None, recent, 500).next_gain == pytest.approx(1 - quality.value)


def test_chance_seldom_makes_a_model_clearly_worse():
    random = np.random.default_rng(0)
    assert sum(clearly_worse(*(random.random((2, 60)) < 0.7).astype(float)) for _ in range(1000)) <= 10
    assert clearly_worse(np.ones(60), (np.arange(60) > 12).astype(float))


def test_calibration_finds_the_temperature():
    data = blobs(4000, spread=1.0, width=3)
    assert calibration(np.log(data.probs) / 2, data.labels) == pytest.approx(2, rel=0.1)


def test_flipped_labels_head_the_list():
    data = blobs(300, spread=0.4)
    data.labels[:10] = (data.labels[:10] + 1) % 3
    label_issues = class_issues(data.activations, data.probs, data.labels, ("a", "b", "c"), device="cpu")
    assert {doubt.position for doubt in sorted(label_issues, key=lambda doubt: -doubt.score)[:10]} == set(range(10))
