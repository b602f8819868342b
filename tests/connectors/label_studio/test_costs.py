import time
from types import SimpleNamespace

import numpy as np
import pytest

from labelsift_connectors.label_studio import costs as costs_module
from labelsift_connectors.label_studio.costs import DOUBTED_AFTER, WriteCosts


def test_one_slow_import_does_not_rule_out_imports_for_good():
    costs = WriteCosts(imported=60, recounted=100, imported_at=time.time())
    assert not costs.favour_import(200, 100)
    costs.imported_at -= DOUBTED_AFTER
    assert costs.favour_import(200, 100)
    assert not costs.favour_import(200, 25_000)


def test_only_a_recount_weighs_more_than_its_time():
    costs = WriteCosts(imported=2, recounted=1000, imported_at=time.time())
    assert costs.import_cost(1000) > costs.import_cost(0) == 2


def test_a_recount_twice_as_long_costs_four_times_as_much():
    short, long = (WriteCosts(imported=seconds, recounted=500, imported_at=time.time()) for seconds in (1, 2))
    assert long.import_cost(500) == pytest.approx(4 * short.import_cost(500))


def test_rows_are_written_the_cheaper_way():
    assert WriteCosts().favour_import(100, recounted=200)
    assert not WriteCosts().favour_import(2, recounted=200)
    assert not WriteCosts().favour_import(100, recounted=25_000)
    assert [WriteCosts().affordable([False] * 200, recounted, 4.05) for recounted in (200, 25_000)] == [200, 40]
    assert not WriteCosts(imported=2, recounted=900).favour_import(40, recounted=900)  # it would hold up Submits
    assert WriteCosts(imported=0.3, recounted=24_000).favour_import(100, recounted=25_000)


def test_waiting_makes_writes_dearer_but_is_not_part_of_their_time(monkeypatch):
    events, clock = [], iter(np.cumsum([0, 0.3, 0.06, 0, 0.3, 0.14]))
    monkeypatch.setattr(costs_module, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    measured = WriteCosts()
    assert measured.give_way([lambda: events.append("write")] * 2, lambda: events.append("wait")) == pytest.approx(0.1)
    assert events == ["wait", "write"] * 2
    assert measured.affordable([False] * 200, 25_000, 4.05) < WriteCosts().affordable([False] * 200, 25_000, 4.05)
