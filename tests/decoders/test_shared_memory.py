"""Children leave their arrays in memory that we share, and a slot is lent again only when nothing lies in it."""

import numpy as np
import pytest

from labelsift.decoders import shared_memory
from labelsift.decoders.capped import Children


@pytest.fixture
def children(monkeypatch):
    monkeypatch.setattr(shared_memory, "SLOTS", 2)
    yield (own := Children(1, shared_memory.SharedMemory()))
    own.stop()


def is_shared(array, children):
    return np.shares_memory(array, np.frombuffer(children.shared._map, np.uint8))


def test_an_array_stays_whole_while_any_view_of_it_lives(children):
    first, second, third = (children.call("numpy:arange", count)[5:] for count in (100, 200, 300))
    assert [is_shared(one, children) for one in (first, second, third)] == [True, True, False]
    del first
    fourth = children.call("numpy:ones", 400)
    assert is_shared(fourth, children)
    assert (second.tolist(), third.tolist(), fourth.sum()) == ([*range(5, 200)], [*range(5, 300)], 400)


def test_arrays_share_a_slot_and_one_that_is_too_large_comes_by_the_pipe(children):
    sent = [np.arange(3, dtype=np.uint8), np.ones(shared_memory.SLOT, np.uint8), np.eye(3)]
    back = children.call("copy:deepcopy", sent)
    assert [is_shared(one, children) for one in back] == [True, False, True]
    assert all(np.array_equal(one, other) and one.flags.aligned for one, other in zip(back, sent, strict=True))
