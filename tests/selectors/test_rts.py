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


def test_a_picture_that_resembles_another_class_does_not_lower_the_limit_for_noise():
    """Class 1 is mostly upright bars, so its few level bars are taken for class 0, where nothing is much like them."""
    random = np.random.default_rng(0)
    upright = np.tile(np.arange(24) // 3 % 2 * 200.0, (24, 1))
    patterns = [(0.75 * upright.T + 50) * (np.arange(24) < 14), upright, upright.T]
    sorts = random.choice(3, 150, p=[0.5, 0.35, 0.15])
    images = [(patterns[sort] + random.uniform(0, 20, (24, 24))).astype(np.uint8) for sort in sorts]
    half = np.where(np.arange(24) < 17, upright, upright.T).astype(np.uint8)
    ranking = labelsift.rank(
        Data(images=[half]),
        labeled=Data(images=images, labels=sorts.clip(max=1)),
        selector="rts",
        options={"screen": False, "encoder": "gradients", "margin": 0},
    )
    assert ranking.lines[0].reason.startswith("probably noise")
