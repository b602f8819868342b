"""Make a project's stored queue from a ranking: audit tasks mixed in, flagged tasks last."""

from typing import Any

import numpy as np
from sqlalchemy import select

from labelsift.checks.base import Flag
from labelsift.checks.copies import further_copies
from labelsift.cycle import audit
from labelsift.cycle.job import Job, digest
from labelsift.cycle.ranking import Ranked, Screened, gather
from labelsift.cycle.snapshot import Snapshot
from labelsift.models.sources import Untrained
from labelsift.outputs import Outputs, Source
from labelsift.store.queue import replace_queue
from labelsift.store.tables import Place
from labelsift.types import Array

_NO_BEARING = ("schedule", "after_labels", "window", "prefill")


def outputs_of(job: Job, data: Snapshot, model: Untrained) -> Outputs:
    pool = data.pool[~data.skipped[data.pool]]
    return gather(
        model,
        job.kind.classes,
        data.all_labels,
        pool=pool,
        labelled=data.training,
        reference=data.reference,
        seed=job.options.seed,
    )


def is_current(job: Job, data: Snapshot) -> bool:
    """Whether ranking again would only repeat the stored queue."""
    if job.project.ranked_from != _inputs(job, data):
        return False
    with job.store.session() as session:
        placed = list(session.scalars(select(Place.task_id).where(Place.project_id == job.project.id)))
    return bool(np.isin(data.ids[~data.answered], placed).all())


def store_queue(job: Job, data: Snapshot, model: Source, outputs: Outputs, screened: Screened, ranked: Ranked) -> None:
    rows, open_rows = outputs.pool.rows, np.flatnonzero(~data.answered)
    said: dict[int, tuple[str, float]] = {}
    if "model" in model.offers and len(open_rows):
        answers, confidences = job.kind.answers(model.probs(open_rows))
        said = dict(zip(data.ids[open_rows].tolist(), zip(answers, confidences.tolist(), strict=True), strict=True))
    audit_ids = set(data.ids[data.audit].tolist())

    def place(task_id: int, flag: Flag, score: float | None = None) -> dict[str, Any]:
        predicted, confidence = said.get(task_id, (None, None))
        return {
            "task_id": int(task_id),
            "score": score,
            "predicted": predicted,
            "confidence": confidence,
            "flag": flag.name,
            "reason": flag.reason,
            "audit": task_id in audit_ids,
            "like_id": int(data.ids[flag.like]) if flag.like is not None and flag.like < len(data.ids) else None,
            "selector": ranked.selector,
            "model_id": job.project.model_id,
        }

    audit_rows, flags = _open_audit(job, data)
    flags = {int(rows[position]): flag for position, flag in screened.flags.items()} | flags
    flags |= {int(row): Flag("skipped", "an annotator skipped it") for row in open_rows[data.skipped[open_rows]]}
    share = job.options.audit_share
    queue = audit.deal(
        (
            place(data.ids[rows[position]], Flag("", ranked.reason(n)), float(ranked.scores[n]))
            for n, position in enumerate(ranked.order)
        ),
        [place(data.ids[row], Flag("", "audit task, drawn at random")) for row in audit_rows],
        share=share,
        start=int((data.answered & data.fresh).sum()) + 1000 * audit.draw(job.project.salt, "start"),
    )
    queue += [place(task_id, Flag("", "not read yet")) for task_id in data.waiting]
    queue += [place(data.ids[row], flag) for row, flag in flags.items()]
    queue += [place(task_id, Flag("unreadable", cause)) for task_id, cause in data.unreadable.items()]
    score = float(ranked.scores[0]) if len(ranked.scores) else 0.0
    for entry in queue:  # a task that no selector scored shows the score of the one before it
        entry["score"] = score = score if entry["score"] is None else entry["score"]
    replace_queue(job.store, job.project.id, queue, ranked_from=_inputs(job, data), notes=screened.notes + ranked.notes)


def _open_audit(job: Job, data: Snapshot) -> tuple[Array, dict[int, Flag]]:
    """Open audit rows in their random order, and those removed by checks that cannot bias an estimate."""
    rows = np.flatnonzero(data.audit & ~data.answered & ~data.skipped)
    keys = np.array(data.keys(rows), str)
    flags = further_copies(keys, np.array(data.keys(np.flatnonzero(data.audit & (data.labels >= 0))), str))
    kept = sorted(set(range(len(rows))) - set(flags), key=lambda n: audit.draw(job.project.salt, "order", keys[n]))
    return rows[kept], {int(rows[position]): flag for position, flag in flags.items()}


def _inputs(job: Job, data: Snapshot) -> str:
    """Audit labels are not among them: they may not move the ranking."""
    settings = sorted(item for item in job.project.options.items() if item[0] not in _NO_BEARING)
    rows = np.concatenate([data.pool, data.training])
    return digest(
        job.project.model_id,
        data.keys(data.reference),
        data.reference_labels.tolist(),
        settings,
        job.kind.classes,
        data.ids[rows].tolist(),
        data.keys(rows),
        data.labels[rows].tolist(),
        data.ids[data.skipped].tolist(),
        data.ids[data.audit].tolist(),
        data.waiting,
        data.unreadable,
    )
