"""The worked examples are those of the RTS paper."""

import numpy as np

import labelsift
from labelsift import Data
from labelsift.selectors.rts import cover_tiers, tier_matrix
from tests.support.arrays import blobs


def test_table_3():
    probs = [[50, 20, 20, 10], [12, 30, 45, 13], [8, 16, 6, 70], [23, 60, 5, 12], [50, 23, 18.5, 9]]
    expected = [[1, 1, 2, 1], [1, 1, 1, 1], [1, 1, 1, 1], [2, 1, 1, 1], [1, 1, 2, 1]]
    assert (tier_matrix(np.array(probs) / 100, 3) + 1).tolist() == expected


def test_figure_5():
    tiers = np.array([[3, 1, 1, 1], [2, 1, 2, 1], [1, 1, 1, 2]]) - 1
    assert cover_tiers(tiers, np.array([0.24, 0.23, 0.4]), places=3).tolist() == [2, 1, 0]


def test_the_quick_greedy_order_is_the_plain_one():
    random = np.random.default_rng(0)
    tiers, doubt = random.integers(0, 4, (60, 5)), random.random(60)
    cells, left, covered, expected = [set(enumerate(row)) for row in tiers.tolist()], set(range(60)), set(), []
    while left:
        covered = covered if any(cells[row] - covered for row in left) else set()
        expected.append(max(left, key=lambda row: (len(cells[row] - covered), doubt[row])))
        left.remove(expected[-1])
        covered |= cells[expected[-1]]
    assert cover_tiers(tiers, doubt, places=60).tolist() == expected


def test_contradicted_tasks_come_first_and_noise_last():
    pool, reference = blobs(60, spread=0.2), blobs(400, seed=1, spread=0.2)
    pool.probs[:5] = np.roll(pool.probs[:5], 1, axis=1)
    pool.activations[5:8] = np.random.default_rng(0).normal(size=(3, pool.activations.shape[1])) * 9
    order = labelsift.rank(
        Data(probs=pool.probs, activations=pool.activations),
        reference=reference,
        selector="rts",
        options={"screen": False, "margin": 0},
    ).order
    assert (set(order[:5]), set(order[-3:])) == ({0, 1, 2, 3, 4}, {5, 6, 7})
