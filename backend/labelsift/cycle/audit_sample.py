"""The audit tasks that figures are estimated from, and how much each counts."""

import numpy as np
from sqlalchemy import func, select

from labelsift.compute.vectors import at_most
from labelsift.core import Array
from labelsift.evaluation.assisted import Weighting
from labelsift.evaluation.intervals import cohort_weights
from labelsift.evaluation.report import AuditCounts
from labelsift.pipeline.estimator import Sample
from labelsift.project import ProjectTarget, Snapshot
from labelsift.store.queue import open_flagged
from labelsift.store.tables import LedgerEntry, Membership, Place, Task

FEWEST_TO_HELP = 20  # fewer unlabelled audit tasks add next to nothing to the labelled ones


def open_tasks(data: Snapshot) -> Array:
    """Marks the tasks that annotators will still get, as far as the last screen knew."""
    flagged = data.context.store.all(open_flagged(data.context.project.id).with_only_columns(Place.task_id))
    return np.asarray(~data.answered & ~data.was_skipped & ~np.isin(data.ids, flagged))


def weights_of(data: Snapshot, target: ProjectTarget, *samples: Array) -> list[Array]:
    """For each sample of audit rows, the weights by which every import counts for its size."""
    present = Membership.key.in_(select(Task.key).where(Task.project_id == target.project_id))
    drawn = Membership.project_id == target.project_id, Membership.cohort.is_not(None), present
    sizes = dict(target.store.rows(select(Membership.cohort, func.count()).where(*drawn).group_by(Membership.cohort)))
    return [cohort_weights(data.cohorts[rows], sizes) for rows in samples]


def with_unlabelled(data: Snapshot, target: ProjectTarget, audited: Array, is_open: Array, most: int) -> Sample:
    """The `audited` rows, and up to `most` audit rows that are still to come, for a model to answer.

    They are drawn just as the labelled ones were. The pool would not do, since the selector has taken its hard tasks.
    """
    drawn, labels = data.audit & data.fresh, data.names(target, audited)
    waiting = np.flatnonzero(drawn & (is_open | data.out_of_turn))
    if not (most and len(audited) and len(waiting) >= FEWEST_TO_HELP):
        return Sample.plain(audited, labels, *weights_of(data, target, audited))
    unlabelled = data.labels[target][: len(data.ids)] < 0
    passed = np.flatnonzero(drawn & (data.answered | data.was_skipped) & unlabelled & ~data.out_of_turn)
    dealt, asked = np.concatenate([audited, passed]), waiting[at_most(len(waiting), most, 0)]
    own, among_dealt, among_all = weights_of(data, target, audited, dealt, np.concatenate([dealt, asked]))
    among_all[len(dealt) :] *= len(waiting) / len(asked)
    return Sample(audited, labels, Weighting.of(own, among_dealt, among_all), np.concatenate([passed, asked]))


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
