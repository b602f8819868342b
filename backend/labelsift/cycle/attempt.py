"""One attempt at finishing: freeze a model's answers, and test them against what people have said since."""

import json
import math
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import func, insert, select, update

from labelsift.core import Array
from labelsift.evaluation.certify import UNDRAWN, Frozen, Seen, risk_of
from labelsift.evaluation.finishing import Verdict, advance
from labelsift.project import ProjectContext, ProjectTarget, Snapshot, audit
from labelsift.project.frozen import (
    Said,
    asked_after,
    asked_by,
    basis_of,
    classes_of,
    joint_confidence,
    present_names,
    record_of,
)
from labelsift.store import attempts, ledger
from labelsift.store.database import Store
from labelsift.store.tables import SKIPPED, Attempt, Finish, FrozenAnswer, Task
from labelsift_connectors.label_studio.follow_ups import FollowUps
from labelsift_connectors.label_studio.votes import only_asked

IN_EDITORS = 25  # so many tasks at the head of the window may be open in someone's editor

Answers = Mapping[str, Mapping[int, tuple[str, Any]]]
"""By target and task id, the serving model's answer and confidence."""


@dataclass(frozen=True)
class Judged:
    """The verdict on an attempt, and its open tasks by id."""

    verdict: Verdict
    open_checks: list[int]
    """Checks that annotators have passed over."""
    by_hand: set[int]
    candidates: list[int]
    """The checks to come, in order. Once certified, the model's tasks: whoever labels on gives more checks."""
    excluded: int
    """Checks whose votes the options now leave out."""

    @property
    def tasks(self) -> set[int]:
        return self.by_hand.union(self.open_checks, self.candidates)


def follow_ups_of(targets: Sequence[ProjectTarget]) -> FollowUps:
    return FollowUps([one.control for one in targets])


def confidences_of(answers: Answers, tasks: Sequence[int], follow_ups: FollowUps) -> Array:
    return np.array([joint_confidence(_said(answers, task), follow_ups) for task in tasks])


def _said(answers: Answers, task: int) -> Said:
    """A follow-up that is seldom asked may have none yet."""
    return {name: own[task] for name, own in answers.items() if task in own}


def freeze(data: Snapshot, targets: Sequence[ProjectTarget], answers: Answers, rows: Array, labels: int) -> Attempt:
    """Store the answers for these rows. A task that someone may be looking at with a pre-fill is left to people."""
    store, project, tasks = data.context.store, data.context.project, data.ids[rows].tolist()
    head = np.array(project.window, int)[np.isin(project.window, tasks)][:IN_EDITORS]
    on_show = ledger.prefilled(store, project.id).intersection(head.tolist())
    attempt = Attempt(
        project_id=project.id,
        number=(store.first(select(func.max(Attempt.number)).filter_by(project_id=project.id)) or 0) + 1,
        at=time.time(),
        versions={one.name: one.state.model_id for one in targets},
        classes={one.name: classes_of(one.control) for one in targets},
        training_labels=labels,
        risk=risk_of(attempts.tested(store, project.id)),
    )
    follow_ups = follow_ups_of(targets)
    frozen = [
        {
            "project_id": project.id,
            "attempt": attempt.number,
            "task_id": task,
            "key": key,
            # Were a hidden answer kept, a change of config could bring it under checks that never saw it.
            "answers": {name: said[name] for name in asked_after(said, follow_ups) if name in said},
            "confidence": joint_confidence(said, follow_ups),
            "draws": 0 if task in on_show else None,
        }
        for task, key in zip(tasks, data.corpus.keys_of(rows), strict=True)
        for said in [_said(answers, task)]
    ]
    with store.session() as session:
        session.add(attempt)
        session.connection().execute(insert(FrozenAnswer), frozen)
    return attempt


def judge(
    context: ProjectContext,
    targets: Sequence[ProjectTarget],
    finish: Finish,
    attempt: Attempt,
    flagged: Collection[int],
    *,
    learns: bool,
) -> Judged:
    """Take in the labels that the mirror has, and store the verdict."""
    store, project = context.store, context.project
    entries = _entries(store, attempt)
    tasks, before = np.array([one.id for one in entries]), np.array([one.draws for one in entries])
    order = np.argsort([audit.draw(project.salt, f"check {attempt.number}", str(one.id)) for one in entries])
    confidences, stakes = np.array([(one.confidence, one.stake) for one in entries], float).T
    frozen = Frozen(confidences, order, attempt.risk, before.copy(), stakes, attempt.threshold, attempt.stake)
    seen, excluded = _seen(context, targets, attempt, entries, flagged)
    verdict = advance(
        frozen,
        seen,
        record_of(store, project.id, follow_ups_of(targets), attempt),
        finish.max_error,
        certified=attempt.state == "certified",
        trained_on=attempt.training_labels if learns else None,
    )
    passed, checks = verdict.state == "certified", frozen.checks
    ours = frozen.candidates(seen) & passed
    attempt.state = "declined" if verdict.state == "retrain" else verdict.state
    attempt.threshold, attempt.stake = frozen.threshold, frozen.stake
    attempt.checks, attempt.wrong = len(checks), int((~seen.right[checks]).sum())
    attempt.most_errors = frozen.most_errors(seen) if passed else None
    said = [(one.id, one.key, one.votes) for one in (entries[n] for n in checks) if one.votes is not None]
    attempt.judged_from = basis_of(project, finish, attempt, said)
    changed = np.flatnonzero((frozen.draws != before) | (ours != [one.certified for one in entries]))
    _store(
        store, attempt, [{"task_id": entries[n].id, "certified": bool(ours[n]), **_draw(frozen, n)} for n in changed]
    )

    candidates = order[ours[order]] if passed else frozen.upcoming
    open_checks, ahead = (tasks[some[seen.waiting[some]]].tolist() for some in (checks, candidates))
    by_hand = set(tasks[seen.waiting].tolist()).difference(open_checks, ahead, flagged)
    return Judged(verdict, open_checks, by_hand, ahead, int(excluded[checks].sum()))


class _Entry(NamedTuple):
    """A frozen answer, and its task as it is now. Of a deleted task, the last five are None."""

    id: int
    answers: str
    confidence: float
    draws: int
    stake: float | None
    certified: bool
    key: str | None
    unchanged: bool | None
    votes: str | None
    answered: bool | None
    skipped: bool | None


def _entries(store: Store, attempt: Attempt) -> list[_Entry]:
    columns = select(
        FrozenAnswer.task_id, FrozenAnswer.answers, FrozenAnswer.confidence, func.coalesce(FrozenAnswer.draws, UNDRAWN),
        FrozenAnswer.stake, FrozenAnswer.certified,
        Task.key, Task.key == FrozenAnswer.key, Task.votes, Task.answered, SKIPPED,
    )  # fmt: skip
    query = columns.select_from(FrozenAnswer).outerjoin(Task, attempts.ON_TASK).where(attempts.of(attempt))
    return list(map(_Entry._make, store.rows(query)))


def _seen(
    context: ProjectContext,
    targets: Sequence[ProjectTarget],
    attempt: Attempt,
    entries: Sequence[_Entry],
    flagged: Collection[int],
) -> tuple[Seen, Array]:
    """Also marks tasks whose votes are all excluded. Like those labelled over a pre-fill, they become no checks.

    A task whose content has changed counts as deleted. Labels are by plain majority: a model helps to weigh votes.
    """
    tasks = [one.id for one in entries]
    answered = np.array([one.unchanged and one.answered for one in entries], bool)
    waiting = np.array([one.unchanged and not (one.answered or one.skipped) for one in entries], bool)
    prefilled = ledger.prefilled(context.store, attempt.project_id)
    barred = (waiting & np.isin(tasks, list(flagged))) | (answered & np.isin(tasks, list(prefilled)))
    right, wrong, done = answered.copy(), np.zeros(len(tasks), bool), np.flatnonzero(answered)
    said, votes = [json.loads(one.answers) for one in entries], [json.loads(entries[n].votes or "") for n in done]
    excluded, needed = np.zeros(len(tasks), bool), list(map(asked_by(attempt, follow_ups_of(targets)), said))
    for target in targets:
        kind, names = target.kind, present_names(attempt, target.control)
        own = {n: one.get(target.name, [None])[0] for n, one in enumerate(said) if target.name in needed[n]}
        removed = attempt.classes[target.name].values() - names.keys()
        barred[[n for n, one in own.items() if one is None or (removed and removed & {*kind.classes_in([one])})]] = True
        asked = only_asked([one.get(target.name, []) for one in votes], target.state.asked_since)
        counted = context.options.counted(asked)
        excluded[done] |= np.array([bool(some) and not kept for some, kept in zip(asked, counted, strict=True)], bool)
        for n, label in zip(done, (kind.label(some, answered=True) for some in counted), strict=True):
            if n in own:  # if the other answers are right, the annotator was not asked it either
                agrees = label is not None and own[n] is not None and kind.is_right(kind.renamed(own[n], names), label)
                right[n] &= agrees
                wrong[n] |= label is not None and not agrees
    return Seen(waiting, right & ~excluded, wrong & ~excluded, barred | excluded), excluded


def _draw(frozen: Frozen, n: int) -> dict[str, float | None]:
    draws, stake = int(frozen.draws[n]), float(frozen.stakes[n])
    return {"draws": None if draws == UNDRAWN else draws, "stake": None if math.isnan(stake) else stake}


def _store(store: Store, attempt: Attempt, changes: Sequence[dict[str, Any]]) -> None:
    key = {"project_id": attempt.project_id, "attempt": attempt.number}
    with store.session() as session:
        session.merge(attempt)
        if changes:
            session.execute(update(FrozenAnswer), [key | change for change in changes])
