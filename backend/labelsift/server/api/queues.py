"""A project's queue, its flags, and previews of it."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from labelsift.core.ranking_csv import Line
from labelsift.project import Installation
from labelsift.server.api.arguments import Changes, Limit, Offset
from labelsift.service import noise, preview, status
from labelsift.service.ids import Id


class Release(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tasks: list[Id] = Field(max_length=10_000)


def routes(installation: Installation) -> APIRouter:
    router = APIRouter(prefix="/projects/{project_id}")

    @router.get("/queue")
    def queue(project_id: Id, limit: Limit = 100, offset: Offset = 0) -> list[Line]:
        return status.queue(installation, project_id, limit, offset)

    @router.get("/flags")
    def list_flags(
        project_id: Id, flag: str | None = None, limit: Limit = 100, offset: Offset = 0
    ) -> list[noise.Flagged]:
        """Open flagged tasks, all or those of one check."""
        return noise.flagged(installation, project_id, flag, limit, offset)

    @router.post("/releases")
    def release(project_id: Id, release: Release) -> dict[str, int]:
        """Let tasks through the screen. They take their places at the next cycle, which this asks for."""
        return {"released": noise.release(installation, project_id, release.tasks)}

    @router.put("/preview", status_code=202)
    def request_preview(project_id: Id, changes: Changes) -> preview.Preview:
        """Rank under other options without saving them. Ask again with GET until `waiting` is false."""
        preview.request_preview(installation, project_id, changes.options)
        return preview.preview(installation, project_id)

    @router.get("/preview")
    def get_preview(project_id: Id) -> preview.Preview:
        return preview.preview(installation, project_id)

    return router
