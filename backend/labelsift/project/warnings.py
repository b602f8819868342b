"""What we cannot serve or mend in a Label Studio project, and what the admin can do about it."""

from sqlalchemy import ColumnElement, select, true

from labelsift.core.errors import listed
from labelsift.project.controls import config_notes
from labelsift.store.database import Store
from labelsift.store.tables import Project, Task
from labelsift_connectors.label_studio.projects import RemoteProject


def warnings_for(store: Store, project: Project, remote: RemoteProject) -> list[str]:
    def tasks(*conditions: ColumnElement[bool]) -> str:
        found = store.all(select(Task.id).where(Task.project_id == project.id, *conditions))
        return f"{len(found):,}: {listed([str(task) for task in sorted(found)])}" if found else ""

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
    return said
