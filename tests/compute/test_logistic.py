import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from labelsift.compute import logistic
from labelsift.compute.logistic import MANY, fit_logistic, surprise_by_factor
from labelsift.compute.vectors import unit
from labelsift.models.head import STRENGTH, fit_head, softmax


def overlapping(count, classes, width=24):
    random = np.random.default_rng(0)
    labels = np.minimum(random.geometric(0.3, count) - 1, classes - 1)
    noise = random.standard_normal((count, width)) * np.geomspace(2, 0.2, width)
    return (0.3 * random.standard_normal((classes, width))[labels] + noise).astype(np.float32), labels


def gap_to_scikit_learn(head, embeddings, labels):
    features = unit(embeddings, head.centre).astype(float)
    theirs = LogisticRegression(C=STRENGTH, tol=1e-8, max_iter=2000).fit(features, labels)
    return np.abs(head.probs(embeddings)[:, theirs.classes_] - theirs.predict_proba(features)).max(1).mean()


@pytest.mark.parametrize("classes", [2, 3, 12])
@pytest.mark.parametrize("count", [5, 400, 3 * MANY])
def test_the_head_is_scikit_learns(count, classes):
    embeddings, labels = overlapping(count, classes)
    head = fit_head(embeddings, labels, classes=classes + 1, centre=embeddings.mean(0))
    assert gap_to_scikit_learn(head, embeddings, labels) < 0.005
    assert not head.probs(embeddings)[:, -1].any()


def test_a_head_that_starts_from_an_earlier_one_learns_the_new_labels():
    embeddings, labels = overlapping(3 * MANY, 4)
    centre, earlier = embeddings.mean(0), len(labels) - 200
    labels[earlier:] = 2
    before = fit_head(embeddings[:earlier], labels[:earlier], classes=4, centre=centre)
    after = fit_head(embeddings, labels, classes=4, centre=centre, start=before)
    assert gap_to_scikit_learn(after, embeddings, labels) < 0.005 < gap_to_scikit_learn(before, embeddings, labels)


@pytest.mark.parametrize("count", [40, 2 * MANY])
def test_tasks_that_are_all_alike_get_the_classes_shares(count):
    embeddings, labels = np.ones((count, 8), np.float32), np.arange(count) % 4 // 3
    head = fit_head(embeddings, labels, classes=2, centre=embeddings[0])
    assert head.probs(embeddings[:1])[0] == pytest.approx([0.75, 0.25], abs=0.01)


@pytest.mark.parametrize("soft", [False, True])
def test_the_code_for_a_gpu_finds_the_same_head(monkeypatch, soft):
    embeddings, labels = overlapping(2 * MANY, 5)
    features, start = unit(embeddings), (np.zeros((5, 24), np.float32), np.zeros(5, np.float32))
    wanted = softmax(3 * np.eye(5)[labels]).astype(np.float32) if soft else labels
    usual = fit_logistic(features, wanted, *start, strength=STRENGTH)
    monkeypatch.setattr(logistic, "_is_gpu", lambda device: True)
    monkeypatch.delattr(logistic, "_misfit")
    for ours, theirs in zip(fit_logistic(features, wanted, *start, strength=STRENGTH), usual, strict=True):
        assert ours == pytest.approx(theirs, abs=0.01)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("CUBLAS_STATUS_ALLOC_FAILED")])
def test_a_full_gpu_leaves_the_fit_to_the_cpu(monkeypatch, error):
    def full(*_):
        raise error

    monkeypatch.setattr(logistic, "_is_gpu", lambda device: True)
    monkeypatch.setattr(logistic, "_misfit_in_torch", full)
    embeddings, labels = overlapping(2 * MANY, 3)
    head = fit_head(embeddings, labels, classes=3, centre=embeddings.mean(0))
    assert gap_to_scikit_learn(head, embeddings, labels) < 0.005


@pytest.mark.parametrize("factor", [0, 0.5, 6])
def test_surprise_is_the_cross_entropy_of_the_scaled_logits(factor):
    logits, codes = np.array([[2, 0, -1e4], [-1, 3, 0]], np.float32), np.array([0, 2])
    expected = -np.log(softmax(factor * logits)[[0, 1], codes]).sum()
    assert surprise_by_factor(logits, codes)(factor) == pytest.approx(expected)
