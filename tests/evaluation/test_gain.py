import numpy as np
import pytest
from sklearn.metrics import f1_score

from labelsift.evaluation import stopping
from labelsift.evaluation.comparison import equal_labels, error_shares
from labelsift.evaluation.intervals import clearly_worse
from labelsift.evaluation.label_issues import class_issues
from labelsift.evaluation.report import Figure
from labelsift.kinds.classes.kind import Classes
from labelsift.models.head import calibration
from tests.support.arrays import blobs

ACCURACY, MACRO_F1 = Classes(("a", "b", "c")).metrics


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


def test_too_few_labels_give_no_figure_and_say_how_many_more():
    found = error_shares(np.ones(100, bool), np.zeros(12, bool), audit_share=0.1)
    assert (found.verdict, found.labels_needed, found.difference) == ("too few", 180, None)
    assert "audit_share" in error_shares(np.ones(100, bool), np.zeros(0, bool), audit_share=0).message
    assert error_shares(np.arange(90) < 45, np.arange(40) < 4, audit_share=0.1).verdict == "better"
    assert error_shares(np.arange(90) < 12, np.arange(40) < 4, audit_share=0.1).verdict == "unclear"


def test_equal_counts_and_no_task_scores_a_model_that_saw_it():
    lessons = []

    def learn(taught, asked):
        lessons.append((set(taught), set(asked)))
        return ["a" if min(taught) >= 100 else "b"] * len(asked)

    found = equal_labels(learn, ACCURACY, np.arange(100, 400), np.arange(52), ["a"] * 52, audit_share=0.1)
    assert found.verdict == "better"
    assert lessons[0][0] == set(range(100, 141))
    assert all(len(taught) == 41 and not taught & asked for taught, asked in lessons)
    assert set().union(*(asked for _, asked in lessons[1:])) == set(range(52))


@pytest.mark.parametrize(
    ("quality", "recent", "changed", "verdict"),
    [
        ((0.91, 0.97), None, None, "target reached"),
        ((0.85, 0.99), None, None, "can't tell yet"),
        ((0.6, 0.8), (0.02, 0.2), 0.3, "improving"),
        ((0.6, 0.8), (-0.05, 0.05), 0.1, "can't tell yet"),
        ((0.6, 0.8), (-0.05, 0.05), 0.01, "flattened"),
    ],
)
def test_when_to_stop(quality, recent, changed, verdict):
    quality, recent = (
        ends and Figure(metric="accuracy", value=np.mean(ends), low=ends[0], high=ends[1], n=80)
        for ends in (quality, recent)
    )
    advice = stopping.advise(quality, 0.9, recent, changed and np.arange(2000) < 2000 * changed, 200)
    assert advice.verdict == verdict
    assert not recent or advice.gain_per_100.high == recent.high / 2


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
