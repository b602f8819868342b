"""Buttons. Each does its work and then sends the browser on to a page."""

import re

from fastapi import APIRouter, Request, Response

from labelsift.console.sessions import Form
from labelsift.console.views import render, see
from labelsift.core import Id
from labelsift.project import Installation
from labelsift.service import noise, projects, versions


def _ask(request: Request, action: str, title: str, warning: str, control: str = "") -> Response:
    """A page that sends the same form again, with `confirmed`."""
    return render(request, "confirm", action=action, title=title, warning=warning, control=control)


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.post("/projects/{project_id}/connect")
    def connect(request: Request, project_id: Id, form: Form) -> Response:
        control = form.get("control", "")
        plan = projects.plan_connect(installation, project_id, {"control": control} if control else {})
        if plan.displaces and not form.get("confirmed"):
            warning = f"While labelsift holds the queue, annotators do not get the pre-labels of “{plan.displaces}”."
            return _ask(request, "Connect", plan.remote.title, warning, control)
        projects.connect(installation, plan)
        return see(request, f"/projects/{project_id}", "Connected. The first queue is on its way.")

    @router.post("/projects/{project_id}/disconnect")
    def disconnect(request: Request, project_id: Id, form: Form) -> Response:
        if not form.get("confirmed"):
            warning = "The project gets its own order back. Its labels, and its history here, are kept."
            return _ask(request, "Disconnect", installation.store.project(project_id).title, warning)
        projects.disconnect(installation, project_id)
        return see(request, "/", "Disconnected. The project has its own settings again.")

    @router.post("/projects/{project_id}/run")
    def run(request: Request, project_id: Id) -> Response:
        projects.request_cycle(installation, project_id)
        return see(request, f"/projects/{project_id}")

    @router.post("/projects/{project_id}/pause")
    def pause(request: Request, project_id: Id) -> Response:
        projects.pause(installation, project_id)
        return see(request, f"/projects/{project_id}", "Paused. Annotators get Label Studio's own order.")

    @router.post("/projects/{project_id}/resume")
    def resume(request: Request, project_id: Id) -> Response:
        projects.resume(installation, project_id)
        return see(request, f"/projects/{project_id}", "Annotators get our order again.")

    @router.post("/projects/{project_id}/release")
    def release(request: Request, project_id: Id, form: Form) -> Response:
        ticked, notice = form.getlist("only") or form.getlist("task"), "Tick the tasks to release first."
        if chosen := [int(task) for task in ticked if re.fullmatch("[0-9]{1,15}", task)]:
            released = noise.release(installation, project_id, chosen)
            notice = f"Released {released:,}. The queue follows at the next cycle."
        return see(request, f"/projects/{project_id}/noise", notice)

    @router.post("/projects/{project_id}/pin/{version_id}")
    def pin(request: Request, project_id: Id, version_id: Id) -> Response:
        versions.pin(installation, project_id, version_id)
        notice = f"Version {version_id} serves from the next cycle, until you unpin it."
        return see(request, f"/projects/{project_id}/history", notice)

    @router.post("/projects/{project_id}/unpin")
    def unpin(request: Request, project_id: Id) -> Response:
        versions.unpin(installation, project_id)
        return see(request, f"/projects/{project_id}/history", "New labels train the model again.")
