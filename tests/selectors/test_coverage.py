"""What `coverage` does about skipped tasks, and about classes that have no label."""

import numpy as np
import pytest

import labelsift
from labelsift import Data
from labelsift.selectors.coverage import coverage
from labelsift.selectors.skips import worth_showing
from labelsift.selectors.unseen_classes import woven_in
from tests.support import samples
from tests.support.models import run_of


def outputs_after(taken):
    """Rows from 600 are junk, and so are skipped when taken."""
    random, groups = np.random.default_rng(0), np.r_[np.arange(600) % 3, np.full(100, 3)]
    vectors = random.normal(size=(700, 32)) + 5 * np.eye(32)[groups]
    run = run_of(Data(embeddings=vectors, labels=[*map(str, groups[:600]), *[None] * 100]))
    now = run.after(taken, np.setdiff1d(run.pool, taken))
    return now.outputs(now.train())


def shown(skips, among=20):
    """How much junk is among the next tasks, once 30 are labelled and so many pieces of junk are skipped."""
    outputs = outputs_after(np.r_[:30, 600 : 600 + skips])
    return (outputs.pool.rows[np.argsort(-coverage.score(outputs, coverage.options()).values)[:among]] >= 600).sum()


def test_tasks_like_the_skipped_ones_lose_their_turn():
    assert shown(0) >= 8
    assert shown(6) <= 1


def test_they_lose_it_outside_the_sample_of_a_large_pool_too(monkeypatch):
    monkeypatch.setattr("labelsift.selectors.coverage.JUDGED", 20)
    assert shown(6, among=100) <= 10


def test_however_many_are_skipped_half_the_pool_keeps_its_turn():
    outputs = outputs_after(np.r_[:2, 600:640])
    assert np.mean(worth_showing(outputs, np.zeros(32, np.float32)) == 1) >= 0.5


@pytest.mark.parametrize("named", [["Other", "weather"], ["Other", "sport", "weather"]])
def test_a_class_without_labels_is_sought_by_its_name(warm, named):
    pairs = [(text, label if label in named else "Other") for text, label in samples.sentences(600)]
    usual, rare = ([pair for pair in pairs if (pair[1] == "weather") == is_rare] for is_rare in (False, True))
    (texts, labels), pool = zip(*usual[:60], strict=True), [text for text, _ in (*usual[60:], *rare[:3])]
    labeled = Data(texts=texts, labels=labels, class_names=named)
    top = list(labelsift.rank(Data(texts=pool), labeled=labeled, options={"screen": False}))[:16]
    assert "may be weather, which has hardly any labels" in [line.reason for line in top if line.id >= len(pool) - 3]


def test_sought_tasks_take_one_place_in_five():
    assert woven_in(np.arange(7), np.array([3, 20, 21])).tolist() == [3, 0, 1, 2, 4, 20, 5, 6, 21]
