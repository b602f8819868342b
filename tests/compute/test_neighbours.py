import numpy as np
import pytest

from labelsift.compute import neighbours
from labelsift.core.progress import phase
from tests.support.arrays import blobs


def small_limits(monkeypatch):
    for name, value in {"EXACT": 100, "CLUSTER": 40, "COMPARED": 600}.items():
        monkeypatch.setattr(neighbours, name, value)


@pytest.mark.parametrize("euclidean", [False, True])
def test_above_the_limit_neighbours_come_from_an_index(monkeypatch, euclidean):
    points, own = blobs(4000, classes=40, width=16).activations, np.arange(4000)
    _, exact = neighbours.nearest(points, points, 10, euclidean=euclidean, skip=own)
    small_limits(monkeypatch)
    _, found = neighbours.nearest(points, points, 10, euclidean=euclidean, skip=own, device="cpu")
    assert 0.95 <= (found[:, :, None] == exact[:, None]).any(2).mean() < 1
    assert not (found == own[:, None]).any()


@pytest.mark.parametrize("spread", [1, 0])
def test_vectors_without_structure_cost_no_more_and_progress_is_shown(monkeypatch, spread):
    points, own = spread * np.random.default_rng(0).standard_normal((3000, 64), np.float32), np.arange(3000)
    small_limits(monkeypatch)
    exact, compared, reports = neighbours._exact, [], []
    monkeypatch.setattr(
        neighbours, "_exact", lambda *given: compared.append(len(given[0]) * len(given[1])) or exact(*given)
    )
    with phase(lambda *report: reports.append(report), "select"):
        distances, found = neighbours.nearest(points, points, 5, euclidean=True, skip=own, device="cpu")
    assert sum(compared) < 3000 * 2 * 600
    assert distances == pytest.approx(np.linalg.norm(points[:, None] - points[found], axis=2), abs=1e-4)
    assert all(len({row, *near}) == 6 for row, near in enumerate(found.tolist()))
    assert (reports[0], reports[-1]) == (("select", 0, 0), ("select", 3000, 3000))


@pytest.mark.parametrize(("queries", "is_exact"), [(2, True), (90, False)])
def test_few_queries_use_the_index_too_if_the_base_is_large_enough(monkeypatch, queries, is_exact):
    points = blobs(4000, classes=40, width=16).activations
    small_limits(monkeypatch)
    clusters, built = neighbours._clusters, []
    monkeypatch.setattr(neighbours, "_clusters", lambda *given: built.append(1) or clusters(*given))
    assert neighbours.nearest(points[:queries], points, 1, euclidean=True)[1][:, 0].tolist() == list(range(queries))
    assert bool(built) != is_exact


def test_the_last_rows_of_a_long_base_are_found_though_they_fill_no_group():
    points = blobs(1000 + neighbours.GROUP - 1, classes=4, width=16).activations
    wanted = np.linalg.norm(points[-40:, None] - points, axis=2).argsort(1)[:, :3]
    assert neighbours.nearest(points[-40:], points, 3, euclidean=True)[1].tolist() == wanted.tolist()
