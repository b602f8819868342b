"""A project's model versions."""

from fastapi import APIRouter

from labelsift.core import Id
from labelsift.project import Installation
from labelsift.server.api.arguments import ControlName, EveryControl, Limit, Offset
from labelsift.service import status, versions


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.get("/projects/{project_id}/versions")
    def list_versions(
        project_id: Id, limit: Limit = 100, offset: Offset = 0, control: ControlName = None
    ) -> list[versions.Version]:
        return versions.list_versions(installation, project_id, limit, offset, control)

    @router.put("/projects/{project_id}/pin/{version_id}")
    def pin(project_id: Id, version_id: Id, control: ControlName = None) -> dict[str, int]:
        return {"pinned": versions.pin(installation, project_id, version_id, control)}

    @router.post("/projects/{project_id}/rollback")
    def roll_back(project_id: Id, control: ControlName = None) -> dict[str, int]:
        """Pin the version that served before this one."""
        return {"pinned": versions.roll_back(installation, project_id, control)}

    @router.delete("/projects/{project_id}/pin", status_code=204)
    def unpin(project_id: Id, control: EveryControl = None) -> None:
        versions.unpin(installation, project_id, control)

    @router.post("/projects/{project_id}/fine-tunes", status_code=202)
    def request_fine_tune(project_id: Id, control: EveryControl = None) -> status.Status:
        versions.request_fine_tune(installation, project_id, control)
        return status.status(installation, project_id, control)
