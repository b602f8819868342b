"""The admin API, under `/api/v1`."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from labelsift import selectors
from labelsift.installation import Installation
from labelsift.models.own import runs_code
from labelsift.service import catalogue, downloads, noise, preview, projects, status, versions
from labelsift.service.ids import Id
from labelsift.service.second_look import Doubted, second_look
from labelsift.table import Line

Limit = Annotated[int, Query(ge=1, le=10_000)]
Offset = Annotated[int, Query(ge=0, lt=2**53)]
_REFUSALS = {
    400: "It cannot work; `detail` names the cause and the fix.",
    401: "The admin secret is missing or wrong.",
    403: "Only the command line may do this.",
    404: "The project is not connected.",
    409: "It needs `displace`.",
    502: "Label Studio failed.",
}


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    options: dict[str, str | bool | int | float | None] = {}
    """As for `--set`; null goes back to the default."""


class Connection(Changes):
    displace: bool = False
    """Go ahead even if annotators lose another model's pre-labels."""


class Release(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tasks: list[Id] = Field(max_length=10_000)


class SelectorInfo(BaseModel):
    name: str
    when: str
    needs: list[str]
    options: dict[str, Any]


def api_routes(here: Installation) -> APIRouter:
    router = APIRouter(
        prefix="/api/v1", responses={status: {"description": words} for status, words in _REFUSALS.items()}
    )

    @router.get("/selectors")
    def list_selectors() -> list[SelectorInfo]:
        """Each selector, with the JSON Schema of its options."""
        return [
            SelectorInfo(name=one.name, when=one.when, needs=list(one.needs), options=one.options.model_json_schema())
            for one in selectors.registry().values()
        ]

    @router.get("/projects")
    def list_projects() -> list[status.Status]:
        return [status.status(here, project_id) for project_id in status.project_ids(here)]

    @router.get("/projects/{project_id}")
    def get_project(project_id: Id) -> status.Status:
        return status.status(here, project_id)

    @router.put("/projects/{project_id}")
    def connect(project_id: Id, connection: Connection) -> status.Status:
        """Connect a project, or change its options."""
        if runs_code(str(connection.options.get("model"))):
            raise HTTPException(403, "A model that runs code can be set only from the command line.")
        plan = projects.plan_connect(here, project_id, connection.options)
        if plan.displaces and not connection.displace:
            raise HTTPException(
                409, f"Annotators would lose the pre-labels of {plan.displaces!r}. Send displace: true."
            )
        projects.connect(here, plan)
        return status.status(here, project_id)

    @router.delete("/projects/{project_id}")
    def disconnect(project_id: Id) -> status.Status:
        projects.disconnect(here, project_id)
        return status.status(here, project_id)

    @router.post("/projects/{project_id}/pause")
    def pause(project_id: Id) -> status.Status:
        projects.pause(here, project_id)
        return status.status(here, project_id)

    @router.post("/projects/{project_id}/resume")
    def resume(project_id: Id) -> status.Status:
        projects.resume(here, project_id)
        return status.status(here, project_id)

    @router.post("/projects/{project_id}/cycles", status_code=202)
    def request_cycle(project_id: Id) -> status.Status:
        projects.request_cycle(here, project_id)
        return status.status(here, project_id)

    @router.get("/projects/{project_id}/cycles")
    def list_cycles(project_id: Id, limit: Limit = 100, offset: Offset = 0) -> list[status.CycleRecord]:
        return status.history(here, project_id, limit, offset)

    @router.get("/projects/{project_id}/queue")
    def queue(project_id: Id, limit: Limit = 100, offset: Offset = 0) -> list[Line]:
        return status.queue(here, project_id, limit, offset)

    @router.get("/projects/{project_id}/flags")
    def list_flags(
        project_id: Id, flag: str | None = None, limit: Limit = 100, offset: Offset = 0
    ) -> list[noise.Flagged]:
        """Open flagged tasks, all or those of one check."""
        return noise.flagged(here, project_id, flag, limit, offset)

    @router.post("/projects/{project_id}/releases")
    def release(project_id: Id, release: Release) -> dict[str, int]:
        """Let tasks through the screen. They take their places at the next cycle, which this asks for."""
        return {"released": noise.release(here, project_id, release.tasks)}

    @router.get("/projects/{project_id}/second-look")
    def list_doubts(project_id: Id, limit: Limit = 100, offset: Offset = 0) -> list[Doubted]:
        return second_look(here, project_id, limit, offset)

    @router.get("/projects/{project_id}/versions")
    def list_versions(project_id: Id, limit: Limit = 100, offset: Offset = 0) -> list[versions.Version]:
        return versions.list_versions(here, project_id, limit, offset)

    @router.put("/projects/{project_id}/pin/{version_id}")
    def pin(project_id: Id, version_id: Id) -> dict[str, int]:
        return {"pinned": versions.pin(here, project_id, version_id)}

    @router.post("/projects/{project_id}/rollback")
    def roll_back(project_id: Id) -> dict[str, int]:
        """Pin the version that served before this one."""
        return {"pinned": versions.roll_back(here, project_id)}

    @router.delete("/projects/{project_id}/pin", status_code=204)
    def unpin(project_id: Id) -> None:
        versions.unpin(here, project_id)

    @router.post("/projects/{project_id}/fine-tunes", status_code=202)
    def request_fine_tune(project_id: Id) -> status.Status:
        versions.request_fine_tune(here, project_id)
        return status.status(here, project_id)

    @router.get(
        "/projects/{project_id}/{table}.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}}
    )
    def download(project_id: Id, table: downloads.Table) -> Response:
        return Response(downloads.as_csv(here, project_id, table), headers=downloads.headers(project_id, table))

    @router.put("/projects/{project_id}/preview", status_code=202)
    def request_preview(project_id: Id, changes: Changes) -> preview.Preview:
        """Rank under other options without saving them. Ask again with GET until `waiting` is false."""
        preview.request_preview(here, project_id, changes.options)
        return preview.preview(here, project_id)

    @router.get("/projects/{project_id}/preview")
    def get_preview(project_id: Id) -> preview.Preview:
        return preview.preview(here, project_id)

    @router.get("/catalogue")
    def list_all_projects(page: Annotated[int, Query(ge=1, le=10**9)] = 1) -> catalogue.Catalogue:
        """Label Studio's projects, connected or not."""
        return catalogue.list_projects(here, page)

    return router
