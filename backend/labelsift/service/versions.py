"""Model versions as admins see them: list, pin, roll back."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select

from labelsift.core import InputError
from labelsift.cycle.run import require_active
from labelsift.evaluation.report import Figure, Report
from labelsift.project import Installation, versions
from labelsift.service.layout import learned_target
from labelsift.store.tables import ModelVersion, Project, TargetState


class Version(BaseModel):
    id: int
    control: str
    at: datetime
    label_count: int
    settings: dict[str, Any]
    refused: str | None
    """Why it does not serve."""
    pruned: bool
    serving: bool
    pinned: bool
    quality: Figure | None = None
    """On the audit labels that there were when it was last judged. For the newest versions, those are today's."""

    @property
    def state(self) -> str:
        words = {"pinned": self.pinned, "serving": self.serving, "refused": self.refused, "pruned": self.pruned}
        words["fine-tuned"] = self.settings.get("tuned") == self.id
        return ", ".join(word for word, holds in words.items() if holds)


def list_versions(
    installation: Installation, project_id: int, limit: int, offset: int = 0, control: str | None = None
) -> list[Version]:
    """Newest first: those of the control. If none is named, the first one's, and any of controls no longer served."""
    target = learned_target(installation, project_id, control)
    others = [one.name for one in installation.store.targets(project_id) if one.name != target.name]
    query = select(ModelVersion).where(ModelVersion.project_id == project_id, ModelVersion.target.not_in(others))
    if control:
        query = query.where(ModelVersion.target == target.name)
    qualities = Report(**target.report or {}).version_quality
    return [
        Version(
            **vars(one),
            control=one.target.rpartition(" ")[0],
            serving=one.id == target.model_id,
            pinned=one.id == target.pinned_id,
            quality=qualities.get(one.id),
        )
        for one in installation.store.all(query.order_by(ModelVersion.id.desc()).limit(limit).offset(offset))
    ]


def pin(installation: Installation, project_id: int, version_id: int | None = None, control: str | None = None) -> int:
    """That version, or the control's serving one, serves from the next cycle until `unpin`. Later ones build on it."""
    asked = learned_target(installation, project_id, control)
    with installation.store.session() as session:
        version = session.get(ModelVersion, version_id or asked.model_id or 0)
        if version is None or version.project_id != project_id or version.pruned:
            raise InputError(f"Project {project_id} has no such stored version. See: labelsift versions {project_id}")
        if control and version.target != asked.name:
            see = f"labelsift versions {project_id} --control {control}"
            raise InputError(f"Version {version.id} is not a model of {control!r}. See: {see}")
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


def roll_back(installation: Installation, project_id: int, control: str | None = None) -> int:
    """Pin the version that served before this one."""
    target = learned_target(installation, project_id, control)
    usable = select(ModelVersion.id).filter_by(project_id=project_id, target=target.name, refused=None, pruned=False)
    query = usable.where(ModelVersion.id < (target.pinned_id or target.model_id or 0)).order_by(ModelVersion.id.desc())
    if not (earlier := installation.store.first(query)):
        raise InputError(f"Project {project_id} has no earlier version. See: labelsift versions {project_id}")
    return pin(installation, project_id, earlier)


def unpin(installation: Installation, project_id: int, control: str | None = None) -> None:
    """The named control, or else all."""
    asked = learned_target(installation, project_id, control)
    for target in [asked] if control else installation.store.targets(project_id):
        with installation.store.changing(TargetState, project_id, target.name) as stored:
            stored.pinned_id = None
            _clear_pin_note(stored)
    installation.store.request_cycle(project_id)


def _clear_pin_note(target: TargetState) -> None:
    target.notes = [note for note in target.notes if not note.startswith(versions.PIN_DROPPED)]


def request_fine_tune(installation: Installation, project_id: int, control: str | None = None) -> None:
    """For the named control, or else all. Requests for different ones that wait together become one for all."""
    learned_target(installation, project_id, control)
    require_active(installation.store.project(project_id))
    with installation.store.changing(Project, project_id) as project:
        alone = project.tune_due_at is None or project.tune_control == control
        project.tune_control = control if alone else None
    installation.store.request_fine_tune(project_id)
