"""Which controls of a project we serve."""

from collections.abc import Sequence

from sqlalchemy import update
from sqlalchemy.orm import Session

from labelsift import options
from labelsift.core import InputError
from labelsift.media import MEDIA
from labelsift.project.installation import Installation
from labelsift.store.tables import Project, TargetState
from labelsift_connectors.label_studio.config import Shows, served_controls
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.tasks import first_data


def servable(label_config: str, name: str | None = None) -> tuple[Control, ...]:
    return served_controls(label_config, tuple(Shows(one.tag, one.name, one.by_url) for one in MEDIA.values()), name)


def find_control(label_config: str, name: str | None = None) -> Control:
    """The only control that we can serve, or the one called `name`."""
    first, *others = served = servable(label_config, name)
    if others:
        names = ", ".join(control.name for control in served)
        raise InputError(f"The label config has several controls that we serve ({names}). Add --set control=NAME.")
    return first


def controls_of(project: Project) -> list[Control]:
    control = find_control(project.label_config, options.parse(project.options).control)
    return [control.with_fields(project.fields["inputs"], project.fields["output"]) if project.fields else control]


def find_fields(installation: Installation, project: Project) -> None:
    """Set `project.fields` from its first tasks, once for each label config and choice of fields."""
    chosen = options.parse(project.options)
    control = find_control(project.label_config, chosen.control)
    asked = [project.label_config, control.target, chosen.fields, chosen.output_field]
    if not project.fields or project.fields["found_for"] != asked:
        sample = first_data(installation.client, project.id)
        inputs, output = control.find_fields(sample, chosen.field_names, chosen.output_field)
        project.fields = {"inputs": inputs, "output": output, "found_for": asked if sample else None}


def serve_targets(session: Session, project_id: int, controls: Sequence[Control]) -> None:
    """Make these the project's targets. Any others keep their state, in case they are served again."""
    others = TargetState.project_id == project_id, TargetState.name.not_in([one.target for one in controls])
    session.execute(update(TargetState).where(*others).values(position=None))
    for position, control in enumerate(controls):
        session.merge(TargetState(project_id=project_id, name=control.target, kind=control.kind, position=position))
