"""What we cannot serve or mend in a Label Studio project, and what the admin can do about it."""

import json
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, select, true

from labelsift import options
from labelsift.core.errors import listed
from labelsift.project.controls import config_notes
from labelsift.store.database import Store
from labelsift.store.tables import Project, Task
from labelsift_connectors.label_studio.controls.base import control_of
from labelsift_connectors.label_studio.pages import UNSENT
from labelsift_connectors.label_studio.projects import RemoteProject

MOST_REMARKS = 3


def warnings_for(store: Store, project: Project, remote: RemoteProject) -> list[str]:
    def tasks(*conditions: ColumnElement[bool]) -> str:
        return _counted(store.all(select(Task.id).where(Task.project_id == project.id, *conditions)))

    said = config_notes(project)
    if remote.cohort_first:
        said.append(
            "The project shows its overlap cohort first, so annotators get that in our order, and only then the other "
            "tasks. To have the best of all tasks first, turn the project's show_overlap_first off."
        )
    if remote.skips_go_first and (skipped := tasks(Task.skips > 0, ~Task.answered)):
        said.append(
            "With more than one annotation a task, Label Studio serves a skipped task to each colleague next, whatever "
            f"our order says. Label or delete the skipped tasks ({skipped})."
        )
    if copies := tasks(Task.answered == true(), Task.copied == true()):
        said.append(
            '"Create Annotations From Predictions" has copied our rows, or empty ones, into annotations. They are '
            f"no labels, and are not trained on. Delete them to reopen their tasks ({copies})."
        )
    if remote.trains_on_submit and project.backend_url:
        said.append(
            'With "Start model training on annotation submission", each Submit waits for our reply. Turn it off in the '
            "project's Settings > Model: we retrain without it."
        )
    if idle := sorted(
        set(options.parse(project.options).excluded_annotators) - set(map(int, project.user_names or ()))
    ):
        said.append(
            f"`exclude_annotators` names {listed(list(map(str, idle)))}, but no such id has annotated here. "
            f"To see the ids: labelsift annotators {project.id}"
        )
    return said + _remarks(store, project)


def _remarks(store: Store, project: Project) -> list[str]:
    """The commonest ways in which a label is not all that its annotations say."""
    tasks = defaultdict[str, list[int]](list)
    query = select(Task.id, Task.remarks).where(Task.project_id == project.id, Task.remarks.is_not(None))
    for task, remarks in store.rows(query):
        for target, remark in json.loads(remarks).items():
            tasks[_with_fix(target, remark)].append(task)
    commonest = sorted(tasks, key=lambda said: -len(tasks[said]))[:MOST_REMARKS]
    return [f"{said} ({_counted(tasks[said])})." for said in commonest]


def _with_fix(target: str, remark: str) -> str:
    if target == UNSENT:
        return f"{remark}. Such tasks stay as they were last read, if at all; mend or delete them through its API"
    return f"For {control_of(target)!r}, {remark}. Check these tasks in Label Studio"


def _counted(tasks: Sequence[int]) -> str:
    return f"{len(tasks):,}: {listed([str(task) for task in sorted(tasks)])}" if tasks else ""
