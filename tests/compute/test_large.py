import os
import time
from types import SimpleNamespace

import numpy as np
import pytest

import labelsift
from labelsift.compute import neighbours
from labelsift.compute.cores import cores
from labelsift.models import corpus
from labelsift_connectors.label_studio import costs
from labelsift_connectors.label_studio.costs import WriteCosts, give_way
from labelsift_connectors.label_studio.media import Media
from tests.support import samples
from tests.support.arrays import blobs
from tests.support.web import web_server


@pytest.mark.parametrize("euclidean", [False, True])
def test_above_the_limit_neighbours_come_from_an_index(monkeypatch, euclidean):
    points, own = blobs(4000, classes=40, width=16).activations, np.arange(4000)
    _, exact = neighbours.nearest(points, points, 10, euclidean=euclidean, skip=own)
    monkeypatch.setattr(neighbours, "EXACT", 100)
    _, found = neighbours.nearest(points, points, 10, euclidean=euclidean, skip=own, device="cpu")
    assert 0.95 <= (found[:, :, None] == exact[:, None]).any(2).mean() < 1
    assert not (found == own[:, None]).any()


def test_mapped_columns_give_the_same_ranking(monkeypatch):
    pool = labelsift.Data(images=samples.digit_arrays(80)[0])
    held = labelsift.rank(pool, options={"encoder": "gradients"})
    monkeypatch.setattr(corpus, "MAPPED", 0)
    monkeypatch.setattr(corpus, "BLOCK", 7)
    assert labelsift.rank(pool, options={"encoder": "gradients"}).lines == held.lines


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"cpu.max": "150000 100000"}, True),
        ({"cpu.max": "max 100000"}, False),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, True),
    ],
)
def test_a_containers_cpu_limit_counts(tmp_path, files, limited):
    (tmp_path / "cpu").mkdir()
    unlimited = cores(tmp_path)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cores(tmp_path) == (1 if limited else unlimited)


def test_the_media_cache_drops_what_was_used_longest_ago(tmp_path):
    with web_server(lambda request: (200, {}, os.urandom(1000))) as (url, seen):
        media = Media(None, tmp_path / "media", limit=3500, allowed_hosts=["127.0.0.1"])
        for name in "abcadeaa":
            media.fetch(1, f"{url}/{name}")
            time.sleep(0.02)
    assert [request.path[1:] for request in seen] == list("abcde")
    assert len(list((tmp_path / "media").glob("*/*"))) == 3


def test_rows_are_written_the_cheaper_way():
    assert WriteCosts().favour_import(100, recounted=200)
    assert not WriteCosts().favour_import(2, recounted=200)
    assert not WriteCosts().favour_import(100, recounted=25_000)
    assert [WriteCosts().affordable([False] * 200, recounted, 4.05) for recounted in (200, 25_000)] == [200, 40]
    assert not WriteCosts(imported=2, recounted=900).favour_import(40, recounted=900)  # it would hold up Submits
    assert WriteCosts(imported=0.3, recounted=24_000).favour_import(100, recounted=25_000)


def test_a_write_that_was_slowed_is_followed_by_a_pause(monkeypatch):
    events, clock = [], iter(np.cumsum([0, 0.06, 0, 0.07, 0, 0.2, 0, 0.07]))
    monkeypatch.setattr(costs, "time", SimpleNamespace(monotonic=lambda: next(clock), sleep=events.append))
    assert give_way([lambda: events.append("write")] * 4) == pytest.approx(0.1)
    assert events == ["write", "write", "write", costs.PAUSE, "write"]
