from itertools import repeat
from types import SimpleNamespace

import pytest

from labelsift_connectors.label_studio import traffic as traffic_module
from labelsift_connectors.label_studio.traffic import PATIENCE, PAUSE, SAVED, Traffic

IDLE, BUSY = 0.012, 0.03


@pytest.fixture
def waits(monkeypatch):
    """How long each of `count` requests is held back, when the probes take these seconds."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now, probes=None)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(traffic_module, "time", clock)
    traffic = Traffic(lambda: clock.sleep(next(clock.probes)))

    def wait():
        start = clock.now
        traffic.await_lull()
        return clock.now - start

    def waits(count, probes):
        clock.probes = iter(probes)
        return [wait() for _ in range(count)]

    return waits


@pytest.mark.parametrize("seconds", [IDLE, 0.2])
def test_an_idle_server_costs_one_probe_however_far_away_it_is(waits, seconds):
    assert waits(20, [seconds, seconds + 0.003] * 10) == pytest.approx([seconds, seconds + 0.003] * 10)


def test_a_request_waits_until_someone_elses_is_done(waits):
    waits(20, repeat(IDLE))
    assert waits(2, [BUSY] * 4 + [IDLE] * 2) == pytest.approx([4 * (BUSY + PAUSE) + IDLE, IDLE])


@pytest.mark.parametrize("seconds", [BUSY, 1])
def test_a_server_that_is_always_busy_still_gets_our_requests(waits, seconds):
    waits(100, repeat(IDLE))
    held = waits(40, repeat(seconds))
    assert max(held) < SAVED + seconds + PAUSE
    assert sum(held) < SAVED + 40 * PATIENCE + seconds + PAUSE


def test_a_server_that_has_become_slower_for_good_is_no_longer_waited_for(waits):
    waits(100, repeat(IDLE))
    assert waits(100, repeat(BUSY))[-1] == pytest.approx(BUSY)
