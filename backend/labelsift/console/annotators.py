"""The pages on annotators, the second look and the recheck, and their buttons."""

from functools import partial

from fastapi import APIRouter, Request, Response

from labelsift.console.notices import Notice
from labelsift.console.sessions import Form, came_from
from labelsift.console.views import Page, render_project, see
from labelsift.core import Id, InputError, PageNumber
from labelsift.project import Installation
from labelsift.service.annotators import FLAG_MEANS, annotators
from labelsift.service.rechecks import recheck_counts, rechecks
from labelsift.service.second_look import mark_checked, second_look, unmark
from labelsift.service.targets import find_target
from labelsift_connectors.label_studio.controls.base import ORDERED


def add_routes(router: APIRouter, installation: Installation) -> None:
    def is_learned(project_id: int, control: str) -> bool:
        return find_target(installation.store, project_id, control).kind != ORDERED

    @router.get("/projects/{project_id}/annotators")
    def people(request: Request, project_id: Id, control: str = "") -> Response:
        found = annotators(installation, project_id, control)
        counts = recheck_counts(installation, project_id, control) if is_learned(project_id, control) else None
        return render_project(request, "annotators", project_id, people=found, rechecks=counts, flag_means=FLAG_MEANS)

    @router.get("/projects/{project_id}/second-look")
    def label_issues(
        request: Request,
        project_id: Id,
        page: PageNumber = 1,
        control: str = "",
        annotator: Id | None = None,
        checked: bool = False,
    ) -> Response:
        if not is_learned(project_id, control):
            return render_project(request, "second_look", project_id)
        fetch = partial(second_look, installation, project_id, control=control, annotator=annotator, checked=checked)
        found = Page.of(fetch, page)
        return render_project(
            request,
            "second_look",
            project_id,
            tasks=[one.task_id for one in found.items],
            page=found,
            checked=checked,
            person=next((one for one in annotators(installation, project_id, control) if one.id == annotator), None),
            rechecks=recheck_counts(installation, project_id, control),
        )

    @router.get("/projects/{project_id}/recheck")
    def recheck(
        request: Request, project_id: Id, page: PageNumber = 1, control: str = "", checked: bool = False
    ) -> Response:
        if not is_learned(project_id, control):
            return render_project(request, "second_look", project_id)
        found = Page.of(partial(rechecks, installation, project_id, control=control, checked=checked), page)
        tasks, counts = [one.task_id for one in found.items], recheck_counts(installation, project_id, control)
        return render_project(request, "recheck", project_id, tasks=tasks, page=found, checked=checked, rechecks=counts)

    @router.post("/projects/{project_id}/mark-checked/{task_id}")
    def mark(request: Request, project_id: Id, task_id: Id, form: Form, control: str = "") -> Response:
        try:
            mark_checked(installation, project_id, [task_id], control)
        except InputError:
            return see(request, came_from(form), Notice(f"Task {task_id} has left this list meanwhile.", "warn"))
        return see(request, came_from(form), Notice(f"The label of task {task_id} is marked as checked."))

    @router.post("/projects/{project_id}/unmark/{task_id}")
    def undo_mark(request: Request, project_id: Id, task_id: Id, form: Form, control: str = "") -> Response:
        unmark(installation, project_id, [task_id], control)
        return see(request, came_from(form), Notice(f"The label of task {task_id} is listed again."))
