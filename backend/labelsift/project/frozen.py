"""How a frozen model stands to the project as it is now."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import func, select

from labelsift.core import digest, listed
from labelsift.evaluation.finish_progress import FinishProgress
from labelsift.evaluation.finishing import FEWEST_A_CLASS, LATEST, track_record
from labelsift.evaluation.forecast import Calibration
from labelsift.kinds import KINDS
from labelsift.project import audit
from labelsift.project.controls import layout_of
from labelsift.store import attempts
from labelsift.store.database import Store
from labelsift.store.queue import open_flagged
from labelsift.store.tables import Attempt, Finish, FrozenAnswer, LedgerEntry, Place, Project, Task
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.follow_ups import FollowUps

Said = Mapping[str, Sequence[Any]]
"""By target, an answer for one task and then its confidence."""


def classes_of(control: Control) -> dict[str, str]:
    """Each class's name, under the name that Label Studio stores for it."""
    return dict(zip(control.stored_as, control.classes, strict=True))


def present_names(attempt: Attempt, control: Control) -> dict[str, str]:
    """What each class of the frozen model is called now. Those that were removed are left out."""
    now = classes_of(control)
    return {name: now[stored] for stored, name in attempt.classes[control.target].items() if stored in now}


def asked_by(attempt: Attempt, follow_ups: FollowUps) -> Callable[[Said], tuple[str, ...]]:
    """Gives the targets that the config now asks after a task's frozen answers. Only their answers count."""
    deciding = [(one.target, KINDS[one.kind](one.classes), present_names(attempt, one)) for one in follow_ups.deciding]
    return lambda said: follow_ups.asked(
        {target: kind.renamed(said[target][0], names) for target, kind, names in deciding if target in said}
    )


def basis_of(project: Project, finish: Finish, attempt: Attempt, checks: Iterable[tuple[Any, ...]]) -> str:
    """A digest of what a verdict rests on: the bound, the classes, whose votes count, the checks and `visibleWhen`."""
    controls = [one for one in layout_of(project).controls if one.target in attempt.versions]
    return digest(
        finish.max_error,
        sorted((one.target, sorted(one.stored_as)) for one in controls),
        [project.options.get(name) for name in ("exclude_annotators", "exclude_periods")],
        sorted(checks),
        *sorted((one.target, repr(one.conditions)) for one in controls if one.conditions),
    )


def is_judged(store: Store, project: Project, finish: Finish, attempt: Attempt) -> bool:
    """Whether nothing that its verdict rests on has changed since."""
    return attempt.judged_from == basis_of(project, finish, attempt, attempts.checks_of(store, attempt))


def withheld(store: Store, project: Project, finish: Finish) -> list[Attempt]:
    """The certified attempts that a cycle has to judge again. Fewer tasks may be left to share the possible errors."""

    def holds(attempt: Attempt) -> bool:
        left = store.count(attempts.certified_answers(attempt))
        return is_judged(store, project, finish, attempt) and (attempt.most_errors or 0) <= finish.max_error * left

    return [one for one in attempts.standing(store, project.id) if one.state == "certified" and not holds(one)]


def asked_after(said: Said, follow_ups: FollowUps) -> tuple[str, ...]:
    return follow_ups.asked({target: own[0] for target, own in said.items()})


def joint_confidence(said: Said, follow_ups: FollowUps) -> float:
    """For all the controls that these answers leave asked. It is 0 if one of those has no answer."""
    return math.prod(said[target][1] if target in said else 0.0 for target in asked_after(said, follow_ups))


def confidence_of(answers: Said, follow_ups: FollowUps, lacking: Collection[str] = ()) -> float | None:
    """The joint one, from answers as the queue stores them. None unless our models gave all that are asked.

    It is 0 where a target is asked that is `lacking` labels.
    """
    ours = {target: own for target, own in answers.items() if own[1] is not None and own[2] is not None}
    if not (asked := set(asked_after(ours, follow_ups))).isdisjoint(lacking):
        return 0.0
    return joint_confidence(ours, follow_ups) if asked <= ours.keys() else None


def size_of(follow_ups: FollowUps, labels: Mapping[str, int]) -> tuple[int, int]:
    """How many labels and classes the models have together, from each target's `labels`.

    Follow-ups share the labels out among them, so that they are like one control with all their classes.
    """
    classes = {one.target: len(one.classes) for one in follow_ups.controls}
    always = [classes.pop(target) for target in follow_ups.always_asked]
    return min(labels[target] for target in follow_ups.always_asked), max(*always, sum(classes.values()))


def untaught(follow_ups: FollowUps, labels: Mapping[str, int]) -> set[str]:
    """The follow-ups with too few `labels` for their confidence to mean anything. Their tasks need a person."""
    few = (one.target for one in follow_ups.controls if labels[one.target] < FEWEST_A_CLASS * max(len(one.classes), 2))
    return set(few).difference(follow_ups.always_asked)


def record_of(store: Store, project_id: int, follow_ups: FollowUps, until: Attempt | None = None) -> Calibration:
    """How the answers in the ledger have stood up to the labels that followed. Audit tasks are left out."""
    on_task = (Task.project_id == LedgerEntry.project_id) & (Task.id == LedgerEntry.task_id)
    latest = select(func.max(LedgerEntry.id)).filter_by(project_id=project_id).group_by(LedgerEntry.task_id)
    query = select(LedgerEntry.answers, Task.votes).join(Task, on_task).where(Task.answered, ~LedgerEntry.audit)
    if until:
        query = query.where(Task.id.not_in(select(FrozenAnswer.task_id).where(attempts.of(until))))
        query = query.where(LedgerEntry.at < until.at)
    query = query.where(LedgerEntry.id.in_(latest.correlate(None))).order_by(LedgerEntry.id.desc()).limit(LATEST)
    kinds, found = {one.target: KINDS[one.kind](one.classes) for one in follow_ups.controls}, []
    for answers, votes in (map(json.loads, row) for row in store.rows(query)):
        if (confidence := confidence_of(answers, follow_ups)) is not None:
            asked = asked_after(answers, follow_ups)
            labels = {name: kinds[name].label(votes.get(name, []), answered=True) for name in asked}
            right = (one is not None and kinds[name].is_right(answers[name][0], one) for name, one in labels.items())
            found.append((confidence, not all(right)))
    return track_record(*np.array(found, float).reshape(-1, 2).T)


def out_of_turn(store: Store, project: Project, keys: Mapping[int, str], dealt_with: Collection[int]) -> list[int]:
    """Of the audit tasks in `keys`, those that were `dealt_with` while a model was frozen, ahead of their turn.

    People then get the tasks that the model finds hard, which are no fair sample. Such a label counts for the audit
    once its random order has come that far.
    """
    frozen = set(store.all(select(FrozenAnswer.task_id).filter_by(project_id=project.id).distinct())) & keys.keys()
    if not frozen:
        return []
    flagged = store.all(open_flagged(project.id).with_only_columns(Place.task_id))
    turns = {task: audit.draw(project.salt, "order", keys[task]) for task in frozen}
    reached = min((turns[task] for task in frozen.difference(dealt_with, flagged)), default=1)
    return [task for task in frozen.intersection(dealt_with) if turns[task] > reached]


def needs_cycle(store: Store, project: Project) -> bool:
    """Whether the work that finishing foresaw is done, or a certificate has to be judged again."""
    if project.failures or project.progress or not (finish := attempts.under_way(store, project.id)):
        return False
    if finish.progress and 0 < FinishProgress(**finish.progress).work_left <= project.new_labels:
        return True
    return bool(withheld(store, project, finish))


def notes_on_controls(project: Project, targets: Collection[str]) -> list[str]:
    """On the controls that finishing leaves out, and those that hold it back."""
    controls = layout_of(project).controls
    others = [one.name for one in controls if one.target not in targets]
    notes = [f"The model's tasks get no label for {listed(others)}."] if others else []
    finished = [one for one in controls if one.target in targets]
    follow_ups = FollowUps(finished)
    if later := [one.name for one in finished if one.target not in follow_ups.always_asked]:
        notes.append(f"The bound is on all the model's tasks. Its labels for {listed(later)} may be wrong more often.")
    plain = [one.name for one in finished if not (one.conditions or one.loses_empty_answers)]
    fix = f" To finish {plain[0]} alone, add --control {plain[0]}." if plain else ""
    if hidden := [one.name for one in follow_ups.undecided]:
        notes.append(f"A task counts as wrong wherever the config hides {listed(hidden)}.{fix}")
    if optional := [one.name for one in finished if one.loses_empty_answers]:
        notes.append(f"A task counts as wrong if {listed(optional)} is left empty beside another answer.{fix}")
    return notes


def notes_on(store: Store, project: Project, finish: Finish) -> list[str]:
    """What an admin should know beside the progress."""
    last = store.first(select(Attempt).filter_by(project_id=project.id).order_by(Attempt.number.desc()))
    voided = [last.why] if last and last.state == "void" and last.at > finish.started else []
    return [f"A frozen model was withdrawn, since {why}." for why in voided] + notes_on_controls(
        project, finish.targets
    )
