import numpy as np
import pytest

from labelsift.compute import neighbours
from tests.support.arrays import blobs


@pytest.mark.parametrize("euclidean", [False, True])
def test_above_the_limit_neighbours_come_from_an_index(monkeypatch, euclidean):
    points, own = blobs(4000, classes=40, width=16).activations, np.arange(4000)
    _, exact = neighbours.nearest(points, points, 10, euclidean=euclidean, skip=own)
    monkeypatch.setattr(neighbours, "EXACT", 100)
    _, found = neighbours.nearest(points, points, 10, euclidean=euclidean, skip=own, device="cpu")
    assert 0.95 <= (found[:, :, None] == exact[:, None]).any(2).mean() < 1
    assert not (found == own[:, None]).any()
