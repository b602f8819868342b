"""Measure: a model's quality on labelled rows that it has not met, and its gain over an earlier one."""

from collections import Counter
from collections.abc import Sequence

from labelsift.core import Array
from labelsift.evaluation.intervals import paired_change, share
from labelsift.evaluation.metrics import AnyMetric
from labelsift.evaluation.report import ClassReport, Confusion, Figure, Measured, Report
from labelsift.kinds import Kind
from labelsift.models.base import Model
from labelsift.pipeline.dataset import Dataset, Target


def measure_model(
    data: Dataset, target: Target, model: Model, rows: Array, weights: Array, before: Sequence[str] | None = None
) -> Report:
    """`weights` and `before` have an entry for each of `rows`: how much it counts, and the earlier model's answer."""
    kind, training = target.kind, data.with_labels(target, data.labelled)
    counts = zip(kind.classes, kind.members(data.names(target, training)).sum(0).tolist(), strict=True)
    report = Report(
        training_labels=len(training), classes=[ClassReport(name=name, training_labels=n) for name, n in counts]
    )
    if "model" in model.offers and len(rows):
        labels, after = data.names(target, rows), model.answers(rows)[0]
        headline, *report.other_metrics = _measured(kind.metrics, labels, before, after, weights)
        report.quality, report.gain = headline.quality, headline.gain
        _by_class(kind, report, labels, before, after, weights)
    return report


def _measured(
    metrics: Sequence[AnyMetric],
    labels: Sequence[str],
    before: Sequence[str] | None,
    after: Sequence[str],
    weights: Array,
) -> list[Measured]:
    return [
        Measured(
            quality=Figure.of(metric.name, metric.estimate(after, labels, weights)),
            gain=Figure.of(metric.name, metric.change(before, after, labels, weights)) if before else None,
        )
        for metric in metrics
    ]


def _by_class(
    kind: Kind,
    report: Report,
    labels: Sequence[str],
    before: Sequence[str] | None,
    after: Sequence[str],
    weights: Array,
) -> None:
    (then, wanted), (now, _) = (kind.recalled(answers, labels) for answers in (before or after, after))
    for column, entry in enumerate(report.classes):
        if (own := wanted[:, column] > 0).any():
            units = wanted[own, column]  # a task counts for its units, but they are not taken for separate draws
            was, found = then[own, column] / units, now[own, column] / units
            entry.recall = Figure.of("recall", share(found, weights[own] * units))
            entry.gain = Figure.of("recall", paired_change(was, found, weights[own] * units)) if before else None
            entry.other_metrics = _measured(kind.class_metrics(entry.name), labels, before, after, weights)
    mistakes = Counter(pair for one in zip(after, labels, strict=True) for pair in sorted(kind.confused(*one)))
    report.confusions = [
        Confusion(label=label, answer=answer, count=count) for (label, answer), count in mistakes.most_common(8)
    ]
