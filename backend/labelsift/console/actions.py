"""Buttons. Each does its work and then sends the browser on to a page."""

from fastapi import APIRouter, Request, Response

from labelsift.console.sessions import Form
from labelsift.console.views import Views, see
from labelsift.project.installation import Installation
from labelsift.service import noise, projects, versions
from labelsift.service.ids import Id


def routes(installation: Installation, views: Views) -> APIRouter:
    router = APIRouter(prefix="/projects/{project_id}")

    @router.post("/connect")
    def connect(request: Request, project_id: Id, form: Form) -> Response:
        plan = projects.plan_connect(
            installation, project_id, {"control": form["control"]} if form.get("control") else {}
        )
        if plan.displaces and not form.get("confirmed"):
            warning = f"While labelsift holds the queue, annotators do not get the pre-labels of “{plan.displaces}”."
            return views.page(
                request,
                "confirm",
                action="Connect",
                title=plan.remote.title,
                warning=warning,
                control=form.get("control", ""),
            )
        projects.connect(installation, plan)
        return see(request, f"/projects/{project_id}", "Connected. The first queue is on its way.")

    @router.post("/disconnect")
    def disconnect(request: Request, project_id: Id, form: Form) -> Response:
        if not form.get("confirmed"):
            warning = "The project gets its own order back. Its labels, and its history here, are kept."
            return views.page(
                request,
                "confirm",
                action="Disconnect",
                title=installation.store.project(project_id).title,
                warning=warning,
                control="",
            )
        projects.disconnect(installation, project_id)
        return see(request, "/", "Disconnected. The project has its own settings again.")

    @router.post("/run")
    def run(request: Request, project_id: Id) -> Response:
        projects.request_cycle(installation, project_id)
        return see(request, f"/projects/{project_id}")

    @router.post("/pause")
    def pause(request: Request, project_id: Id) -> Response:
        projects.pause(installation, project_id)
        return see(request, f"/projects/{project_id}", "Paused. Annotators get Label Studio's own order.")

    @router.post("/resume")
    def resume(request: Request, project_id: Id) -> Response:
        projects.resume(installation, project_id)
        return see(request, f"/projects/{project_id}", "Annotators get our order again.")

    @router.post("/release")
    def release(request: Request, project_id: Id, form: Form) -> Response:
        chosen = [
            int(task)
            for task in form.getlist("only") or form.getlist("task")
            if task.isascii() and task.isdigit() and len(task) < 16
        ]
        notice = (
            f"Released {noise.release(installation, project_id, chosen):,}. The queue follows at the next cycle."
            if chosen
            else "Tick the tasks to release first."
        )
        return see(request, f"/projects/{project_id}/noise", notice)

    @router.post("/pin/{version_id}")
    def pin(request: Request, project_id: Id, version_id: Id) -> Response:
        versions.pin(installation, project_id, version_id)
        return see(
            request,
            f"/projects/{project_id}/history",
            f"Version {version_id} serves from the next cycle, until you unpin it.",
        )

    @router.post("/unpin")
    def unpin(request: Request, project_id: Id) -> Response:
        versions.unpin(installation, project_id)
        return see(request, f"/projects/{project_id}/history", "New labels train the model again.")

    return router
