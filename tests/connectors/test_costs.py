import time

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
