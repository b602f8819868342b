"""Projects and their cycles."""

from fastapi import APIRouter, HTTPException, Response

from labelsift.core import Id, PageNumber
from labelsift.networks.hub import runs_code
from labelsift.project import Installation
from labelsift.server.api.arguments import Changes, ControlName, Limit, Offset
from labelsift.service import catalogue, downloads, projects, status
from labelsift.service.dry_run import DryRun


class Connection(Changes):
    displace: bool = False
    """Go ahead even if annotators lose another model's pre-labels, or another labelsift loses the queue."""


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.get("/catalogue")
    def list_all_projects(page: PageNumber = 1) -> catalogue.Catalogue:
        """Label Studio's projects, connected or not."""
        return catalogue.list_projects(installation, page)

    @router.get("/projects")
    def list_projects() -> list[status.Status]:
        return [status.status(installation, project_id) for project_id in status.project_ids(installation)]

    @router.get("/projects/{project_id}")
    def get_project(project_id: Id, control: ControlName = None) -> status.Status:
        return status.status(installation, project_id, control)

    @router.post("/projects/{project_id}/dry-run")
    def dry_run(project_id: Id, changes: Changes | None = None) -> DryRun:
        """What connecting with these options would read, learn and change. It changes nothing, and needs no tasks."""
        plan = projects.plan_connect(installation, project_id, changes.options if changes else {}, dry_run=True)
        return DryRun.of(plan)

    @router.put("/projects/{project_id}")
    def connect(project_id: Id, connection: Connection) -> status.Status:
        """Connect a project, or change its options."""
        if runs_code(str(connection.options.get("model"))):
            raise HTTPException(403, "A model that runs code can be set only from the command line.")
        plan = projects.plan_connect(installation, project_id, connection.options)
        if plan.held_elsewhere and not connection.displace:
            raise HTTPException(409, f"{projects.TAKING_OVER} Send displace: true.")
        if plan.displaces and not connection.displace:
            raise HTTPException(
                409, f"Annotators would lose the pre-labels of {plan.displaces!r}. Send displace: true."
            )
        projects.connect(installation, plan)
        return status.status(installation, project_id)

    @router.delete("/projects/{project_id}")
    def disconnect(project_id: Id) -> status.Status:
        projects.disconnect(installation, project_id)
        return status.status(installation, project_id)

    @router.delete("/projects/{project_id}/stored-state", status_code=204)
    def forget(project_id: Id) -> None:
        """Disconnect the project, and delete its settings, history and models here. This cannot be undone."""
        projects.forget(installation, project_id)

    @router.post("/projects/{project_id}/pause")
    def pause(project_id: Id) -> status.Status:
        projects.pause(installation, project_id)
        return status.status(installation, project_id)

    @router.post("/projects/{project_id}/resume")
    def resume(project_id: Id) -> status.Status:
        projects.resume(installation, project_id)
        return status.status(installation, project_id)

    @router.post("/projects/{project_id}/cycles", status_code=202)
    def request_cycle(project_id: Id) -> status.Status:
        projects.request_cycle(installation, project_id)
        return status.status(installation, project_id)

    @router.get("/projects/{project_id}/cycles")
    def list_cycles(
        project_id: Id, limit: Limit = 100, offset: Offset = 0, control: ControlName = None
    ) -> list[status.CycleRecord]:
        return status.history(installation, project_id, limit, offset, control)

    @router.get(
        "/projects/{project_id}/{table}.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}}
    )
    def download(project_id: Id, table: downloads.Table, control: ControlName = None) -> Response:
        text = downloads.as_csv(installation, project_id, table, control)
        return Response(text, headers=downloads.headers(project_id, table))
