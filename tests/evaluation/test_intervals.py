import numpy as np
import pytest
from scipy.stats import binomtest

from labelsift.evaluation.intervals import cohort_weights, paired_change, share


@pytest.mark.parametrize(("right", "count"), [(0, 5), (17, 20), (40, 40)])
def test_with_equal_weights_it_is_wilsons_interval(right, count):
    estimate = share((np.arange(count) < right).astype(float), np.full(count, 3.0))
    assert (estimate.low, estimate.high) == pytest.approx(
        binomtest(right, count).proportion_ci(method="wilson"), abs=1e-6
    )


def test_a_later_import_counts_for_its_size():
    cohorts = np.repeat([0, 7], [90, 10])
    estimate = share((cohorts == 0).astype(float), cohort_weights(cohorts, {0: 1000, 7: 3000}))
    assert estimate.value == pytest.approx(0.25)
    assert estimate.high - estimate.low > 0.3  # ten tasks carry most of the weight


def test_an_import_with_too_few_labels_is_pooled():
    assert set(cohort_weights(np.repeat([0, 1], [19, 1]), {0: 100, 1: 100, 2: 200})) == {20}


def test_the_paired_interval_holds_the_true_change():
    random, held = np.random.default_rng(0), 0
    for _ in range(500):
        draw = random.random(40)
        estimate = paired_change(draw < 0.7, (draw > 0.05) & (draw < 0.9), np.ones(40))
        held += estimate.low <= 0.15 <= estimate.high
    assert held >= 465
