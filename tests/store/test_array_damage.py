import sqlite3
from contextlib import closing

import numpy as np
import pytest

from labelsift.store.arrays import ArrayCache

KEYS = ["a", "b"]


@pytest.fixture
def cache(tmp_path):
    cache = ArrayCache(tmp_path, "any")
    cache.put(KEYS, {"wide": np.ones((2, 4))})
    return cache


@pytest.mark.parametrize(
    ("slip", "error"),
    [
        (lambda cache: cache.fill("wide", KEYS, np.empty((2, 3))), ValueError),
        (lambda cache: cache.holds([b"a"]), TypeError),
        (lambda cache: cache.get("narrow", KEYS), KeyError),
        (lambda cache: cache.put(["c"], {("not", "a name"): np.ones((1, 4))}), sqlite3.ProgrammingError),
    ],
)
def test_a_callers_slip_leaves_the_cache_whole(cache, slip, error):
    with pytest.raises(error):
        slip(cache)
    assert cache.get("wide", KEYS).sum() == 8


@pytest.mark.parametrize(
    "damage",
    ["layouts SET dtype = 'odd'", "layouts SET shape = '[4'", "places SET place = 'x'", "blocks SET heads = 5"],
)
def test_stored_values_that_do_not_parse_count_as_damage(cache, damage):
    with closing(sqlite3.connect(cache.path)) as db, db:
        db.execute(f"UPDATE {damage}")
    assert not cache.fill("wide", KEYS, np.empty((2, 4))).any()
    assert cache.names() == []
