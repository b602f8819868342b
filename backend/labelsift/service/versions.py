"""Model versions as admins see them: list, pin, roll back."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select

from labelsift.core.errors import InputError
from labelsift.cycle.run import require_active
from labelsift.project.installation import Installation
from labelsift.store.tables import ModelVersion, Project


class Version(BaseModel):
    id: int
    at: datetime
    label_count: int
    settings: dict[str, Any]
    refused: str | None
    """Why it does not serve."""
    pruned: bool
    serving: bool
    pinned: bool

    @property
    def state(self) -> str:
        words = {"pinned": self.pinned, "serving": self.serving, "refused": self.refused, "pruned": self.pruned}
        words["fine-tuned"] = self.settings.get("tuned") == self.id
        return ", ".join(word for word, holds in words.items() if holds)


def list_versions(installation: Installation, project_id: int, limit: int, offset: int = 0) -> list[Version]:
    """Newest first."""
    project = installation.store.project(project_id)
    query = select(ModelVersion).where(ModelVersion.project_id == project_id).order_by(ModelVersion.id.desc())
    with installation.store.session() as session:
        return [
            Version(**vars(one), serving=one.id == project.model_id, pinned=one.id == project.pinned_id)
            for one in session.scalars(query.limit(limit).offset(offset))
        ]


def pin(installation: Installation, project_id: int, version_id: int | None = None) -> int:
    """That version, or the serving one, serves from the next cycle until `unpin`. Later ones then build on it."""
    serving = installation.store.project(project_id).model_id or 0
    with installation.store.session() as session:
        version, current = session.get(ModelVersion, version_id or serving), session.get(ModelVersion, serving)
        if version is None or version.project_id != project_id or version.pruned:
            raise InputError(f"Project {project_id} has no such stored version. See: labelsift versions {project_id}")
        if current and current.settings["origin"] != version.settings["origin"]:
            raise InputError(f"Version {version.id} comes from another `model`. Set that option back instead.")
        project = session.get_one(Project, project_id)
        project.pinned_id, project.tuned_id = version.id, version.settings.get("tuned")
        version.refused, version.chosen = None, True
    installation.store.request_cycle(project_id)
    return version.id


def roll_back(installation: Installation, project_id: int) -> int:
    """Pin the version that served before this one."""
    project = installation.store.project(project_id)
    query = select(ModelVersion.id).where(
        ModelVersion.project_id == project_id,
        ModelVersion.id < (project.pinned_id or project.model_id or 0),
        ModelVersion.refused.is_(None),
        ~ModelVersion.pruned,
    )
    with installation.store.session() as session:
        if not (earlier := session.scalar(query.order_by(ModelVersion.id.desc()))):
            raise InputError(f"Project {project_id} has no earlier version. See: labelsift versions {project_id}")
    return pin(installation, project_id, earlier)


def unpin(installation: Installation, project_id: int) -> None:
    installation.store.project(project_id)
    installation.store.update(project_id, pinned_id=None)
    installation.store.request_cycle(project_id)


def request_fine_tune(installation: Installation, project_id: int) -> None:
    require_active(installation.store.project(project_id))
    installation.store.request_fine_tune(project_id)
