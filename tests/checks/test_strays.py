"""Junk that has got a label, on embeddings that are made up."""

import numpy as np
import pytest

from labelsift.checks import CALIBRATED, RULES
from labelsift.options import for_ranking
from labelsift.outputs import Outputs, Tasks
from labelsift.pipeline.screen import screen
from tests.checks.test_odd_pictures import Pictures

GOOD, JUNK, LABELS = 400, 60, 90
OPTIONS = for_ranking({f"{one.name}.enabled": one.name == "neighbours" for one in (*RULES, *CALIBRATED)}, "random")


class Embedded(Pictures):
    offers = Pictures.offers | {"layers"}

    def check_features(self, rows, name):
        return np.zeros((len(rows), 8, 8, 1), np.uint8)


def held_back(labels, skips):
    """The share of junk that is flagged or asked about, once some has got these labels and some is skipped."""
    groups = np.r_[np.arange(GOOD) % 3, np.full(JUNK, 3)]
    random, classes = np.random.default_rng(0), groups.copy()
    vectors = (random.normal(size=(len(groups), 32)) + 8 * np.eye(32)[groups]).astype(np.float32)
    vectors[GOOD : GOOD + len(labels)] = 8 * np.eye(32)[3] + 0.3 * random.normal(size=(len(labels), 32))
    classes[GOOD : GOOD + len(labels)] = labels
    everyone = Tasks(Embedded(vectors), np.arange(len(groups)), classes)
    taken, skipped, junk = np.split(np.arange(GOOD, GOOD + JUNK), [len(labels), len(labels) + skips])
    known, pool = everyone.take(np.r_[:LABELS, taken]), everyone.take(np.r_[LABELS:GOOD, junk])
    outputs = Outputs(pool, known, known, tuple("abcd"), skipped=everyone.take(skipped))
    found = screen(outputs, OPTIONS)
    return np.isin(junk, pool.rows[[*found.flags, *found.probes]]).mean()


@pytest.mark.parametrize(("labels", "skips"), [([], 0), ([0], 0), ([0, 1, 2], 30)])
def test_a_careless_label_does_not_let_its_like_through(labels, skips):
    assert held_back(labels, skips) > 0.95


@pytest.mark.parametrize("labels", [[0, 0], [3]], ids=["two labels", "a class of its own"])
def test_labels_that_vouch_for_a_crowd_let_it_through(labels):
    assert held_back(labels, 0) < 0.5
