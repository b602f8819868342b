"""Ask the worker how other settings would rank a project, without saving them."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from labelsift import options
from labelsift.core import InputError
from labelsift.core.ranking_csv import Line
from labelsift.project import Installation
from labelsift.project.controls import controls_of
from labelsift.service.targets import require_sought
from labelsift.store.tables import Project

# A preview trains and encodes nothing, so it keeps these as they are.
_FIXED = {"model", "encoder", "encoder_choice", "image_size", "layers", "class_map", "reference", "test", "control"}
_FIXED |= {"fields", "ignore_fields", "output_field", "exclude_annotators", "exclude_periods"}


class Preview(BaseModel):
    waiting: bool = False
    selector: str = ""
    lines: list[Line] = []
    notes: list[str] = []
    error: str | None = None


def request_preview(installation: Installation, project_id: int, changes: Mapping[str, Any]) -> None:
    project = installation.store.project(project_id)
    if project.ranked_from is None:
        raise InputError("There is nothing to preview before the first cycle has ended.")
    merged = options.merge(project.options, changes)
    options.require_fit(changes, installation.store.targets(project_id)[0].kind)
    require_sought(merged, changes, controls_of(project))
    if fixed := sorted(key for key in _FIXED if merged.get(key) != project.options.get(key)):
        raise InputError(f"A preview cannot change {fixed[0]}. Save that first.")
    with installation.store.changing(Project, project_id) as stored:
        stored.preview_options, stored.preview = merged, None


def preview(installation: Installation, project_id: int) -> Preview:
    project = installation.store.project(project_id)
    return Preview(waiting=project.preview_options is not None, **project.preview or {})
