"""Measure: the model's quality on audit labels, and its gain. It decides nothing."""

import numpy as np
from sqlalchemy import func, select

from labelsift.cycle.job import Job
from labelsift.cycle.snapshot import Snapshot
from labelsift.cycle.train import first_version, load_version
from labelsift.evaluation.intervals import cohort_weights, paired_change, share
from labelsift.evaluation.report import AuditCounts, Figure, Report
from labelsift.outputs import Source
from labelsift.store.tables import LedgerEntry, Membership
from labelsift.types import Array


def measure(job: Job, data: Snapshot, model: Source) -> Report:
    rows, counts = audit_sample(job, data)
    report = Report(training_labels=len(data.training), audit=counts)
    if len(rows) and "model" in model.offers:
        labels, weights = data.labels[rows], cohort_weights(data.cohorts[rows], _cohort_sizes(job))
        credit = job.kind.credit(model.probs(rows), labels)
        report.quality = Figure.of(job.kind.metric, share(credit, weights))
        if first := first_version(job):
            before = job.kind.credit(load_version(job, data, first).probs(rows), labels)
            report.gain = Figure.of(job.kind.metric, paired_change(before, credit, weights))
    return report


def audit_sample(job: Job, data: Snapshot) -> tuple[Array, AuditCounts]:
    """The audit rows to estimate from: those that we dealt, since people choose the others.

    Where most were labelled outside the queue, all are used, and the report says so.
    """
    query = select(LedgerEntry.task_id).where(LedgerEntry.project_id == job.project.id, LedgerEntry.audit)
    with job.store.session() as session:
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


def _cohort_sizes(job: Job) -> dict[int, int]:
    query = select(Membership.cohort, func.count()).where(Membership.project_id == job.project.id)
    with job.store.session() as session:
        return {
            cohort: size for cohort, size in session.execute(query.group_by(Membership.cohort)) if cohort is not None
        }
