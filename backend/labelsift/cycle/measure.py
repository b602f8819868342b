"""Measure: the model's quality and gain, what the labels bought, and which look wrong. It decides nothing."""

import logging
from collections.abc import Set

import numpy as np
from sqlalchemy import func, select

from labelsift.compute.vectors import at_most
from labelsift.core import Array, InputError, digest
from labelsift.cycle.against_random import against_random
from labelsift.cycle.baseline import baseline, changed_classes
from labelsift.cycle.second_look import list_label_issues
from labelsift.evaluation import stopping
from labelsift.evaluation.intervals import cohort_weights
from labelsift.evaluation.report import AuditCounts, Figure, Measured, Report, Stopping
from labelsift.models.base import Model
from labelsift.pipeline.measure import measure_model
from labelsift.project import ProjectTarget, Snapshot, versions
from labelsift.store.tables import LedgerEntry, Membership, ModelVersion, Task

log = logging.getLogger(__name__)
WATCHED = 2000  # tasks on which changes of prediction are counted
FORMULAS = 2  # goes up when figures are worked out in another way, so that stored ones are not kept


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
        target.kind.classes,
        *([data.predictions[target].answers[known].tolist()] if target in data.predictions else []),
    )
    if target.state.measured_from != inputs:
        report = _report(data, target, model, audited)
        _compare_with_prelabels(data, target, model, audited, report)
        report.audit, report.second_look = counts, list_label_issues(data, target, model)
        with target.changing() as state:
            state.measured_from, state.report = inputs, report.model_dump()


def _report(data: Snapshot, target: ProjectTarget, model: Model, audited: Array) -> Report:
    test = data.test[data.labels[target][data.test] >= 0]
    rows = test if len(test) else audited
    weights = np.ones(len(test)) if len(test) else cohort_weights(data.cohorts[audited], _cohort_sizes(target))
    if "model" not in model.offers:
        return measure_model(data, target, model, rows, weights)
    labelled, serving = data.labelled_classes(target), versions.serving_version(target)
    fair = serving and not changed_classes(target, serving, labelled)
    before = _answers_of(data, target, baseline(data, target, labelled) if fair else None, rows)
    report = measure_model(data, target, model, rows, weights, before)
    report.measured_on = "test" if len(test) else "audit"
    report.against_random = against_random(data, target, audited, labelled)
    report.stopping = _stopping(data, target, model, report.quality, rows, weights, labelled)
    return report


def _compare_with_prelabels(
    data: Snapshot, target: ProjectTarget, model: Model, audited: Array, report: Report
) -> None:
    """Measure them on the audit tasks that have one, and count gain from them. A test set has none."""
    theirs = data.predictions.get(target)
    if theirs is None or not len(rows := audited[theirs.answered[audited]]):
        return
    weights, answers = cohort_weights(data.cohorts[rows], _cohort_sizes(target)), theirs.answers[rows].tolist()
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


def _answers_of(data: Snapshot, target: ProjectTarget, version: ModelVersion | None, rows: Array) -> list[str] | None:
    """An old version whose encoder or file is gone costs a figure, and not the cycle."""
    try:
        return versions.load_version(target, data.corpus, version).answers(rows)[0] if version and len(rows) else None
    except (InputError, versions.DamagedVersionError) as error:
        log.warning("Project %d: an earlier model cannot be compared with. %s", target.project_id, error)
        return None


def _stopping(
    data: Snapshot,
    target: ProjectTarget,
    model: Model,
    quality: Figure | None,
    rows: Array,
    weights: Array,
    labelled: Set[str],
) -> Stopping:
    """Compares the serving version with the latest that had a stretch of labels fewer."""
    known = versions.all_versions(target)
    serving = next(one for one in known if one.id == target.state.model_id)
    now, metric, aim = serving.label_count, target.kind.metrics[0], target.options.target
    # Fine-tuning is how a user's model learns from labels; under our head, it is another encoder.
    earlier = [
        one
        for one in known
        if versions.alike(one.settings, serving.settings, "classes", *([] if target.source.learns else ["tuned"]))
        and not changed_classes(target, one, labelled)
        and one.complete
        and not one.refused
        and one.label_count <= now - stopping.stretch(now)
    ]
    watched = np.flatnonzero(data.in_reach(model, np.arange(len(data.ids))))  # labelled too: hard tasks leave the pool
    watched = watched[at_most(len(watched), WATCHED, 0)]
    if not earlier or not (then := _answers_of(data, target, earlier[-1], np.concatenate([rows, watched]))):
        return stopping.advise(quality, aim, None, None, 0)
    recent = None
    if len(rows):
        change = metric.change(then[: len(rows)], model.answers(rows)[0], data.names(target, rows), weights)
        recent = Figure.of(metric.name, change)
    changed = target.kind.credit(then[len(rows) :], model.answers(watched)[0]) < 1
    return stopping.advise(quality, aim, recent, changed, now - earlier[-1].label_count)


def audit_sample(data: Snapshot, target: ProjectTarget) -> tuple[Array, AuditCounts]:
    """The audit rows to estimate from: those that we dealt, since people choose the others.

    Where most were labelled outside the queue, all are used, and the report says so.
    """
    query = select(LedgerEntry.task_id).where(LedgerEntry.project_id == target.project_id, LedgerEntry.audit)
    dealt, rows = np.isin(data.ids, target.store.rows(query.distinct())), data.audited(target)
    if dealt[rows].sum() * 2 >= len(rows):
        rows = rows[dealt[rows]]
    skipped = int((data.audit & data.was_skipped & (data.labels[target][: len(data.ids)] < 0)).sum())
    counts = AuditCounts(
        tasks=int(data.audit.sum()),
        labelled=len(rows),
        outside_queue=int((~dealt[rows]).sum()),
        skipped=skipped,
        skip_rate=skipped / (skipped + len(rows)) if skipped else 0.0,
    )
    return rows, counts


def _cohort_sizes(target: ProjectTarget) -> dict[int, int]:
    present = Membership.key.in_(select(Task.key).where(Task.project_id == target.project_id))
    drawn = Membership.project_id == target.project_id, Membership.cohort.is_not(None), present
    return dict(target.store.rows(select(Membership.cohort, func.count()).where(*drawn).group_by(Membership.cohort)))
