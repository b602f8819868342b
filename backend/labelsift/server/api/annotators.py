"""A project's annotators, and the labels that someone should look at again."""

from fastapi import APIRouter

from labelsift.core import Id
from labelsift.project import Installation
from labelsift.server.api.arguments import ControlName, Limit, Offset
from labelsift.service.annotators import AnnotatorRow, annotators
from labelsift.service.rechecks import ToRecheck, rechecks
from labelsift.service.second_look import Doubted, mark_checked, second_look, unmark


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.get("/projects/{project_id}/annotators")
    def list_annotators(project_id: Id, control: ControlName = None) -> list[AnnotatorRow]:
        """As of the last cycle."""
        return annotators(installation, project_id, control)

    @router.get("/projects/{project_id}/second-look")
    def list_label_issues(
        project_id: Id,
        limit: Limit = 100,
        offset: Offset = 0,
        control: ControlName = None,
        annotator: Id | None = None,
        checked: bool = False,
    ) -> list[Doubted]:
        """The status says in `unchecked` whether there are too few labels to check them all."""
        return second_look(installation, project_id, limit, offset, control, annotator=annotator, checked=checked)

    @router.get("/projects/{project_id}/recheck")
    def list_rechecks(
        project_id: Id, limit: Limit = 100, offset: Offset = 0, control: ControlName = None, checked: bool = False
    ) -> list[ToRecheck]:
        """Audit labels to look at again, chosen without regard to the model's answers."""
        return rechecks(installation, project_id, limit, offset, control, checked=checked)

    @router.put("/projects/{project_id}/checked/{task_id}", status_code=204)
    def mark_as_checked(project_id: Id, task_id: Id, control: ControlName = None) -> None:
        """Take a label off the second look or the recheck, for as long as it stays as it is."""
        mark_checked(installation, project_id, [task_id], control)

    @router.delete("/projects/{project_id}/checked/{task_id}", status_code=204)
    def undo_mark(project_id: Id, task_id: Id, control: ControlName = None) -> None:
        unmark(installation, project_id, [task_id], control)
