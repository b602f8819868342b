import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelsift.media import corpus
from labelsift.media.image.gradients import GradientEncoder
from labelsift.store import arrays
from labelsift.store.arrays import ArrayCache, ragged


def arrays_for(numbers):
    return {
        "wide": np.repeat(np.float16(numbers)[:, None], 300, axis=1),
        "plain": np.array(numbers),
        "uneven": ragged([np.full((number % 4, 2), number) for number in numbers]),
    }


def keys(numbers):
    return [f"{number:03}" for number in numbers]


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 600), st.integers(1, 600)), min_size=1, max_size=4), st.data())
def test_rows_come_back_as_stored_in_any_order(batches, data):
    stored = set()
    with tempfile.TemporaryDirectory() as folder:
        cache = ArrayCache(Path(folder), "any")
        for start, count in batches:
            cache.put(keys(numbers := range(start, start + count)), arrays_for(numbers))
            stored.update(numbers)
        assert set(np.flatnonzero(cache.holds(keys(range(1300))))) == stored
        asked = data.draw(st.lists(st.sampled_from(sorted(stored)), max_size=20))
        for name, expected in arrays_for(asked).items():
            assert [row.tolist() for row in cache.get(name, keys(asked))] == [row.tolist() for row in expected]
        with pytest.raises(KeyError):
            cache.get("wide", keys([*asked, 1300]))


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE blocks SET data = zeroblob(length(data))",
        "UPDATE blocks SET data = NULL",
        "DELETE FROM blocks",
        "UPDATE places SET place = 9 - place",
        "UPDATE places SET place = place + 100",
        "UPDATE layouts SET shape = '[7]'",
        "ALTER TABLE places RENAME COLUMN place TO other",
    ],
)
def test_a_damaged_cache_is_emptied_and_never_gives_wrong_rows(tmp_path, damage):
    cache = ArrayCache(tmp_path, "any")
    cache.put(keys(range(10)), arrays_for(range(10)))
    with closing(sqlite3.connect(cache.path)) as db, db:
        db.execute(damage)
    with pytest.raises(KeyError):
        cache.get("wide", keys(range(10)))
    assert not cache.holds(keys(range(10))).any()


def test_a_large_column_is_read_in_one_pass_however_it_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "BLOCK", 50)
    encoder, order, read = GradientEncoder(), np.random.default_rng(0).permutation(5000), []
    ArrayCache(tmp_path, encoder.identity).put(keys(order), {"embeddings": np.float32(order)[:, None]})
    block = arrays._block
    monkeypatch.setattr(arrays, "_block", lambda *which: read.append(which) or block(*which))
    tasks = corpus.Corpus(corpus.Handling(frozenset()), keys(range(5000)), None, encoder, tmp_path)
    found = [tasks.embeddings(rows) for rows in np.split(np.arange(5000), 125)]
    assert np.concatenate(found)[:, 0].tolist() == list(range(5000))
    assert len(read) <= 1 + 2 * 20  # of 20 blocks
