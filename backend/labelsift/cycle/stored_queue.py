"""Make a project's stored queue from a ranking: audit tasks mixed in, flagged tasks last."""

from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import select

from labelsift.checks.base import Flag
from labelsift.core.types import Array
from labelsift.models.base import Model
from labelsift.outputs import Outputs, Tasks
from labelsift.pipeline.ranking import Ranked, gather, settled
from labelsift.pipeline.screen import Screened, screen_audit, with_neighbours
from labelsift.project import audit
from labelsift.project.context import ProjectContext, digest
from labelsift.project.snapshot import Snapshot
from labelsift.store.check_cache import CheckCache
from labelsift.store.queue import replace_queue
from labelsift.store.tables import ModelVersion, Place

_NO_BEARING = (
    "schedule",
    "after_labels",
    "window",
    "prefill",
    "test",
    "target",
    "finetune",
    "finetune_epochs",
    "finetune_rate",
)


def outputs_of(context: ProjectContext, data: Snapshot, model: Model) -> Outputs:
    pool, labels = data.pool[~data.skipped[data.pool]], len(data.training)
    basis = settled(context.project.basis_labels, labels, len(data.reference))
    context.store.update(context.project.id, basis_labels=basis)
    return gather(
        model,
        context.kind,
        data.all_labels,
        pool=pool,
        labelled=data.training,
        reference=np.concatenate([data.reference, _tuned_on(context, data)]),
        seed=context.options.seed,
        memory=CheckCache(context.installation.settings.cache / "checks" / str(context.project.id)),
        skipped=data.pool[data.skipped[data.pool]],
        recent=labels - basis,
    )


def _tuned_on(context: ProjectContext, data: Snapshot) -> Array:
    """Labels that the user's model has trained on say nothing of its errors, and join its reference."""
    with context.store.session() as session:
        version = session.get(ModelVersion, context.project.model_id or 0)
        tasks = [int(task) for task in version.labels] if version and context.options.model else []
    return data.training[np.isin(data.ids[data.training], tasks)]


def is_current(context: ProjectContext, data: Snapshot) -> bool:
    """Whether ranking again would only repeat the stored queue."""
    if context.project.ranked_from != _inputs(context, data):
        return False
    placed = context.store.rows(select(Place.task_id).where(Place.project_id == context.project.id))
    return bool(np.isin(data.ids[~data.answered], placed).all())


def store_queue(
    context: ProjectContext, data: Snapshot, model: Model, outputs: Outputs, screened: Screened, ranked: Ranked
) -> None:
    rows, open_rows = outputs.pool.rows, np.flatnonzero(~data.answered)
    said: dict[int, tuple[str, float]] = {}
    if "model" in model.offers and len(open_rows):
        answers, confidences = model.answers(open_rows)
        said = dict(zip(data.ids[open_rows].tolist(), zip(answers, confidences.tolist(), strict=True), strict=True))
    audit_ids, model_id = set(data.ids[data.audit].tolist()), context.project.model_id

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
            "model_id": model_id,
        }

    audit_rows, flags = _open_audit(context, data, model, outputs)
    flags = {int(rows[position]): flag for position, flag in with_neighbours(outputs, screened.flags).items()} | flags
    flags |= {int(row): Flag("skipped", "an annotator skipped it") for row in open_rows[data.skipped[open_rows]]}
    in_order = data.ids[rows[ranked.order]].tolist()
    queue = audit.deal(
        (
            place(task_id, Flag("", ranked.reason(n)), score)
            for n, (task_id, score) in enumerate(zip(in_order, ranked.scores.tolist(), strict=True))
        ),
        [place(data.ids[row], Flag("", "audit task, drawn at random")) for row in audit_rows],
        share=context.options.audit_share,
        start=int((data.answered & data.fresh).sum()) + 1000 * audit.draw(context.project.salt, "start"),
    )
    queue += [place(task_id, Flag("", "not read yet")) for task_id in data.waiting]
    queue += [place(data.ids[row], flag) for row, flag in flags.items()]
    queue += [place(task_id, Flag("unreadable", cause)) for task_id, cause in data.unreadable.items()]
    score = float(ranked.scores[0]) if len(ranked.scores) else 0.0
    for entry in queue:  # a task that no selector scored shows the score of the one before it
        entry["score"] = score = score if entry["score"] is None else entry["score"]
    replace_queue(
        context.store,
        context.project.id,
        queue,
        ranked_from=_inputs(context, data),
        offers=sorted(outputs.offers),
        notes=screened.notes + ranked.notes,
    )


def _open_audit(
    context: ProjectContext, data: Snapshot, model: Model, outputs: Outputs
) -> tuple[Array, dict[int, Flag]]:
    """Open audit rows in their random order, and those removed by checks that cannot bias an estimate."""
    rows, done = (np.flatnonzero(data.audit & which) for which in (~data.answered & ~data.skipped, data.labels >= 0))
    pool, labelled = (Tasks(model, part, np.full(len(part), -1)) for part in (rows, done))
    skipped = Tasks(model, passed := np.flatnonzero(data.audit & data.skipped), np.full(len(passed), -1))
    flags = screen_audit(
        replace(outputs, pool=pool, labelled=labelled, reference=labelled, skipped=skipped), context.options
    )
    flags, keys = {position: flag for position, flag in flags.items() if not data.released[rows[position]]}, pool.keys
    kept = sorted(
        set(range(len(rows))) - set(flags), key=lambda n: audit.draw(context.project.salt, "order", str(keys[n]))
    )
    return rows[kept], {int(rows[position]): flag for position, flag in flags.items()}


def _inputs(context: ProjectContext, data: Snapshot) -> str:
    """Audit labels are not among them: they may not move the ranking."""
    settings = sorted(item for item in context.project.options.items() if item[0] not in _NO_BEARING)
    rows = np.concatenate([data.pool, data.training])
    return digest(
        context.project.model_id,
        data.keys(data.reference),
        context.kind.names(data.reference_labels[data.reference_labels >= 0]),
        settings,
        context.kind.classes,
        data.ids[rows].tolist(),
        data.keys(rows),
        context.kind.names(data.labels[data.training]),
        None if data.corpus.outputs is None else data.corpus.outputs.tobytes(),
        data.ids[data.skipped].tolist(),
        data.ids[data.released].tolist(),
        data.ids[data.audit].tolist(),
        data.waiting,
        data.unreadable,
    )
