"""Make a project's stored queue from a ranking: audit tasks mixed in, flagged tasks last."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import select

from labelsift.checks.base import Flag
from labelsift.core import Array, digest
from labelsift.cycle import finish
from labelsift.models.base import Model
from labelsift.outputs import Need, Outputs
from labelsift.pipeline.dataset import Target
from labelsift.pipeline.outputs import outputs_of, settled, unlabelled
from labelsift.pipeline.screen import Screened, screen_audit, with_neighbours
from labelsift.pipeline.select import Placed, Ranked, answers_by_id
from labelsift.project import ProjectTarget, Snapshot, audit, versions
from labelsift.project.prelabels import are_shown
from labelsift.store.check_cache import CheckCache
from labelsift.store.queue import replace_queue
from labelsift.store.tables import ModelVersion, Place, Project

Models = Mapping[ProjectTarget, Model]
_NO_BEARING = ("schedule", "after_labels", "window", "prefill", "test", "target", "finetune")
"""Options that start so cannot change a ranking."""


def outputs_for(data: Snapshot, models: Models, cache: str = "checks") -> dict[Target, Outputs]:
    memory = CheckCache(data.context.store.cache / cache / str(data.context.project.id))
    recent = len(data.training(data.screening_target)) - _baseline_labels(data)
    return {
        target: outputs_of(data, target, model, memory, recent=recent, seen=_tuned_on(data, target))
        for target, model in models.items()
    }


def _baseline_labels(data: Snapshot) -> int:
    return settled(data.context.project.basis_labels, len(data.training(data.screening_target)), len(data.reference))


def _tuned_on(data: Snapshot, target: ProjectTarget) -> Array:
    """The rows that the user's model was fine-tuned on."""
    version, training = None if target.source.learns else versions.serving_version(target), data.training(target)
    tasks = list(map(int, versions.stored(target, version, ModelVersion.labels))) if version else []
    return training[np.isin(data.ids[training], tasks)]


def is_current(data: Snapshot) -> bool:
    """Whether ranking again would only repeat the stored queue."""
    if data.context.project.ranked_from != _inputs(data):
        return False
    placed = data.context.store.rows(select(Place.task_id).where(Place.project_id == data.context.project.id))
    return bool(np.isin(data.ids[~data.answered], placed).all())


def store_queue(data: Snapshot, models: Models, whole: Outputs, screened: Screened, ranked: Ranked) -> None:
    """`whole` are the outputs that were screened."""
    open_rows, queue = np.flatnonzero(~data.answered), _queue(data, whole, screened, ranked)
    said: list[tuple[str, int | None, Mapping[int, tuple[str, float | None]]]] = [
        (one.name, one.state.model_id, answers_by_id(model, rows, data.ids[rows]))
        for one, model in models.items()
        for rows in [open_rows[data.in_reach(model, open_rows)]]
    ]
    queue, blind = finish.carry_on(data, {name: answers for name, _, answers in said}, queue)
    shown = data.predictions if are_shown(data.context.project) else {}  # hidden ones must not become a pre-fill
    said += [(one.name, None, theirs.by_id(open_rows, data.ids[open_rows])) for one, theirs in shown.items()]
    audit_ids, score = set(data.ids[data.audit].tolist()), float(ranked.scores[0]) if len(ranked.scores) else 0.0
    places: list[dict[str, Any]] = [
        {
            "task_id": task,
            "score": (score := score if own is None else own),  # an unscored task shows that of the one before it
            "answers": json.dumps(
                {name: [*answers[task], version] for name, version, answers in said if task in answers}
            ),
            "flag": flag.name,
            "reason": flag.reason,
            "audit": task in audit_ids,
            "blind": task in blind,
            "like_id": int(data.ids[flag.like]) if flag.like is not None and flag.like < len(data.ids) else None,
            "selector": ranked.selector,
        }
        for task, flag, own in queue
    ]
    tested: list[Need] = ["prelabels" for theirs in data.predictions.values() if theirs.have_answers]
    with data.context.store.session() as session:
        project = session.get_one(Project, data.context.project.id)
        project.ranked_from, project.basis_labels = _inputs(data), _baseline_labels(data)
        project.offers = sorted(whole.offers.union(tested, *(model.offers for model in models.values())))
        project.notes = screened.notes + ranked.notes
        replace_queue(session, project.id, places)


def _queue(data: Snapshot, outputs: Outputs, screened: Screened, ranked: Ranked) -> list[Placed]:
    audit_rows, flags = _open_audit(data, outputs)
    flags = {int(data.pool[n]): flag for n, flag in with_neighbours(outputs, screened.flags).items()} | flags
    skipped = np.flatnonzero(~data.answered & data.was_skipped).tolist()
    flags |= dict.fromkeys(skipped, Flag("skipped", "an annotator skipped it"))
    queue = audit.deal(
        ranked.placed(data.ids[data.pool]),
        [Placed(task, Flag("", "audit task, drawn at random")) for task in data.ids[audit_rows].tolist()],
        share=data.context.options.audit_share,
        start=int((data.answered & data.fresh).sum()) + 1000 * audit.draw(data.context.project.salt, "start"),
    )
    queue += [Placed(task, Flag("", "not read yet")) for task in data.waiting]
    queue += [Placed(int(data.ids[row]), flag) for row, flag in flags.items()]
    return queue + [Placed(task, Flag("unreadable", cause)) for task, cause in data.unreadable.items()]


def _open_audit(data: Snapshot, outputs: Outputs) -> tuple[Array, dict[int, Flag]]:
    """Open audit rows in their random order, and those removed by checks that cannot bias an estimate."""
    has_label = np.any([codes[: len(data.ids)] >= 0 for codes in data.labels.values()], axis=0)
    pool, labelled, skipped = (
        unlabelled(Model(data.corpus, ()), np.flatnonzero(data.audit & which))
        for which in (~data.answered & ~data.was_skipped, has_label, data.was_skipped)
    )
    among_audit = replace(outputs, pool=pool, labelled=labelled, reference=labelled, skipped=skipped)
    flags = {int(pool.rows[n]): flag for n, flag in screen_audit(among_audit, data.context.options).items()}
    flags = {row: flag for row, flag in flags.items() if not data.released[row]}
    kept = set(pool.rows.tolist()) - set(flags)
    order = sorted(kept, key=lambda row: (audit.draw(data.context.project.salt, "order", data.corpus.keys[row]), row))
    return np.array(order, int), flags


def _inputs(data: Snapshot) -> str:
    """Audit labels are not among them: they may not move the ranking."""
    rows = np.concatenate([data.pool, data.skipped, data.labelled])
    return digest(
        [
            (one.name, one.state.model_id, one.kind.classes, data.names(one, data.training_set(one).rows))
            for one in data.context.targets
        ],
        sorted(item for item in data.context.project.options.items() if not item[0].startswith(_NO_BEARING)),
        data.ids[rows].tolist(),
        data.corpus.keys_of(np.concatenate([rows, data.reference])),
        None if data.corpus.outputs is None else data.corpus.outputs.tobytes(),
        *(data.ids[which].tolist() for which in (data.was_skipped, data.released, data.audit)),
        data.corpus.encoder.name,
        data.waiting,
        data.unreadable,
        *data.context.project.sent or (),
        *(theirs.identity for theirs in data.predictions.values()),
        *finish.inputs(data),
    )
