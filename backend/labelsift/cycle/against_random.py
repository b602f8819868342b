"""Compare the queue's tasks, which the ledger names, with random ones. The heads fitted here never serve."""

import json
import math
from bisect import bisect_left
from collections.abc import Set
from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select

from labelsift.compute.vectors import at_most
from labelsift.core import Array, digest
from labelsift.cycle.baseline import changed_classes
from labelsift.evaluation import lead
from labelsift.evaluation.comparison import (
    FEWEST_TO_COUNT,
    MOST,
    NO_AUDIT,
    TOO_SMALL,
    Supply,
    equal_labels,
    error_shares,
)
from labelsift.evaluation.report import AgainstRandom, Comparison, Replay, Report
from labelsift.kinds import TrainingSet
from labelsift.models.base import Model
from labelsift.pipeline.random_order import replay_random
from labelsift.project import ProjectTarget, Snapshot, versions
from labelsift.store.tables import Attempt, LedgerEntry

NO_HEAD = Comparison(verdict="unclear", message="This kind of task has no quick model to compare labels with.")
EARLIER = 1000  # of the labels that came before ours, both sides start from at most this many
RENEWED = 1.5  # heads that are slow to fit are compared again once the audit labels have grown by this factor

_Said = dict[int, tuple[str, float, int | None] | None]
"""By task: the answer, confidence and version when it was last dealt."""


@dataclass(frozen=True, eq=False)
class _Labels:
    """Rows by how they came to be labelled, each in the order of labelling."""

    earlier: Array
    """All that did not come from our queue. They count as having come first."""
    prioritised: Array
    audited: Array

    @property
    def start(self) -> Array:
        return self.earlier[at_most(len(self.earlier), EARLIER, 0)]


def against_random(
    data: Snapshot, target: ProjectTarget, model: Model, report: Report, *, audited: Array, is_open: Array
) -> None:
    """Add the comparisons to a report that has its curve. `is_open` marks the tasks that annotators will still get."""
    ours = LedgerEntry.project_id == target.project_id
    last = LedgerEntry.id.in_(select(func.max(LedgerEntry.id)).where(ours).group_by(LedgerEntry.task_id))
    # Once a model is frozen to finish the pool, the queue holds its random checks, which say nothing of the selector.
    finishing = target.store.first(select(func.min(Attempt.at)).filter_by(project_id=target.project_id)) or math.inf
    selected = LedgerEntry.flag == "", LedgerEntry.at < finishing
    dealt = target.store.rows(select(LedgerEntry.task_id, LedgerEntry.answers).where(last, *selected))
    said = {task: json.loads(answers).get(target.name) for task, answers in dealt}
    training, supply = data.training(target), Supply(int(is_open.sum()), target.options.audit_share)
    is_ours = np.isin(data.ids[training], list(said))
    labels = _Labels(
        training[~is_ours & (data.labelled_at[training] < finishing)],
        training[is_ours],
        audited[np.argsort(data.labelled_at[audited], kind="stable")],
    )
    errors, saved = _errors(data, target, labels, said, supply), None
    if "probs" not in model.offers:
        learning = _standing(target, len(audited)) or _on_audit_labels(data, target, labels, supply)
    elif len(audited) + (data.audit & is_open).sum() < FEWEST_TO_COUNT:
        learning = TOO_SMALL if supply.audit_share else NO_AUDIT
    elif (missing := lead.FEWEST - len(labels.prioritised)) > 0:
        learning = supply.waiting_for(math.ceil(missing / (1 - supply.audit_share)))
    elif replay := _replay(data, target, model, labels, is_open):
        own = report.curve if _has_every_label(target) else []
        drawn, learning, saved = lead.told(replay, own, len(labels.prioritised), len(labels.earlier))
        report.replay, report.curve = replay, drawn or report.curve
    else:
        learning = Comparison(verdict="too few", message="It takes labels of two classes to compare.")
    report.against_random = AgainstRandom(errors=errors, learning=learning, labels_saved=saved)


def _has_every_label(target: ProjectTarget) -> bool:
    """Whether the serving model is a head of ours that keeps up with the labels."""
    return target.source.learns and target.state.pinned_id is None


def _errors(data: Snapshot, target: ProjectTarget, labels: _Labels, said: _Said, supply: Supply) -> Comparison:
    if theirs := data.predictions.get(target):
        dealt = np.flatnonzero(theirs.answered[: len(data.ids)] & np.isin(data.ids, list(said)))
        answers = dict(zip(data.ids[dealt].tolist(), theirs.answers[dealt].tolist(), strict=True))
        shown = {task: own[0] for task, own in said.items() if own and own[2] is None}  # today's may be other ones
        renamed = set(target.kind.classes_in(filter(None, shown.values()))) - set(target.kind.classes)
        answers |= {} if renamed else shown
    else:
        answers = _in_present_names(target, said, data.labelled_classes(target))
    judged = np.array([row for row in (*labels.prioritised, *labels.audited) if int(data.ids[row]) in answers], int)
    wrong = target.kind.credit([answers[task] for task in data.ids[judged].tolist()], data.names(target, judged)) < 1
    who = "the pre-label" if theirs else "the model of that time"
    return error_shares(wrong[~data.audit[judged]], wrong[data.audit[judged]], supply, who)


def _replay(data: Snapshot, target: ProjectTarget, model: Model, labels: _Labels, is_open: Array) -> Replay | None:
    """The last one lasts until the labels have grown by a tenth, or those that it was made from have changed."""
    picked, encoder = labels.prioritised[: lead.MOST], target.source.head_encoder()

    def made_from(earlier: int, count: int) -> str:
        rows = np.concatenate([labels.earlier[:earlier], picked[:count]])
        return digest(encoder.identity, len(data.ids), data.corpus.keys_of(rows), data.labels[target][rows].tolist())

    if last := Report(**target.state.report or {}).replay:
        earlier, count = last.earlier, last.labels[-1]
        grown = max(len(picked) / count, (len(labels.earlier) + count) / (earlier + count))
        if grown <= lead.RENEWED and last.made_from == made_from(earlier, count):
            return last
    stand_in: Model | None = model
    if not _has_every_label(target):
        rows = np.concatenate([labels.start, picked])
        stand_in = target.kind.fit(data.corpus_of(target), encoder, TrainingSet(rows, data.labels[target][rows], rows))
    if stand_in is None:
        return None
    to_come = is_open & data.is_asked(target, np.arange(len(data.ids)))
    usable = data.fresh & (to_come | (data.labels[target][: len(data.ids)] >= 0))
    usable[labels.earlier] = False
    drawable, judged = np.union1d(np.flatnonzero(usable & ~data.audit), picked), np.flatnonzero(usable & data.audit)
    replay = replay_random(
        data, target, stand_in, earlier=labels.start, picked=picked, drawable=drawable, judged=judged
    )
    replay.made_from = made_from(len(labels.earlier), len(picked))
    return lead.after(replay, len(labels.earlier), len(labels.start))


def _on_audit_labels(data: Snapshot, target: ProjectTarget, labels: _Labels, supply: Supply) -> Comparison:
    def learn(taught: Array, asked: Array) -> list[str]:
        rows = np.concatenate([labels.start, taught])
        quick = TrainingSet(rows, data.labels[target][rows], labels.audited, quick=True)
        model = target.kind.fit(data.corpus_of(target), target.source.head_encoder(), quick)
        return model.answers(asked)[0] if model else [""] * len(asked)

    names = data.names(target, labels.audited)
    return equal_labels(learn, target.kind.metrics[0], labels.prioritised, labels.audited, names, supply)


def _standing(target: ProjectTarget, audited: int) -> Comparison | None:
    """The comparison of labels, unless one is due. Where heads are slow to fit, the last one lasts a while."""
    if not target.kind.has_head:
        return NO_HEAD
    last = Report(**target.state.report or {}).against_random if target.kind.slow_to_fit else None
    if last and (then := last.learning.random) and then.n <= min(audited, MOST) < RENEWED * then.n:
        return last.learning
    return None


def _in_present_names(target: ProjectTarget, said: _Said, labelled: Set[str]) -> dict[int, str]:
    """The ledger's answers, less those of versions from before the classes changed.

    A version that is forgotten had the classes of the next one that is remembered.
    """
    known = versions.of_any_origin(target)
    names = [None if changed_classes(target, one, labelled) else target.present_names(one.settings) for one in known]
    ids, answers = [one.id for one in known], {}
    for task, entry in said.items():
        if entry and (at := bisect_left(ids, entry[2] or 0)) < len(ids) and (own := names[at]) is not None:
            answers[task] = target.kind.renamed(entry[0], own)
    return answers
