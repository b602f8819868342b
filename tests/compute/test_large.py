import os
import time

import numpy as np
import pytest

import labelsift
from labelsift.compute import neighbours
from labelsift.compute.cores import cores
from labelsift.media import corpus
from labelsift_connectors.label_studio.downloader import Downloader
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
        media = Downloader(None, tmp_path / "media", limit=3500, allowed_hosts=["127.0.0.1"])
        for name in "abcadeaa":
            media.fetch(1, f"{url}/{name}")
            time.sleep(0.02)
    assert [request.path[1:] for request in seen] == list("abcde")
    assert len(list((tmp_path / "media").glob("*/*"))) == 3
