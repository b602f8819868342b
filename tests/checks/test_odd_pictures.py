"""The rules for pictures, on embeddings and readings that are made up."""

from dataclasses import dataclass

import numpy as np

from labelsift.checks.base import Reading
from labelsift.checks.copies import near_duplicate
from labelsift.checks.odd_pictures import odd_pictures
from labelsift.outputs import Outputs, Source, Tasks

LABELS = 100


@dataclass
class Pictures(Source):
    vectors: np.ndarray = None
    thumbnails: np.ndarray = None
    answers_of: np.ndarray = None
    offers = frozenset({"images", "embeddings", "probs", "content"})

    def embeddings(self, rows):
        return self.vectors[rows]

    def check_features(self, rows, name):
        return self.thumbnails[rows]

    def probs(self, rows):
        return self.answers_of[rows]


def outputs_of(source, classes, labels, **more):
    everyone = Tasks(source, np.arange(len(classes)), classes)
    known = everyone.take(np.arange(labels))
    return Outputs(everyone.take(np.arange(labels, len(classes))), known, known, tuple("abc"), **more)


def flagged(groups, oddness, aside=()):
    """The tasks of each group lie around one axis, some a little `aside`. The first hundred are labelled."""
    vectors = np.random.default_rng(0).normal(size=(len(groups), 32)) + 6 * np.eye(32)[groups]
    vectors[list(aside), -1] += 6
    outputs = outputs_of(Pictures(vectors.astype(np.float32)), groups, LABELS)
    found = odd_pictures(outputs, {"neighbours": Reading(oddness, str)}, size=len(outputs.pool), false_alarms=0.02)
    return {LABELS + row for row in found}


def test_junk_that_odd_labels_excuse_is_caught_by_its_likeness_to_the_rest():
    oddness = np.concatenate([np.linspace(-1, 1, LABELS), np.zeros(400), np.full(88, 30.0), np.full(12, 1.5)])
    oddness[:4] = 25
    assert flagged(np.repeat([0, 1], [500, 100]), oddness, range(588, 600)) == set(range(500, 600))


def test_no_class_takes_all_the_false_alarms():
    groups, oddness = np.arange(1100) % 2, np.concatenate([np.linspace(-1, 1, LABELS), np.zeros(1000)])
    oddness[LABELS::20] = 1.05  # fifty tasks of one class, each just over the threshold
    found = flagged(groups, oddness)
    assert 15 <= len(found) <= 20
    assert found <= set(range(LABELS, 1100, 20))


def test_a_dimmed_copy_that_moves_the_users_model_is_a_test_of_its_own():
    random = np.random.default_rng(0)
    pictures = np.kron(random.integers(0, 256, (30, 7, 7, 1)), np.ones((1, 4, 4, 1)))
    thumbnails = np.concatenate([pictures, 0.92 * pictures[:2], 0.99 * pictures[2:3]]).astype(np.uint8)
    probs = np.array([[0.6, 0.4]] * 30 + [[0.4, 0.6], [0.6, 0.4], [0.4, 0.6]])
    source, classes = Pictures(thumbnails=thumbnails, answers_of=probs), np.zeros(33, int)
    assert set(near_duplicate.find(outputs_of(source, classes, 0))) == {30, 31, 32}
    assert set(near_duplicate.find(outputs_of(source, classes, 0, own_model=True))) == {31, 32}
