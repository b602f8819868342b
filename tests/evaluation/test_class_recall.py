"""A class's recall counts what the model got right, and not whether it named the class."""

from types import SimpleNamespace

import numpy as np
import pytest

from labelsift.kinds import KINDS
from labelsift.pipeline.dataset import Dataset, Target
from labelsift.pipeline.measure import measure_model
from labelsift_connectors.labels import Span, of_set, of_spans


def spans(*some):
    return of_spans(Span(start, start + 1, name, f"word{start}") for start, name in some)


def recalls(kind, classes, labels, before, after):
    target, rows = Target("label", KINDS[kind](classes), None), np.arange(len(labels))
    codes, corpus = {target: target.kind.codes(labels)}, SimpleNamespace(keys=list(map(str, rows)))
    data = Dataset(corpus=corpus, labels=codes, pool=rows[:0], labelled=rows[:0], centring_rows=rows)
    model = SimpleNamespace(offers={"model"}, answers=lambda rows: (after, None))
    report = measure_model(data, target, model, rows, np.ones(len(rows)), before)
    return [figure.value for one in report.classes for figure in (one.recall, one.gain)]


def test_an_entity_counts_only_at_its_own_place():
    labels = [spans((0, "PER"), (2, "PER"), (4, "PER"), (6, "LOC")), spans((0, "PER"))]
    before = [spans((0, "PER"), (6, "LOC")), spans()]
    after = [spans((0, "PER"), (2, "PER"), (4, "PER"), (7, "LOC")), spans((1, "PER"))]
    assert recalls("entities", ("PER", "LOC"), labels, before, after) == pytest.approx([3 / 4, 2 / 4, 0, -1])


def test_an_answer_counts_only_if_it_matches():
    labels, wrong = [spans((0, "Answer"))] * 4, [spans((5, "Answer"))] * 4
    assert recalls("answers", ("Answer",), labels, wrong, [labels[0], *wrong[1:]]) == [0.25, 0.25]


def test_a_class_of_a_set():
    labels, after = [of_set("ab"), of_set("a")], [of_set("a"), of_set("b")]
    assert recalls("multi-label", ("a", "b"), labels, labels, after) == [0.5, -0.5, 0, -1]
