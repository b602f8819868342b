"""Measure: the model's quality and gain, what the labels bought, and which look wrong. It decides nothing."""

import numpy as np

from labelsift.core import Array, digest
from labelsift.cycle.against_random import against_random
from labelsift.cycle.audit_sample import audit_sample, open_tasks, weights_of, with_unlabelled
from labelsift.cycle.curve import Versions
from labelsift.evaluation.report import Figure, Measured, Report
from labelsift.evaluation.stopping import advise, stretch
from labelsift.models.base import Model
from labelsift.pipeline.estimator import Estimator, Sample, unlabelled_wanted
from labelsift.pipeline.measure import measure_model
from labelsift.project import ProjectTarget, Snapshot

FORMULAS = 3  # goes up when figures are worked out in another way, so that stored ones are not kept


def measure(data: Snapshot, target: ProjectTarget, model: Model) -> None:
    """Leaves the report in the target's state."""
    audited, counts = audit_sample(data, target)
    known = np.flatnonzero(data.labels[target] >= 0)
    inputs = digest(
        FORMULAS,
        target.state.model_id,
        target.options,
        counts,
        data.corpus.keys_of(known),
        data.names(target, known),
        data.tied[target],
        len(data.ids),
        int((data.answered | data.was_skipped).sum()),
        target.kind.classes,
        *([data.predictions[target].answers[known].tolist()] if target in data.predictions else []),
    )
    if target.state.measured_from != inputs:
        report = _report(data, target, model, audited)
        _compare_with_prelabels(data, target, model, audited, report)
        report.audit = counts
        with target.changing() as state:
            state.measured_from, state.report = inputs, report.model_dump()


def _report(data: Snapshot, target: ProjectTarget, model: Model, audited: Array) -> Report:
    test, is_open = data.test[data.labels[target][data.test] >= 0], open_tasks(data)
    if len(test):
        sample = Sample.plain(test, data.names(target, test), np.ones(len(test)))
    else:
        # Our model knows nothing of what pre-labels get right, so it would lean against them.
        wanted = 0 if target in data.predictions else unlabelled_wanted(target.kind, model)
        sample = with_unlabelled(data, target, audited, is_open, wanted)
    rows, weights = sample.labelled, sample.weighting.labelled
    if "model" not in model.offers:
        return measure_model(data, target, model, rows, weights)
    estimator = Estimator(target.kind, model, sample)
    earlier = Versions(data, target, estimator)
    recent, first = earlier.recent(), earlier.first_answers()
    report = measure_model(data, target, model, rows, weights, first and first[: len(rows)])
    if report.quality:
        report.counted = report.quality.value if estimator.has_chances else None
        report.quality, report.gain = estimator.quality, estimator.gain_over(first) if first else None
        report.curve, report.version_quality = earlier.judged()
    report.gain_from = earlier.stand_in
    report.measured_on = "test" if len(test) else "audit"
    against_random(data, target, model, report, audited=audited, is_open=is_open)
    is_early = target.source.learns and report.training_labels < stretch(0)
    left = int(data.is_asked(target, np.flatnonzero(is_open)).sum())
    report.stopping = advise(report.quality, target.options.target, recent, left, is_early=is_early)
    return report


def _compare_with_prelabels(
    data: Snapshot, target: ProjectTarget, model: Model, audited: Array, report: Report
) -> None:
    """Measure them on the audit tasks that have one, and count gain from them. A test set has none."""
    theirs = data.predictions.get(target)
    if theirs is None or not len(rows := audited[theirs.answered[audited]]):
        return
    [weights], answers = weights_of(data, target, rows), theirs.answers[rows].tolist()
    metric = target.kind.metrics[0]
    report.prelabels = Figure.of(metric.name, metric.estimate(answers, data.names(target, rows), weights))
    if report.measured_on == "audit":
        over = measure_model(data, target, model, rows, weights, answers)
        report.gain, report.gain_over = over.gain, "prelabels"
        _take_gains(report.other_metrics, over.other_metrics)
        for own, other in zip(report.classes, over.classes, strict=True):
            own.gain = other.gain
            _take_gains(own.other_metrics, other.other_metrics)


def _take_gains(entries: list[Measured], compared: list[Measured]) -> None:
    gains = {one.quality.metric: one.gain for one in compared}
    for entry in entries:
        entry.gain = gains.get(entry.quality.metric)
