"""Tasks with several inputs, or many fields, have wide vectors. Only a block of those is held at a time."""

import tracemalloc

import numpy as np

import labelsift
from labelsift import Data
from labelsift.compute import ensemble
from labelsift.compute.fuzzy import Partition
from labelsift.media.joint_features import joint_features
from labelsift.models import base
from tests.support.models import run_of


def sizes_given_to(owner, name, monkeypatch):
    sizes, work = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: sizes.append(len(given[-1])) or work(*given))
    return sizes


def table(count):
    records = [{"a": a, "b": b} for a, b in np.random.default_rng(count).normal(size=(count, 2)).tolist()]
    return Data(records=records, labels=[one["a"] - one["b"] for one in records], kind="numbers")


def test_joining_many_inputs_takes_little_more_memory_than_its_result():
    inputs = list(np.random.default_rng(0).normal(size=(5, 3000, 384)).astype(np.float32))
    tracemalloc.start()
    try:
        features, peak = joint_features(inputs, "a" * 5), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2.2 * features.nbytes
    assert np.allclose(features[-5:], joint_features([one[-5:] for one in inputs], "a" * 5), atol=1e-6)


def test_the_oracle_expects_the_same_of_a_table_in_blocks(monkeypatch):
    run = run_of(table(100))
    model = run.after(run.pool[:30], run.pool[30:]).train()
    expected = model.expectations(run.pool)
    monkeypatch.setattr(ensemble, "BLOCK", 40)
    sizes = sizes_given_to(Partition, "encode", monkeypatch)
    assert np.allclose(model.expectations(run.pool), expected, atol=1e-4, equal_nan=True)
    assert sizes == [40, 40, 20]


def test_the_progress_of_encoding_is_that_of_the_whole_pool(monkeypatch):
    monkeypatch.setattr(base, "BLOCK", 40)
    totals = set()
    labelsift.rank(table(100), labeled=table(30), progress=lambda phase, _, total: totals.add((phase, total)))
    assert {total for phase, total in totals if phase == "encode"} == {30, 100}
