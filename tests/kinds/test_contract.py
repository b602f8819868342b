"""What every kind promises. A new one needs a sample in `tests/support/kinds.py`."""

import numpy as np
import pytest

from labelsift.kinds import KINDS, learned_kinds
from labelsift.pipeline.measure import measure_model
from labelsift.project.controls import find_control
from tests.support import kinds, samples
from tests.support.models import run_of

every_kind = pytest.mark.parametrize("name", learned_kinds())


def kind_and_labels(name):
    labels = KINDS[name].labels_in(kinds.data_of(name, 0, 20))
    return KINDS[name](tuple(KINDS[name].classes_in(labels))), labels


def vote(label, annotator, truth=False):
    return {"label": label, "annotator": annotator, "ground_truth": truth, "at": 0}


@every_kind
def test_labels_survive_coding_and_have_words(name):
    kind, labels = kind_and_labels(name)
    codes = kind.codes([*labels, None])
    assert (kind.names(codes[:-1]), codes[-1]) == (labels, -1)
    assert all(kind.readable(label) and "[" not in kind.readable(label) for label in labels)


@every_kind
def test_agreement_keeps_a_unanimous_label_and_ground_truth_wins(name):
    kind, labels = kind_and_labels(name)
    one, other = list(dict.fromkeys(labels))[:2]
    assert kind.agree([]) is None
    assert kind.agree([vote(one, 1)]) == kind.agree([vote(one, 1), vote(one, 2)]) == one
    assert kind.agree([vote(one, 1), vote(one, 2), vote(other, 3, truth=True)]) == other


@every_kind
def test_right_answers_get_full_credit_and_the_best_figures(name):
    kind, labels = kind_and_labels(name)
    wrong, weights = labels[1:] + labels[:1], np.ones(len(labels))
    assert (kind.credit(labels, labels) == 1).all()
    assert 0 <= kind.credit(wrong, labels).min() < 1
    for metric in kind.metrics:
        assert metric.of(labels, labels) == pytest.approx(0 if metric.error else 1)
        assert metric.change(wrong, labels, labels, weights).low > 0


@every_kind
def test_its_codec_reads_what_it_writes(name):
    if name == "classes":
        config, tasks = samples.config("text", samples.SUBJECTS), [({"item": ""}, None)] * 20
    else:
        config, _, tasks = getattr(kinds, name.replace("-", "_"))(20)
    control, (_, labels) = find_control(config), kind_and_labels(name)
    assert control.kind == name
    assert [control.read(control.write(label), data) for label, (data, _) in zip(labels, tasks, strict=True)] == labels


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * kind.slow_to_fit) for name, kind in learned_kinds().items()]
)
def test_its_model_learns_keeps_to_what_the_kind_offers_and_is_restored_from_its_weights(name):
    run = run_of(kinds.data_of(name, 0, 80))
    run = run.after(run.pool[:60], run.pool[60:])
    target, model = run.target, run.train()
    assert "model" in model.offers
    assert target.kind.suits(model.offers)
    quality = measure_model(run, target, model, run.pool, np.ones(20)).quality
    assert quality.value > 0.75 if quality.is_share else quality.value < 2

    settings = {"classes": target.kind.classes, **target.source.settings}
    answers, sure = target.source.restore(run.corpus, target.kind, settings, model.weights(), None).answers(run.pool)
    assert answers == model.answers(run.pool)[0]
    assert ((sure >= 0) & (sure <= 1)).all()
    assert len(model.held_back(run.labelled, run.codes[run.labelled])) == 60
