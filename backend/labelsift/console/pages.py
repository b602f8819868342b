"""Pages that only look."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from labelsift.checks import CHECKS
from labelsift.console.chart import learning_curve
from labelsift.console.sessions import take_draft
from labelsift.console.views import Page, render, render_project
from labelsift.core import Id, LabelsiftError, PageNumber
from labelsift.project import Installation
from labelsift.service import catalogue, doctor, downloads, noise, status, task_previews, versions
from labelsift.service.dry_run import DryRun
from labelsift.service.projects import plan_connect
from labelsift.service.targets import find_target
from labelsift_connectors.label_studio.controls.base import ORDERED
from labelsift_connectors.label_studio.health import require_answer


def add_routes(router: APIRouter, installation: Installation) -> None:
    def others(page: int) -> dict[str, object]:
        found = catalogue.list_projects(installation, page)
        unknown = [entry for entry in found.entries if entry.status is None]
        return {"catalogue": Page(unknown, page, found.more), "problem": found.problem}

    def is_learned(project_id: int, control: str) -> bool:
        return find_target(installation.store, project_id, control).kind != ORDERED

    @router.get("/")
    def projects(request: Request, page: PageNumber = 1, listed: bool = False) -> Response:
        """It does not wait for Label Studio: our script fetches its list, or a browser without script asks `listed`."""
        known = catalogue.known_projects(installation)
        return render(request, "projects", known=known, number=page, **others(page) if listed else {})

    @router.get("/catalogue")
    def other_projects(request: Request, page: PageNumber = 1) -> Response:
        return render(request, "_catalogue", here="/", **others(page))

    @router.get("/projects/{project_id}")
    def overview(request: Request, project_id: Id, control: str = "") -> Response:
        return render_project(request, "overview", project_id, curve=status.curve(installation, project_id, control))

    @router.get("/projects/{project_id}/dry-run")
    def dry_run(request: Request, project_id: Id) -> Response:
        require_answer(installation.client)
        return render(request, "dry_run", plan=DryRun.of(plan_connect(installation, project_id, {}, dry_run=True)))

    @router.get("/projects/{project_id}/curve.svg")
    def curve(project_id: Id, narrow: bool = False, control: str = "") -> Response:
        points = status.curve(installation, project_id, control)
        return Response(learning_curve(points, narrow=narrow), media_type="image/svg+xml")

    @router.get("/projects/{project_id}/noise")
    def flagged(request: Request, project_id: Id, flag: str = "", page: PageNumber = 1) -> Response:
        found = Page.of(partial(noise.flagged, installation, project_id, flag), page)
        tasks = [task for one in found.items for task in (one.task_id, one.like_id) if task]
        counts, draft = noise.flag_counts(installation, project_id), take_draft(request)
        if flag:
            counts.setdefault(flag, 0)  # the chosen filter stays in sight when its last task has gone
        ticked = draft.getlist("task") if draft else []
        return render_project(
            request,
            "noise",
            project_id,
            tasks=tasks,
            page=found,
            counts=counts,
            flag=flag,
            check=CHECKS.get(flag),
            ticked=ticked,
        )

    @router.get("/projects/{project_id}/history")
    def history(
        request: Request, project_id: Id, page: PageNumber = 1, models: PageNumber = 1, control: str = ""
    ) -> Response:
        cycles = Page.of(partial(status.folded_history, installation, project_id, control=control), page, 15)
        fetch = partial(versions.list_versions, installation, project_id, control=control)
        trained = Page.of(fetch, models, 10) if is_learned(project_id, control) else Page([], 1, False)
        return render_project(request, "history", project_id, cycles=cycles, versions=trained)

    @router.get("/projects/{project_id}/doctor")
    def check(request: Request, project_id: Id) -> Response:
        try:
            require_answer(installation.client)
        except LabelsiftError as error:
            findings = [doctor.Finding("problem", "Label Studio", str(error))]
        else:
            findings = list(doctor.examine(installation, project_id, run_model=False))
        return render(request, "doctor", project=project_id, findings=findings)

    @router.get("/projects/{project_id}/tasks/{task_id}/thumbnail")
    def thumbnail(project_id: Id, task_id: Id, n: Annotated[int, Query(alias="input", ge=0)] = 0) -> Response:
        picture = task_previews.thumbnail(installation, project_id, task_id, n)
        return Response(picture, media_type="image/webp", headers={"Cache-Control": "private, max-age=600"})

    @router.get("/projects/{project_id}/{table}.csv")
    def download(project_id: Id, table: downloads.Table, control: str = "") -> Response:
        text = downloads.as_csv(installation, project_id, table, control)
        return Response(downloads.marked_as_utf8(text), headers=downloads.headers(project_id, table))
