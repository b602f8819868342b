"""The page on finishing the pool, and its buttons."""

from fastapi import APIRouter, Request, Response

from labelsift.console.actions import ask
from labelsift.console.notices import Notice, when_it_applies
from labelsift.console.sessions import Form
from labelsift.console.views import render_project, see
from labelsift.core import Id, InputError
from labelsift.project import Installation
from labelsift.service import finish
from labelsift.service.certificate import ASSUMES, certificate
from labelsift.service.targets import control_name


def _share(typed: str) -> float:
    """The page asks for a percentage."""
    try:
        share = round(float(typed.strip().removesuffix("%").replace(",", ".")) / 100, 8)
    except ValueError:
        share = 0
    if not finish.TIGHTEST <= share <= finish.LOOSEST:
        raise InputError(f"Give a percentage from {100 * finish.TIGHTEST:g} to {100 * finish.LOOSEST:g}, such as 5.")
    return share


def add_routes(router: APIRouter, installation: Installation) -> None:
    store = installation.store

    @router.get("/projects/{project_id}/finish")
    def page(request: Request, project_id: Id, percent: str | None = None, only: str | None = None) -> Response:
        now, estimate, refusal, controls = finish.progress(installation, project_id), None, None, []
        typed = f"{100 * (now.max_error if now else finish.DEFAULT_BOUND):g}" if percent is None else percent
        try:
            controls = list(map(control_name, finish.suited_targets(store, project_id)))
            if only is None and now and len(now.controls) < len(controls):
                only = now.controls[0]
            if percent is not None or not now:
                estimate = finish.estimate(installation, project_id, _share(typed), only)
        except InputError as error:
            refusal = str(error)
        return render_project(
            request,
            "finish",
            project_id,
            estimate=estimate if estimate and estimate.phase == "estimate" else None,
            refusal=refusal,
            typed=typed,
            only=only,
            controls=controls,
            certificate=certificate(installation, project_id),
            assumes=ASSUMES,
        )

    @router.post("/projects/{project_id}/finish")
    def start(request: Request, project_id: Id, form: Form) -> Response:
        page = f"/projects/{project_id}/finish"
        try:
            finish.start(installation, project_id, _share(form.get("percent", "")), form.get("only"))
        except InputError as error:
            return see(request, page, Notice(f"Not started. {error}", "warn"))
        return see(request, page, Notice("Finishing has started. Annotators go on as they always do."))

    @router.post("/projects/{project_id}/cancel-finish")
    def cancel(request: Request, project_id: Id, form: Form) -> Response:
        page, project = f"/projects/{project_id}/finish", store.project(project_id)
        if not finish.progress(installation, project_id):
            return see(request, page, Notice("Finishing was cancelled already.", "warn"))
        if not form.get("confirmed"):
            warning = "The model's labels are withdrawn, and starting again takes new checks. People's labels stay."
            return ask(request, form, "Stop finishing", project.title, warning)
        finish.cancel(installation, project_id)
        return see(request, page, Notice(f"Finishing is cancelled. {when_it_applies(project)}"))
