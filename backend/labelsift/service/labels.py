"""Every task of a project with its label: what people said, or else what a model may say under a certified bound."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel
from sqlalchemy import select

from labelsift import options
from labelsift.core import InputError, LabelsiftError
from labelsift.kinds import KINDS
from labelsift.project import Installation
from labelsift.project.controls import layout_of
from labelsift.project.frozen import is_judged
from labelsift.project.mirror import unsent_tasks
from labelsift.project.snapshot import fingerprint
from labelsift.project.sync import read_same_project, sync
from labelsift.service.certificate import Certificate, certificate
from labelsift.service.targets import find_target
from labelsift.store import attempts
from labelsift.store.tables import SKIPPED, Place, Project, Task, among
from labelsift_connectors.label_studio.config import Layout
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.follow_ups import FollowUps
from labelsift_connectors.label_studio.labelled_tasks import data_by_id, said_of, tasks_by_people
from labelsift_connectors.label_studio.pages import UNSENT
from labelsift_connectors.label_studio.votes import only_asked

WEIGHED = "annotators disagreed, and this is the likeliest of their answers"
NOT_ASKED = "not asked, since the model's other labels hide this control"
OUTVOTED = "annotators disagree on whether it is asked"
EXCLUDED = "its votes are excluded"
Inputs = dict[int, Sequence[str | None]]


class LabelRow(BaseModel):
    id: int
    label: str | None = None
    """A class's name or a number. Sets of classes, spans, boxes and what an ordered control holds are JSON."""
    source: Literal["human", "model", ""] = ""
    """It is `model` only under a certified bound, and empty for a task without a label."""
    confidence: float | None = None
    """The model's, for its own labels."""
    note: str = ""
    """Why it has no label, or how its label differs from what its annotators said."""


class _Task(NamedTuple):
    id: int
    answered: bool
    copied: bool
    skipped: bool
    problem: str | None
    flag: str | None
    remarks: str | None


@dataclass(frozen=True)
class LabelSet:
    """The labels of one control, as the mirror has them. An ordered control's are read from Label Studio."""

    installation: Installation
    project: Project
    layout: Layout
    control: Control
    certificate: Certificate | None
    withheld: bool = False
    """Some labels were certified, and a change has put them in doubt until the next cycle."""
    only: Sequence[int] | None = None
    """The ids of the tasks that are wanted, if not all are."""

    def page(self, limit: int, offset: int) -> list[LabelRow]:
        ids = select(Task.id).filter_by(project_id=self.project.id).order_by(Task.id).limit(limit).offset(offset)
        return replace(self, only=self.installation.store.all(ids)).rows

    @cached_property
    def rows(self) -> list[LabelRow]:
        """By task id."""
        place = (Place.project_id == Task.project_id) & (Place.task_id == Task.id)
        columns = Task.id, Task.answered, Task.copied, SKIPPED, Task.problem, Place.flag, Task.remarks
        query = select(*columns).outerjoin(Place, place).where(Task.project_id == self.project.id).order_by(Task.id)
        query = query if self.only is None else query.where(among(self.project.id, self.only))
        tasks = list(map(_Task._make, self.installation.store.rows(query)))
        people = {**self._agreed(), **self._outvoted()} if self.control.learned else self._submitted()
        certified = self.certificate.labels.get(self.control.target, {}) if self.certificate else {}
        hidden, rows = self._hidden_by_the_model, []
        for task in tasks:
            remarks = json.loads(task.remarks) if task.remarks else {}
            remark = remarks.get(UNSENT) or remarks.get(self.control.target, "")
            if row := people.get(task.id):
                row.note = "; ".join(filter(None, (row.note, remark)))
                rows.append(row)
            elif task.id in certified and not task.answered:
                label, sure = certified[task.id]
                rows.append(LabelRow(id=task.id, label=label, source="model", confidence=round(sure, 6), note=remark))
            else:
                why = NOT_ASKED if task.id in hidden else _why_none(task, self.control)
                rows.append(LabelRow(id=task.id, note=remark or why))
        return rows

    @property
    def _hidden_by_the_model(self) -> set[int]:
        if not self.certificate or (own := self.certificate.labels.get(self.control.target)) is None:
            return set()
        return self.certificate.tasks - own.keys()

    @cached_property
    def counts(self) -> Counter[str]:
        """By source."""
        return Counter(row.source for row in self.rows)

    @property
    def unlabelled(self) -> list[tuple[str, int]]:
        """Each reason for having no label, with its count, the commonest first."""
        return Counter(row.note for row in self.rows if not row.source).most_common()

    @property
    def bound(self) -> str:
        """What is certified, and what is withheld, in words."""
        if not self.withheld:
            return self._certified
        fix = f"Model labels are withheld until a cycle has judged a change. Run: labelsift cycle {self.project.id}"
        return f"{self._certified} {fix}" if self.counts["model"] else fix

    @property
    def _certified(self) -> str:
        hidden = len(self._hidden_by_the_model)
        if not (self.certificate and self.counts["model"]):
            why = "its other labels hide this control" if hidden else "none of its answers is certified now"
            return f"The model gives no labels here, since {why}."
        level, most, count = self.certificate.level, self.certificate.max_error, len(self.certificate.labels)
        wrong = "a wrong label" if count == 1 else f"a wrong label for any of the {count} controls"
        said = (
            f"With {level:.0%} confidence, at most {100 * most:g}% of the tasks that the model labelled have {wrong}."
        )
        if hidden:
            said += (
                f" Those include {hidden:,} where this control is hidden, so its own labels may be wrong more often."
            )
        return said

    @property
    def in_words(self) -> str:
        people, model, none = (self.counts[source] for source in ("human", "model", ""))
        return (
            f"Tasks: {len(self.rows):,}. Labelled by people: {people:,}. By the model: {model:,}. By nobody: {none:,}."
        )

    def inputs(self) -> Inputs:
        """By task id: the text, or the address of the file, of each of the layout's inputs."""
        stored = self.installation.store.rows(select(Task.id, Task.inputs).filter_by(project_id=self.project.id))
        count = len(self.layout.inputs)
        read = ((task, json.loads(values)) for task, values in stored)
        return {task: values if len(values) == count else [None] * count for task, values in read}

    def remote_tasks(self) -> list[dict[str, Any]]:
        read_same_project(self.installation, self.project)
        unsent = self.installation.store.all(unsent_tasks(self.project.id))
        return list(tasks_by_people(self.installation.client, self.project.id, self.only, set(unsent)))

    def remote_data(self) -> dict[int, dict[str, Any]]:
        read_same_project(self.installation, self.project)
        return data_by_id(self.installation.client, self.project.id)

    def _agreed(self) -> Mapping[int, LabelRow]:
        """For each task that has votes, the label that our models learn from."""
        control, state = self.control, find_target(self.installation.store, self.project.id, self.control.name)
        kind, settled = KINDS[control.kind](control.classes), (state.settled or {}).get("labels", {})
        tasks = self.installation.store.rows(
            select(Task.id, Task.votes).filter_by(project_id=self.project.id, answered=True)
        )
        asked = only_asked([json.loads(votes).get(control.target, []) for _, votes in tasks], state.asked_since)
        found = {}
        for (task, _), given, votes in zip(
            tasks, asked, options.parse(self.project.options).counted(asked), strict=True
        ):
            weighed, majority = settled.get(str(task)), kind.label(votes, answered=True)
            label = weighed[1] if weighed and weighed[0] == fingerprint(votes) else majority
            if label is not None:
                found[task] = LabelRow(id=task, label=label, source="human", note=WEIGHED * (label != majority))
            elif given:
                found[task] = LabelRow(id=task, note="annotators disagree" if votes else EXCLUDED)
        return found

    def _outvoted(self) -> Mapping[int, LabelRow]:
        """The tasks where someone answered a follow-up that the agreed labels hide."""
        follow_ups, target = FollowUps([one for one in self.layout.controls if one.learned]), self.control.target
        if target in follow_ups.always_asked:
            return {}
        agreed, found = {one.target: replace(self, control=one)._agreed() for one in follow_ups.deciding}, {}
        query = select(Task.id, Task.votes).filter_by(project_id=self.project.id, answered=True)
        for task, stored in self.installation.store.rows(query):
            labels = {name: own[task].label for name, own in agreed.items() if task in own}
            if target in (votes := json.loads(stored)) and target in follow_ups.outvoted(votes, labels):
                found[task] = LabelRow(id=task, note=OUTVOTED)
        return found

    def _submitted(self) -> Mapping[int, LabelRow]:
        """For each task that has annotations, the one that was saved last. Ground truth goes first."""
        said = {task["id"]: votes for task in self.remote_tasks() if (votes := said_of(task, self.control))}
        found = {}
        for task, votes in zip(said, options.parse(self.project.options).counted(list(said.values())), strict=True):
            if last := max(votes, key=itemgetter("ground_truth", "at"), default=None):
                found[task] = LabelRow(id=task, label=last["label"], source="human")
            else:
                found[task] = LabelRow(id=task, note=EXCLUDED)
        return found


def _why_none(task: _Task, control: Control) -> str:
    if task.copied:
        return "its annotation is a copy of a prediction"
    if task.answered:
        return f"{'not asked, or ' if control.conditions else ''}submitted without a label that this control allows"
    if task.problem:
        return "unreadable"
    return "skipped" if task.skipped else f"flagged as {task.flag}" if task.flag else "not labelled yet"


def label_set(installation: Installation, project_id: int, control: str | None = None) -> LabelSet:
    """Of the named control, or else the first."""
    project, state = installation.store.project(project_id), find_target(installation.store, project_id, control)
    layout = layout_of(project) if project.label_config else None
    if not layout or not (found := [one for one in layout.controls if one.target == state.name]):
        raise InputError(f"Project {project_id} has not been read as it now is. Run: labelsift cycle {project_id}")
    store, finish = installation.store, attempts.under_way(installation.store, project_id)
    passed = [one for one in attempts.standing(store, project_id) if one.state == "certified"]
    withheld = finish is not None and not all(is_judged(store, project, finish, one) for one in passed)
    return LabelSet(installation, project, layout, found[0], certificate(installation, project_id), withheld)


def catch_up(installation: Installation, project_id: int) -> str:
    """Read what has changed in Label Studio. Returns why the labels may be out of date, or nothing."""
    if installation.store.project(project_id).state == "disconnected":
        return "The project is disconnected, so these are its labels as they were last read. Connect it for later ones."
    try:
        if sync(installation, project_id).reshaped:
            installation.store.request_cycle(project_id)
    except LabelsiftError as error:
        return f"These are the labels as they were last read. {error}"
    return ""
