"""A project's queue: the selectors that can rank it, its flags, and previews of it."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from labelsift import selectors
from labelsift.core import Id
from labelsift.core.ranking_csv import Line
from labelsift.project import Installation
from labelsift.server.api.arguments import Changes, ControlName, Limit, Offset
from labelsift.service import noise, preview, status


class SelectorInfo(BaseModel):
    name: str
    when: str
    needs: list[str]
    options: dict[str, Any]


class Release(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tasks: list[Id] = Field(max_length=10_000)


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.get("/selectors")
    def list_selectors() -> list[SelectorInfo]:
        """Each selector, with the JSON Schema of its options."""
        return [
            SelectorInfo(name=one.name, when=one.when, needs=list(one.needs), options=one.options.model_json_schema())
            for one in selectors.registry().values()
        ]

    @router.get("/projects/{project_id}/queue")
    def queue(project_id: Id, limit: Limit = 100, offset: Offset = 0, control: ControlName = None) -> list[Line]:
        return status.queue(installation, project_id, limit, offset, control)

    @router.get("/projects/{project_id}/flags")
    def list_flags(
        project_id: Id, flag: str | None = None, limit: Limit = 100, offset: Offset = 0
    ) -> list[noise.Flagged]:
        """Open flagged tasks, all or those of one check."""
        return noise.flagged(installation, project_id, flag, limit, offset)

    @router.post("/projects/{project_id}/releases")
    def release(project_id: Id, release: Release) -> noise.Released:
        """Let tasks through the screen. They take their places at the next cycle, which this asks for.

        Those that the project does not have are left out, and listed as `missing`.
        """
        return noise.release(installation, project_id, release.tasks)

    @router.delete("/projects/{project_id}/releases/{task_id}", status_code=204)
    def undo_release(project_id: Id, task_id: Id) -> None:
        """Let checks and skips count for the task again."""
        noise.undo_release(installation, project_id, [task_id])

    @router.put("/projects/{project_id}/preview", status_code=202)
    def request_preview(project_id: Id, changes: Changes) -> preview.Preview:
        """Rank under other options without saving them. Ask again with GET until `waiting` is false."""
        preview.request_preview(installation, project_id, changes.options)
        return preview.preview(installation, project_id)

    @router.get("/projects/{project_id}/preview")
    def get_preview(project_id: Id) -> preview.Preview:
        return preview.preview(installation, project_id)
