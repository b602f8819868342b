"""The Queue page with its search, and the buttons that put some tasks or a class first."""

from functools import partial
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from labelsift.console.actions import task_ids
from labelsift.console.notices import Notice, when_it_applies
from labelsift.console.sessions import Form, came_from, take_draft
from labelsift.console.views import Page, render_project, see
from labelsift.core import Id, InputError, PageNumber
from labelsift.project import Installation
from labelsift.service import front, seeking, status
from labelsift.service.search import LETTERS, Query, audit_tasks, found, request_search


def add_routes(router: APIRouter, installation: Installation) -> None:
    def done(request: Request, project_id: int, page: str, words: str) -> Response:
        return see(request, page, Notice(f"{words} {when_it_applies(installation.store.project(project_id))}"))

    @router.get("/projects/{project_id}/queue")
    def queue(
        request: Request, project_id: Id, page: PageNumber = 1, control: str = "", search: Id | None = None
    ) -> Response:
        result, draft = found(installation, project_id, search, control) if search else None, take_draft(request)
        if result is None:
            lines = Page.of(partial(status.queue, installation, project_id, control=control), page)
        else:
            lines = Page.of(lambda limit, offset: result.hits[offset : offset + limit], page)
        shown = [int(line.id) for line in lines.items]
        return render_project(
            request,
            "queue",
            project_id,
            tasks=[*shown, result.like] if result and result.like else shown,
            page=lines,
            search=result,
            audit=audit_tasks(installation, project_id, shown),
            sent=front.at_the_front(installation, project_id),
            letters=LETTERS,
            words=draft.get("words", "") if draft else (result and result.words) or "",
            ticked=draft.getlist("task") if draft else [],
        )

    @router.post("/projects/{project_id}/search")
    def search(request: Request, project_id: Id, form: Form) -> Response:
        like, page = next(filter(None, task_ids([form.get("like", "").strip()])), None), f"/projects/{project_id}/queue"
        try:
            if "like" in form and like is None:
                raise InputError("Give the example's id, which is the number after “Task”.")
            number = request_search(installation, project_id, Query(words=form.get("words"), like=like))
        except InputError as error:
            return see(request, came_from(form, page), Notice(str(error), "warn"))
        control = {"control": form["control"]} if form.get("control") else {}
        return see(request, f"{page}?{urlencode({'search': number, **control})}")

    @router.post("/projects/{project_id}/send")
    def send(request: Request, project_id: Id, form: Form) -> Response:
        page = came_from(form, f"/projects/{project_id}/queue")
        if not (chosen := task_ids(form.getlist("task"))):
            return see(request, page, Notice("Tick the tasks to send first.", "warn"))
        try:
            return done(request, project_id, page, front.send(installation, project_id, chosen).message)
        except InputError as error:
            return see(request, page, Notice(str(error), "warn"))

    @router.post("/projects/{project_id}/take-back")
    def take_back(request: Request, project_id: Id, form: Form) -> Response:
        return done(request, project_id, came_from(form), front.take_back(installation, project_id))

    @router.post("/projects/{project_id}/seek")
    def seek(request: Request, project_id: Id, form: Form) -> Response:
        name = form.get("classes", "")
        try:
            seeking.start_seeking(installation, project_id, name)
        except InputError as error:
            return see(request, came_from(form), Notice(str(error), "warn"))
        return done(request, project_id, came_from(form), f"Tasks that may be {name} go first.")

    @router.post("/projects/{project_id}/stop-seeking")
    def stop_seeking(request: Request, project_id: Id, form: Form) -> Response:
        seeking.stop_seeking(installation, project_id)
        selector = status.status(installation, project_id).selector
        return done(request, project_id, came_from(form), f"The selector is {selector} again.")
