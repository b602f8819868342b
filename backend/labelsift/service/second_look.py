"""Labels worth a second look, with links into Label Studio, and marking them as checked."""

from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import ColumnElement, delete, func, select

from labelsift.core import InputError, listed
from labelsift.evaluation.annotators import called
from labelsift.project import Installation
from labelsift.service.layout import learned_target
from labelsift.store import reviews
from labelsift.store.tables import CheckedLabel, Recheck, SecondLook, TargetState
from labelsift_connectors.label_studio.projects import task_link


class Person(BaseModel):
    id: int
    name: str


class Doubted(BaseModel):
    rank: int
    task_id: int
    score: float
    label: str | None
    """Null for a tie."""
    suggested: str | None
    reason: str
    link: str
    annotators: list[Person]
    """Who gave the label; where they disagree, all who voted."""


def second_look(
    installation: Installation,
    project_id: int,
    limit: int | None = None,
    offset: int = 0,
    control: str | None = None,
    *,
    annotator: int | None = None,
    checked: bool = False,
) -> list[Doubted]:
    """Those that wait, or else those that were marked as `checked`."""
    target, names = learned_target(installation, project_id, control), installation.store.project(project_id).user_names
    query = reviews.doubted(project_id, target.name, checked=checked)
    if annotator is not None:
        query = query.where(_is_by(annotator))
    return [
        Doubted(
            **vars(one) | {"annotators": [Person(id=user, name=called(user, names)) for user in one.annotators or ()]},
            link=task_link(installation.settings.link_url, project_id, one.task_id),
        )
        for one in installation.store.all(query.limit(limit).offset(offset))
    ]


def _is_by(annotator: int) -> ColumnElement[bool]:
    voters = func.json_each(SecondLook.annotators).table_valued("value")
    return select(voters).where(voters.c.value == annotator).exists()


def mark_checked(installation: Installation, project_id: int, tasks: Sequence[int], control: str | None = None) -> int:
    """Take labels off the second look or the recheck, for as long as they stay as they are. Returns how many."""
    store, target = installation.store, learned_target(installation, project_id, control).name
    labels: dict[int, str | None] = {}
    for table in (Recheck, SecondLook):
        labels |= store.rows(select(table.task_id, table.label).filter_by(project_id=project_id, target=target))
    if strays := [str(task) for task in dict.fromkeys(tasks) if task not in labels]:
        raise InputError(
            f"Nothing was marked, since neither the second look nor the recheck lists task {listed(strays)}. "
            "Give the ids of tasks that they list now."
        )
    with store.session() as session:
        for task in set(tasks):
            session.merge(CheckedLabel(project_id=project_id, target=target, task_id=task, label=labels[task]))
    _recount(installation, project_id, target)
    return len(set(tasks))


def unmark(installation: Installation, project_id: int, tasks: Sequence[int], control: str | None = None) -> int:
    """Undo `mark_checked`. Returns how many of the tasks had been marked."""
    target = learned_target(installation, project_id, control).name
    ours = delete(CheckedLabel).filter_by(project_id=project_id, target=target)
    count = installation.store.write(ours.where(CheckedLabel.task_id.in_(tasks)))
    _recount(installation, project_id, target)
    return count


def _recount(installation: Installation, project_id: int, target: str) -> None:
    """The count in the status follows at once, and the slip rates at the next cycle."""
    count = installation.store.count(reviews.doubted(project_id, target))
    with installation.store.changing(TargetState, project_id, target) as state:
        state.report = state.report and state.report | {"second_look": count}
    installation.store.request_cycle(project_id)
