"""Finishing a project's pool."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from labelsift.core import Id
from labelsift.evaluation.finish_progress import FinishProgress
from labelsift.project import Installation
from labelsift.server.api.arguments import EveryControl
from labelsift.service import finish


class Bound(BaseModel):
    model_config = ConfigDict(extra="forbid")

    max_error: float = finish.DEFAULT_BOUND
    """The share of the model's labels that may be wrong."""


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.get("/projects/{project_id}/finish")
    def finish_progress(project_id: Id) -> FinishProgress | None:
        """Null unless finishing is under way."""
        return finish.progress(installation, project_id)

    @router.post("/projects/{project_id}/finish")
    def start_finishing(
        project_id: Id, bound: Bound | None = None, dry_run: bool = False, control: EveryControl = None
    ) -> FinishProgress:
        """With `dry_run`, it only estimates the work that is left."""
        act = finish.estimate if dry_run else finish.start
        return act(installation, project_id, (bound or Bound()).max_error, control)

    @router.delete("/projects/{project_id}/finish", status_code=204)
    def cancel_finishing(project_id: Id) -> None:
        """The model's labels are withdrawn."""
        finish.cancel(installation, project_id)
