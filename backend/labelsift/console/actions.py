"""Buttons. Each does its work and then sends the browser on to a page."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Request, Response

from labelsift.console.notices import Notice, when_it_applies
from labelsift.console.sessions import Fields, Form, came_from
from labelsift.console.views import render, see
from labelsift.core import Id, InputError, LabelsiftError
from labelsift.project import Installation
from labelsift.service import noise, projects, versions
from labelsift.service.dry_run import DryRun
from labelsift.store.tables import State
from labelsift_connectors.label_studio import health

_NOT_BACK = "Label Studio does not have the project's own settings back yet; we keep trying."
_STATES: dict[State, tuple[str, str]] = {
    "paused": ("Paused. Annotators get Label Studio's own order.", f"Paused here, but {_NOT_BACK}"),
    "disconnected": ("Disconnected. We no longer order its tasks.", f"Disconnected here, but {_NOT_BACK}"),
    "active": ("Resumed.", "Resumed here, but Label Studio does not have our order yet; we keep trying."),
}
"""What to say of each new state, if Label Studio has followed and if it has not."""


def ask(request: Request, form: Fields, action: str, title: str, warning: str) -> Response:
    """A page that sends the same form again, with `confirmed`."""
    again = {"here": came_from(form), "control": form.get("control")}
    return render(request, "confirm", action=action, title=title, warning=warning, **again)


def task_ids(ticked: list[str]) -> list[int]:
    return [int(task) for task in ticked if re.fullmatch("[0-9]{1,15}", task)]


def _change_state(
    installation: Installation, project_id: int, change: Callable[[Installation, int], object], state: State
) -> Notice:
    """`change` stores the state and then tells Label Studio. If that fails or hangs, a later poll does it."""
    done, pending = _STATES[state]
    background = ThreadPoolExecutor(1)
    try:
        background.submit(change, installation, project_id).result(health.SECONDS)
    except TimeoutError:
        cause = f"It has not finished answering in {health.SECONDS} seconds. Check that it is not overloaded."
        return Notice(f"{pending} {cause}", "warn")
    except LabelsiftError as error:
        if installation.store.project(project_id).state != state:
            raise
        return Notice(f"{pending} {error.__cause__ or error}", "warn")
    finally:
        background.shutdown(wait=False)
    if state != "active" and (why_not := installation.store.project(project_id).warnings):
        return Notice(f"{state.capitalize()}. {' '.join(why_not)}", "warn")
    return Notice(done)


def add_routes(router: APIRouter, installation: Installation) -> None:
    store = installation.store

    @router.post("/projects/{project_id}/connect")
    def connect(request: Request, project_id: Id, form: Form) -> Response:
        try:
            health.require_answer(installation.client)
            changes = {"control": form["control"]} if "control" in form else {}
            plan = projects.plan_connect(installation, project_id, changes)
        except LabelsiftError as error:
            return see(request, came_from(form), Notice(f"Not connected. {error}", "warn"))
        if (warning := DryRun.of(plan).warning) and not form.get("confirmed"):
            return ask(request, form, "Connect", plan.remote.title, warning)
        projects.connect(installation, plan)
        return see(
            request, f"/projects/{project_id}", Notice(f"Connected. {when_it_applies(store.project(project_id))}")
        )

    @router.post("/projects/{project_id}/disconnect")
    def disconnect(request: Request, project_id: Id, form: Form) -> Response:
        if not form.get("confirmed"):
            warning = "The project gets its own order back. Its labels, and its settings and history here, are kept."
            return ask(request, form, "Disconnect", store.project(project_id).title, warning)
        return see(request, "/", _change_state(installation, project_id, projects.disconnect, "disconnected"))

    @router.post("/projects/{project_id}/remove")
    def remove(request: Request, project_id: Id, form: Form) -> Response:
        project = store.project(project_id)
        if not form.get("confirmed"):
            warning = (
                "This deletes its settings, history, models and choice of audit tasks from labelsift, and cannot be "
                "undone. Label Studio keeps its tasks and labels, and gets its own order back."
            )
            return ask(request, form, "Remove", project.title, warning)
        try:
            if project.own_settings is not None:
                health.require_answer(installation.client)
            projects.forget(installation, project_id)
        except LabelsiftError as error:
            return see(request, "/", Notice(f"Not removed. {error.__cause__ or error}", "warn"))
        return see(request, "/", Notice(f"Removed “{project.title}” from labelsift."))

    @router.post("/projects/{project_id}/run")
    def run(request: Request, project_id: Id, form: Form) -> Response:
        projects.request_cycle(installation, project_id)
        try:
            health.require_answer(installation.client)
        except LabelsiftError as error:
            return see(request, came_from(form), Notice(f"The cycle has to wait for Label Studio. {error}", "warn"))
        return see(request, came_from(form), Notice("A cycle starts after any that is under way."))

    @router.post("/projects/{project_id}/pause")
    def pause(request: Request, project_id: Id, form: Form) -> Response:
        return see(request, came_from(form), _change_state(installation, project_id, projects.pause, "paused"))

    @router.post("/projects/{project_id}/resume")
    def resume(request: Request, project_id: Id, form: Form) -> Response:
        return see(request, came_from(form), _change_state(installation, project_id, projects.resume, "active"))

    @router.post("/projects/{project_id}/release")
    def release(request: Request, project_id: Id, form: Form) -> Response:
        page, project = came_from(form, f"/projects/{project_id}/noise"), store.project(project_id)
        if not (chosen := task_ids(form.getlist("only") or form.getlist("task"))):
            return see(request, page, Notice("Tick the tasks to release first.", "warn"))
        try:
            done = noise.release(installation, project_id, chosen)
        except InputError:
            return see(request, page, Notice("Nothing was released: what you chose has been deleted.", "warn"))
        words = f"{done.message} {when_it_applies(project)}"
        return see(request, page, Notice(words, "warn" if done.missing else "good", done.tasks))

    @router.post("/projects/{project_id}/undo-release")
    def undo_release(request: Request, project_id: Id, form: Form) -> Response:
        undone = noise.undo_release(installation, project_id, task_ids(form.getlist("released")))
        return see(request, came_from(form), Notice(f"{undone} {when_it_applies(store.project(project_id))}"))

    @router.post("/projects/{project_id}/pin/{version_id}")
    def pin(request: Request, project_id: Id, version_id: Id, form: Form) -> Response:
        versions.pin(installation, project_id, version_id)
        notice = Notice(f"Version {version_id} serves from the next cycle, until you unpin it.")
        return see(request, came_from(form), notice)

    @router.post("/projects/{project_id}/unpin")
    def unpin(request: Request, project_id: Id, form: Form, control: str = "") -> Response:
        versions.unpin(installation, project_id, control)
        return see(request, came_from(form), Notice("New labels train the model again."))
