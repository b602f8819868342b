"""Our own state. Times are seconds since 1970. A change here needs a migration."""

import json
from collections.abc import Iterable
from typing import Any, ClassVar, Literal

from sqlalchemy import JSON, ColumnElement, ForeignKey, Index, String, false, func, select
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

State = Literal["active", "paused", "disconnected"]
AttemptState = Literal["checking", "certified", "declined", "void"]


class Base(DeclarativeBase):
    type_annotation_map: ClassVar = {
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
        State: String,
        AttemptState: String,
    }


def _project(*, primary: bool = False) -> Mapped[int]:
    return mapped_column(ForeignKey("projects.id"), primary_key=primary, index=not primary, sort_order=-1)


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    created: Mapped[int | None]
    """When Label Studio made the project, which tells it from another with the same id."""
    title: Mapped[str] = mapped_column(default="")
    state: Mapped[State] = mapped_column(default="active")
    options: Mapped[dict[str, Any]] = mapped_column(default=dict)
    salt: Mapped[str]
    backend_url: Mapped[str | None]
    """Where Label Studio calls us, if it does."""

    label_config: Mapped[str] = mapped_column(default="")
    fields: Mapped[dict[str, Any] | None]
    """For numbers: the fields found to be the inputs and the output, and what they were found for."""
    read_with: Mapped[str] = mapped_column(default="")
    """The controls that the mirror was read with; others mean reading all again."""
    read_until: Mapped[float | None]
    revision: Mapped[int] = mapped_column(default=0)
    """Goes up with every change to the mirror."""
    new_labels: Mapped[int] = mapped_column(default=0)

    due_at: Mapped[float | None]
    """When the worker should run a cycle. All triggers set this one field, so they make one cycle."""
    next_scheduled: Mapped[dict[str, Any] | None]
    """For `schedule` and `finetune`: the value of that option, and when it next fires."""
    failures: Mapped[int] = mapped_column(default=0)
    progress: Mapped[dict[str, Any] | None]
    cycle_error: Mapped[str | None]
    link_error: Mapped[str | None]
    warnings: Mapped[list[Any]] = mapped_column(default=list)
    """What goes on in Label Studio that we cannot mend, and what the admin can do about it."""

    tune_due_at: Mapped[float | None]
    tune_control: Mapped[str | None]
    """The control that the fine-tune which is due is for; null for all."""
    tune_outcome: Mapped[str | None]
    ranked_from: Mapped[str | None]
    """A digest of what the stored queue was made from."""
    basis_labels: Mapped[int] = mapped_column(default=0)
    """How many of the training labels the noise checks compare with."""
    notes: Mapped[list[Any]] = mapped_column(default=list)
    offers: Mapped[list[Any]] = mapped_column(default=list)
    """What the last ranking could give to selectors."""
    preview_options: Mapped[dict[str, Any] | None]
    """Set while a preview is wanted."""
    preview: Mapped[dict[str, Any] | None]
    window: Mapped[list[Any]] = mapped_column(default=list)
    predictions: Mapped[int | None]
    """How many predictions the project had when we last compared our rows with it."""
    write_costs: Mapped[dict[str, Any] | None]
    own_settings: Mapped[dict[str, Any] | None]
    """The project's settings from before we took the queue; null while we do not hold it."""
    prelabels: Mapped[dict[str, Any] | None]
    """Which model versions give its pre-labels, and how many predictions each had when we last read them."""
    counted: Mapped[int | None]
    """How many predictions it has unless others have added or deleted some since the last sync."""
    user_names: Mapped[dict[str, Any] | None]
    """By user id, what Label Studio calls each annotator."""
    sent: Mapped[list[Any] | None]
    """The ids of tasks that an admin has sent to the front, in order."""
    selector_before: Mapped[str | None]
    """The option `selector` as it was before the Overview's button chose `seek`."""


class InputState(Base):
    """One of the inputs that a project's tasks have, or had."""

    __tablename__ = "inputs"

    project_id: Mapped[int] = _project(primary=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    profile: Mapped[dict[str, Any]]
    """What its medium measured on the first tasks that were read, such as their size, and the encoders in use."""
    encoders: Mapped[dict[str, Any] | None]
    """An `EncoderState`: how those were chosen."""


class TargetState(Base):
    """A control that we serve, or have served: which of its model versions answers, and what that measured."""

    __tablename__ = "targets"

    project_id: Mapped[int] = _project(primary=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    position: Mapped[int | None]
    """Among those that are served; null for the others."""
    model_id: Mapped[int | None]
    pinned_id: Mapped[int | None]
    tuned_id: Mapped[int | None]
    """The version whose fine-tuned weights are in use."""
    notes: Mapped[list[Any]] = mapped_column(default=list)
    report: Mapped[dict[str, Any] | None]
    measured_from: Mapped[str | None]
    asked_since: Mapped[float | None]
    """By Label Studio's clock, a time after which every annotator was shown this control."""
    settled: Mapped[dict[str, Any] | None]
    """The labels that weighing the votes gave, where a plain majority gives another or none."""
    review: Mapped[dict[str, Any] | None]
    """A `Review`: what was found of its annotators and their labels."""


class Task(Base):
    """The mirror of a Label Studio task."""

    __tablename__ = "tasks"
    __table_args__ = (
        Index("ix_tasks_answered", "project_id", "answered"),
        Index("ix_tasks_goes_first", "project_id", "goes_first"),
        Index("ix_tasks_key", "project_id", "key"),
        Index("ix_tasks_remarks", "project_id", "remarks"),
        Index("ix_tasks_skips", "project_id", "skips"),
    )

    project_id: Mapped[int] = _project(primary=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    votes: Mapped[dict[str, Any]]
    """By target."""
    answered: Mapped[bool]
    skips: Mapped[int]
    cohort: Mapped[int]
    """Tasks first seen together share this number."""
    fresh: Mapped[bool]
    """It had no label when first seen."""
    key: Mapped[str | None]
    former_key: Mapped[str | None]
    """The key that it had before its inputs last changed, which tells its side of the audit."""
    problem: Mapped[str | None]
    tries: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[float] = mapped_column(default=0)
    output: Mapped[float | None]
    released: Mapped[int | None]
    """Null unless an admin has let it through the screen; then how many skips it had."""
    inputs: Mapped[list[Any]]
    """For each input, its text or the address of its file."""
    stamp: Mapped[float] = mapped_column(default=0)
    """When Label Studio says that it last changed."""
    copied: Mapped[bool] = mapped_column(default=False)
    """One of its annotations is a copy of our own row, which nobody has looked at."""
    goes_first: Mapped[bool] = mapped_column(default=False)
    """It is of the overlap cohort, and Label Studio serves no other task before that is done."""
    prelabel: Mapped[dict[str, Any] | None]
    """Another model's prediction, in a form that only the connector reads."""
    predicted: Mapped[dict[str, Any] | None]
    """By target, the fields of the connector's `Said`: that prediction's answer, its score, and so on."""
    submissions: Mapped[list[Any] | None]
    """Who submitted or skipped it, and how long they took."""
    overwritten: Mapped[dict[str, Any] | None]
    """By target, the votes that someone other than their annotator has since edited."""
    unfinished: Mapped[bool] = mapped_column(default=False)
    """It is answered, but Label Studio wants more annotations of it."""
    remarks: Mapped[dict[str, Any] | None]
    """By target, in words: what of its annotations is left out of its label. Under `unsent`, why none was read."""


SKIPPED = (Task.skips > 0) & (Task.skips > func.coalesce(Task.released, 0))  # the first half can use the index


def among(project_id: int, task_ids: Iterable[int]) -> ColumnElement[bool]:
    """For any number of tasks: SQLite limits how many values a plain IN may have."""
    listed = select(func.json_each(json.dumps(list(task_ids))).table_valued("value"))
    return (Task.project_id == project_id) & Task.id.in_(listed)


class Membership(Base):
    """Whether a content is set aside for the audit. Decided once, so copies always fall on one side."""

    __tablename__ = "memberships"

    project_id: Mapped[int] = _project(primary=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    audit: Mapped[bool]
    cohort: Mapped[int | None]
    """Null if it came labelled, and so could not be drawn."""


class Dealt:
    """What was known of a task when it was given its place."""

    selector: Mapped[str]
    answers: Mapped[dict[str, Any]]
    """By target: the answer, the confidence, and the id of the model version that gave them."""
    audit: Mapped[bool]
    flag: Mapped[str]

    def said(self, target: str) -> tuple[str | None, float | None]:
        answer, confidence, _ = self.answers.get(target, (None, None, None))
        return answer, confidence


class Place(Dealt, Base):
    """The stored queue: the ranking with audit tasks mixed in, and flagged tasks last."""

    __tablename__ = "places"
    __table_args__ = (
        Index("ix_places_order", "project_id", "place"),
        Index("ix_places_flag", "project_id", "flag", "place"),
    )

    project_id: Mapped[int] = _project(primary=True)
    task_id: Mapped[int] = mapped_column(primary_key=True)
    place: Mapped[int]
    score: Mapped[float]
    reason: Mapped[str]
    like_id: Mapped[int | None]
    blind: Mapped[bool] = mapped_column(server_default=false())
    """It is never pre-filled, since it is a check of a frozen model or may become one."""

    @property
    def is_bare(self) -> bool:
        return self.audit or self.blind


class LedgerEntry(Dealt, Base):
    """One time that a task entered a window."""

    __tablename__ = "ledger"
    __table_args__ = (Index("ix_ledger_task", "project_id", "task_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _project()
    task_id: Mapped[int]
    at: Mapped[float]
    prefilled: Mapped[bool]


class ModelVersion(Base):
    __tablename__ = "models"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _project()
    target: Mapped[str]
    at: Mapped[float]
    trained_from: Mapped[str]
    """A digest of the labels and settings."""
    settings: Mapped[dict[str, Any]]
    label_count: Mapped[int]
    complete: Mapped[bool]
    """No labelled task was still waiting to be read."""
    refused: Mapped[str | None]
    """Why it may not serve."""
    chosen: Mapped[bool] = mapped_column(default=False)
    """An admin has pinned it, so no earlier version may outvote what follows from it."""
    pruned: Mapped[bool] = mapped_column(default=False)
    labels: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    held_back: Mapped[dict[str, Any]] = mapped_column(deferred=True, default=dict)
    """Its answers for those tasks, out of fold."""


class SecondLook(Base):
    __tablename__ = "second_looks"

    project_id: Mapped[int] = _project(primary=True)
    target: Mapped[str] = mapped_column(primary_key=True)
    rank: Mapped[int] = mapped_column(primary_key=True)
    task_id: Mapped[int]
    score: Mapped[float]
    label: Mapped[str | None]
    suggested: Mapped[str | None]
    reason: Mapped[str]
    annotators: Mapped[list[Any] | None]
    """Who gave the label; of a tie, all who voted."""


class CheckedLabel(Base):
    """Someone has looked at a task's label, and stands by it. That holds until the label changes."""

    __tablename__ = "checked_labels"

    project_id: Mapped[int] = _project(primary=True)
    target: Mapped[str] = mapped_column(primary_key=True)
    task_id: Mapped[int] = mapped_column(primary_key=True)
    label: Mapped[str | None]


class Recheck(Base):
    """An audit label that someone was asked to look at again, as it was then."""

    __tablename__ = "rechecks"

    project_id: Mapped[int] = _project(primary=True)
    target: Mapped[str] = mapped_column(primary_key=True)
    task_id: Mapped[int] = mapped_column(primary_key=True)
    place: Mapped[float]
    """A random number, so that a part of the list is a fair sample of it."""
    drawn: Mapped[bool]
    """It is of the random share. Otherwise its annotator was flagged."""
    annotator: Mapped[int]
    label: Mapped[str]
    voted_at: Mapped[float]
    """By Label Studio's clock. Whatever was saved later answers the recheck."""
    outcome: Mapped[str | None]
    """`confirmed` or `changed`, once someone has saved an annotation of the task."""


class Finish(Base):
    """An admin's request that a model label the rest of the pool."""

    __tablename__ = "finishes"

    project_id: Mapped[int] = _project(primary=True)
    max_error: Mapped[float]
    targets: Mapped[list[Any]]
    """A task is right only if the model is right for all of these."""
    started: Mapped[float]
    cancelled: Mapped[bool] = mapped_column(default=False)
    training: Mapped[dict[str, Any] | None]
    """A `Training`: what decides when the next model is frozen."""
    progress: Mapped[dict[str, Any] | None]
    """A `FinishProgress`, as the last cycle left it."""


class Attempt(Base):
    """One frozen model, and the test of its answers. Void ones stay, since each has used up some of the risk."""

    __tablename__ = "attempts"

    project_id: Mapped[int] = _project(primary=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[float]
    state: Mapped[AttemptState] = mapped_column(default="checking")
    why: Mapped[str | None]
    """Why it is void."""
    versions: Mapped[dict[str, Any]]
    """By target, the id of the frozen version."""
    classes: Mapped[dict[str, Any]]
    """By target, the name that each class had, under the name that Label Studio stores for it."""
    training_labels: Mapped[int]
    risk: Mapped[float]
    """The chance, at most, that it is certified although it breaks the bound."""
    threshold: Mapped[float] = mapped_column(default=0)
    """Tasks with a lower confidence go to people. It only ever rises."""
    stake: Mapped[float] = mapped_column(default=0)
    """What the test stakes on the checks that come next."""
    checks: Mapped[int] = mapped_column(default=0)
    wrong: Mapped[int] = mapped_column(default=0)
    most_errors: Mapped[int | None]
    """Once it is certified: how many of its labels can be wrong, at most."""
    judged_from: Mapped[str | None]
    """A digest of what the last verdict rested on."""


class FrozenAnswer(Base):
    """What an attempt's model said of a task that was open when it was frozen."""

    __tablename__ = "frozen_answers"

    project_id: Mapped[int] = _project(primary=True)
    attempt: Mapped[int] = mapped_column(primary_key=True)
    task_id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str]
    answers: Mapped[dict[str, Any]]
    """By target: the answer and the confidence. A follow-up that the other answers hide has none."""
    confidence: Mapped[float]
    """For all targets together."""
    draws: Mapped[int | None]
    """How many draws of a check it took part in. Null while it can still be drawn."""
    stake: Mapped[float | None]
    """Null unless it was drawn as a check; then how much the test staked on it."""
    certified: Mapped[bool] = mapped_column(default=False)


class Search(Base):
    """A search of the pool, by words or by an example task."""

    __tablename__ = "searches"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _project()
    words: Mapped[str | None]
    like_id: Mapped[int | None]
    hits: Mapped[list[Any] | None]
    """Pairs of a task and why it was found, best first. Null until the worker has searched."""
    error: Mapped[str | None]


class Cycle(Base):
    __tablename__ = "cycles"

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _project()
    started: Mapped[float]
    finished: Mapped[float | None]
    seconds: Mapped[dict[str, Any]] = mapped_column(default=dict)
    error: Mapped[str | None]
    target: Mapped[str | None]
    """The first one, which the model and the report are of."""
    model_id: Mapped[int | None]
    report: Mapped[dict[str, Any] | None]
