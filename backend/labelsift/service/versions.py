"""Model versions as admins see them: list, pin, roll back."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select

from labelsift.core import InputError
from labelsift.cycle.run import require_active
from labelsift.project import Installation, versions
from labelsift.store.tables import ModelVersion, TargetState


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
    targets = installation.store.targets(project_id)
    serving, pinned = {one.model_id for one in targets}, {one.pinned_id for one in targets}
    query = select(ModelVersion).where(ModelVersion.project_id == project_id).order_by(ModelVersion.id.desc())
    return [
        Version(**vars(one), serving=one.id in serving, pinned=one.id in pinned)
        for one in installation.store.all(query.limit(limit).offset(offset))
    ]


def pin(installation: Installation, project_id: int, version_id: int | None = None) -> int:
    """That version, or the serving one, serves from the next cycle until `unpin`. Later ones then build on it."""
    serving = installation.store.targets(project_id)[0].model_id
    with installation.store.session() as session:
        version = session.get(ModelVersion, version_id or serving or 0)
        if version is None or version.project_id != project_id or version.pruned:
            raise InputError(f"Project {project_id} has no such stored version. See: labelsift versions {project_id}")
        target = session.get(TargetState, (project_id, version.target))
        current = session.get(ModelVersion, target.model_id) if target and target.model_id else None
        same_origin = current is None or current.settings["origin"] == version.settings["origin"]
        if target is None or target.position is None or not same_origin:
            raise InputError(f"Version {version.id} comes from another `model` or `control`. Set that back instead.")
        target.pinned_id, target.tuned_id = version.id, version.settings.get("tuned")
        version.refused, version.chosen = None, True
        _clear_pin_note(target)
    installation.store.request_cycle(project_id)
    return version.id


def roll_back(installation: Installation, project_id: int) -> int:
    """Pin the version that served before this one."""
    target = installation.store.targets(project_id)[0]
    usable = select(ModelVersion.id).filter_by(project_id=project_id, target=target.name, refused=None, pruned=False)
    query = usable.where(ModelVersion.id < (target.pinned_id or target.model_id or 0)).order_by(ModelVersion.id.desc())
    if not (earlier := installation.store.first(query)):
        raise InputError(f"Project {project_id} has no earlier version. See: labelsift versions {project_id}")
    return pin(installation, project_id, earlier)


def unpin(installation: Installation, project_id: int) -> None:
    for target in installation.store.targets(project_id):
        with installation.store.changing(TargetState, project_id, target.name) as stored:
            stored.pinned_id = None
            _clear_pin_note(stored)
    installation.store.request_cycle(project_id)


def _clear_pin_note(target: TargetState) -> None:
    target.notes = [note for note in target.notes if not note.startswith(versions.PIN_DROPPED)]


def request_fine_tune(installation: Installation, project_id: int) -> None:
    require_active(installation.store.project(project_id))
    installation.store.request_fine_tune(project_id)
