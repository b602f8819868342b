"""Audit labels for a person to look at again. Nothing here knows the model's answers."""

from pydantic import BaseModel

from labelsift.evaluation.annotators import called
from labelsift.project import Installation
from labelsift.service.layout import learned_target
from labelsift.service.second_look import Person
from labelsift.store import reviews
from labelsift.store.tables import Recheck
from labelsift_connectors.label_studio.projects import task_link


class ToRecheck(BaseModel):
    task_id: int
    label: str
    reason: str
    link: str
    annotator: Person


class RecheckCounts(BaseModel):
    waiting: int
    confirmed: int
    changed: int

    @property
    def in_words(self) -> str:
        return f"Audit labels to recheck: {self.waiting:,}. Confirmed: {self.confirmed:,}. Changed: {self.changed:,}."


def rechecks(
    installation: Installation,
    project_id: int,
    limit: int | None = None,
    offset: int = 0,
    control: str | None = None,
    *,
    checked: bool = False,
) -> list[ToRecheck]:
    """In a random order: those that wait, or else those that were marked as `checked`."""
    target, names = learned_target(installation, project_id, control), installation.store.project(project_id).user_names
    query = reviews.open_rechecks(project_id, target.name, checked=checked)
    return [
        ToRecheck(
            task_id=one.task_id,
            label=one.label,
            reason="drawn at random" if one.drawn else "its annotator was flagged",
            link=task_link(installation.settings.link_url, project_id, one.task_id),
            annotator=Person(id=one.annotator, name=called(one.annotator, names)),
        )
        for one in installation.store.all(query.limit(limit).offset(offset))
    ]


def recheck_counts(installation: Installation, project_id: int, control: str | None = None) -> RecheckCounts:
    store, target = installation.store, learned_target(installation, project_id, control).name
    asked = reviews.rechecks(project_id, target)
    waiting = store.count(reviews.open_rechecks(project_id, target))
    changed = store.count(asked.where(Recheck.outcome == "changed"))
    return RecheckCounts(waiting=waiting, confirmed=store.count(asked) - waiting - changed, changed=changed)
