"""Pages that only look."""

from functools import partial

from fastapi import APIRouter, Request, Response

from labelsift.checks import CHECKS
from labelsift.console.chart import learning_curve
from labelsift.console.views import Page, render, render_project
from labelsift.core import Id, PageNumber
from labelsift.project import Installation
from labelsift.service import catalogue, doctor, downloads, noise, status, task_previews, versions
from labelsift.service.second_look import second_look


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.get("/")
    def projects(request: Request, page: PageNumber = 1) -> Response:
        found = catalogue.list_projects(installation, page)
        return render(request, "projects", page=Page(found.entries, page, found.more), problem=found.problem)

    @router.get("/projects/{project_id}")
    def overview(request: Request, project_id: Id) -> Response:
        return render_project(request, "overview", project_id, curve=status.curve(installation, project_id))

    @router.get("/projects/{project_id}/activity")
    def activity(request: Request, project_id: Id) -> Response:
        return render_project(request, "_activity", project_id)

    @router.get("/projects/{project_id}/curve.svg")
    def curve(project_id: Id, narrow: bool = False) -> Response:
        points = status.curve(installation, project_id)
        return Response(learning_curve(points, narrow=narrow), media_type="image/svg+xml")

    @router.get("/projects/{project_id}/queue")
    def queue(request: Request, project_id: Id, page: PageNumber = 1) -> Response:
        lines = Page.of(partial(status.queue, installation, project_id), page)
        return render_project(request, "queue", project_id, tasks=[int(line.id) for line in lines.items], page=lines)

    @router.get("/projects/{project_id}/noise")
    def flagged(request: Request, project_id: Id, flag: str = "", page: PageNumber = 1) -> Response:
        found = Page.of(partial(noise.flagged, installation, project_id, flag), page)
        tasks = [task for one in found.items for task in (one.task_id, one.like_id) if task]
        counts, check = noise.flag_counts(installation, project_id), CHECKS.get(flag)
        return render_project(
            request, "noise", project_id, tasks=tasks, page=found, counts=counts, flag=flag, check=check
        )

    @router.get("/projects/{project_id}/second-look")
    def label_issues(request: Request, project_id: Id, page: PageNumber = 1) -> Response:
        found = Page.of(partial(second_look, installation, project_id), page)
        tasks = [one.task_id for one in found.items]
        return render_project(request, "second_look", project_id, tasks=tasks, page=found)

    @router.get("/projects/{project_id}/history")
    def history(request: Request, project_id: Id, page: PageNumber = 1, models: PageNumber = 1) -> Response:
        cycles = Page.of(partial(status.history, installation, project_id), page, 15)
        trained = Page.of(partial(versions.list_versions, installation, project_id), models, 10)
        return render_project(request, "history", project_id, cycles=cycles, versions=trained)

    @router.get("/projects/{project_id}/doctor")
    def check(request: Request, project_id: Id) -> Response:
        findings = list(doctor.examine(installation, project_id, run_model=False))
        return render(request, "doctor", project=project_id, findings=findings)

    @router.get("/projects/{project_id}/tasks/{task_id}/thumbnail")
    def thumbnail(project_id: Id, task_id: Id) -> Response:
        picture = task_previews.thumbnail(installation, project_id, task_id)
        return Response(picture, media_type="image/webp", headers={"Cache-Control": "private, max-age=600"})

    @router.get("/projects/{project_id}/{table}.csv")
    def download(project_id: Id, table: downloads.Table) -> Response:
        return Response(downloads.as_csv(installation, project_id, table), headers=downloads.headers(project_id, table))
