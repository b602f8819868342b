"""Measure: the model's quality and gain, what the labels bought, and which look wrong. It decides nothing."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sqlalchemy import func, select

from labelsift.compute.vectors import at_most
from labelsift.core.errors import InputError
from labelsift.core.types import Array
from labelsift.cycle.against_random import against_random
from labelsift.cycle.second_look import list_label_issues
from labelsift.evaluation import stopping
from labelsift.evaluation.intervals import cohort_weights, paired_change, share
from labelsift.evaluation.report import AuditCounts, ClassReport, Confusion, Figure, Measured, Report, Stopping
from labelsift.models.base import Model
from labelsift.project import versions
from labelsift.project.context import ProjectContext, digest
from labelsift.project.snapshot import Snapshot
from labelsift.store.tables import LedgerEntry, Membership, ModelVersion, Task

log = logging.getLogger(__name__)
WATCHED = 2000  # tasks on which changes of prediction are counted


def measure(context: ProjectContext, data: Snapshot, model: Model) -> Report:
    audited, counts = audit_sample(context, data)
    known = np.flatnonzero(data.all_labels >= 0)
    inputs = digest(
        context.project.model_id,
        sorted(context.project.options.items()),
        counts,
        data.keys(known),
        context.kind.names(data.all_labels[known]),
        data.tied,
        len(data.ids),
        context.kind.classes,
    )
    if context.project.measured_from != inputs or context.project.report is None:
        report = _report(context, data, model, audited, counts)
        context.store.update(context.project.id, measured_from=inputs, report=report.model_dump())
        return report
    return Report.model_validate(context.project.report)


def _report(context: ProjectContext, data: Snapshot, model: Model, audited: Array, counts: AuditCounts) -> Report:
    kind, known = context.kind, versions.all_versions(context)
    taught = kind.members(kind.names(data.labels[data.training])).sum(0).tolist()
    report = Report(
        training_labels=len(data.training), audit=counts, second_look=list_label_issues(context, data, model)
    )
    report.classes = [
        ClassReport(name=name, training_labels=count) for name, count in zip(kind.classes, taught, strict=True)
    ]
    if "model" not in model.offers:
        return report
    rows, weights = audited, cohort_weights(data.cohorts[audited], _cohort_sizes(context))
    if len(data.test):
        rows, weights, report.measured_on = data.test, np.ones(len(data.test)), "test"
    if len(rows):
        labels, after, first = kind.names(data.all_labels[rows]), model.answers(rows)[0], versions.first_version(known)
        before = _answers_of(context, data, first, rows)
        headline, *report.other_metrics = (
            Measured(
                quality=Figure.of(metric.name, metric.estimate(after, labels, weights)),
                gain=Figure.of(metric.name, metric.change(before, after, labels, weights)) if before else None,
            )
            for metric in kind.metrics
        )
        report.quality, report.gain = headline.quality, headline.gain
        _by_class(context, report, labels, before, after, weights)
    report.against_random = against_random(context, data, audited)
    report.stopping = _stopping(context, data, model, known, report.quality, rows, weights)
    return report


def _answers_of(context: ProjectContext, data: Snapshot, version: ModelVersion | None, rows: Array) -> list[str] | None:
    """An old version whose encoder has gone costs a figure, and not the cycle."""
    try:
        return versions.load_version(context, data.corpus, version).answers(rows)[0] if version else None
    except InputError as error:
        log.warning("Project %d: an earlier model cannot be compared with. %s", context.project.id, error)
        return None


def _by_class(
    context: ProjectContext,
    report: Report,
    labels: Sequence[str],
    before: Sequence[str] | None,
    after: Sequence[str],
    weights: Array,
) -> None:
    truth, then, now = (context.kind.members(answers) for answers in (labels, before or after, after))
    for column, entry in enumerate(report.classes):
        if (own := truth[:, column]).any():
            entry.recall = Figure.of("recall", share(now[own, column].astype(float), weights[own]))
            entry.gain = (
                Figure.of("recall", paired_change(then[own, column], now[own, column], weights[own]))
                if before
                else None
            )
    classes = set(context.kind.classes)  # only where an answer is one class
    mistakes = Counter(
        pair for pair in zip(labels, after, strict=True) if pair[0] != pair[1] and classes.issuperset(pair)
    )
    report.confusions = [
        Confusion(label=label, answer=answer, count=count) for (label, answer), count in mistakes.most_common(8)
    ]


def _stopping(
    context: ProjectContext,
    data: Snapshot,
    model: Model,
    known: list[ModelVersion],
    quality: Figure | None,
    rows: Array,
    weights: Array,
) -> Stopping:
    """Compares the serving version with the latest that had a stretch of labels fewer."""
    serving = next(one for one in known if one.id == context.project.model_id)
    now = serving.label_count
    # Fine-tuning is how a user's model learns from labels; under our head, it is another encoder.
    known = [
        one
        for one in known
        if one.settings == serving.settings or (context.options.model and versions.alike(one, serving))
    ]
    earlier = [
        one for one in known if one.complete and not one.refused and one.label_count <= now - stopping.stretch(now)
    ]
    if not earlier:
        return stopping.advise(quality, context.options.target, None, None, 0)
    then, metric, recent = versions.load_version(context, data.corpus, earlier[-1]), context.kind.metrics[0], None
    if len(rows):
        labels = context.kind.names(data.all_labels[rows])
        recent = Figure.of(metric.name, metric.change(then.answers(rows)[0], model.answers(rows)[0], labels, weights))
    watched = at_most(len(data.ids), WATCHED, 0)  # of all tasks, since the hard ones leave the pool
    changed = context.kind.credit(then.answers(watched)[0], model.answers(watched)[0]) < 1
    return stopping.advise(quality, context.options.target, recent, changed, now - earlier[-1].label_count)


def audit_sample(context: ProjectContext, data: Snapshot) -> tuple[Array, AuditCounts]:
    """The audit rows to estimate from: those that we dealt, since people choose the others.

    Where most were labelled outside the queue, all are used, and the report says so.
    """
    query = select(LedgerEntry.task_id).where(LedgerEntry.project_id == context.project.id, LedgerEntry.audit)
    with context.store.session() as session:
        dealt = np.isin(data.ids, list(session.scalars(query.distinct())))
    rows = data.audited
    if dealt[rows].sum() * 2 >= len(rows):
        rows = rows[dealt[rows]]
    skipped = int((data.audit & data.skipped & (data.labels < 0)).sum())
    counts = AuditCounts(
        tasks=int(data.audit.sum()),
        labelled=len(rows),
        outside_queue=int((~dealt[rows]).sum()),
        skipped=skipped,
        skip_rate=skipped / (skipped + len(rows)) if skipped else 0.0,
    )
    return rows, counts


def _cohort_sizes(context: ProjectContext) -> dict[int, int]:
    query = select(Membership.cohort, func.count()).where(
        Membership.project_id == context.project.id,
        Membership.key.in_(select(Task.key).where(Task.project_id == context.project.id)),
    )
    with context.store.session() as session:
        return {
            cohort: size for cohort, size in session.execute(query.group_by(Membership.cohort)) if cohort is not None
        }
