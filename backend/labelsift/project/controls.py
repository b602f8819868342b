"""Which controls of a project we serve."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from labelsift import options
from labelsift.core import InputError
from labelsift.media import MEDIA
from labelsift.project.installation import Installation
from labelsift.store.tables import Project, TargetState
from labelsift_connectors.label_studio.config import Shows, control_names, served_controls
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.tasks import first_data


def servable(label_config: str, name: str | None = None, ignored: tuple[str, ...] = ()) -> tuple[Control, ...]:
    media = tuple(Shows(one.tag, one.name, one.by_url) for one in MEDIA.values())
    return served_controls(label_config, media, name, ignored)


def find_control(label_config: str, name: str | None = None, ignored: tuple[str, ...] = ()) -> Control:
    """The only control that we can serve, or the one called `name`. It may leave the `ignored` fields unread."""
    first, *others = served = servable(label_config, name, ignored)
    if others:
        names = ", ".join(control.name for control in served)
        raise InputError(f"The label config has several controls that we serve ({names}). Add --set control=NAME.")
    return first


def controls_of(project: Project) -> list[Control]:
    control = _control(project, (project.fields or {}).get("control"))
    return [control.with_fields(project.fields["inputs"], project.fields["output"]) if project.fields else control]


def config_notes(project: Project) -> list[str]:
    """What we leave out of its label config, in words, as `find_fields` last found."""
    return list((project.fields or {}).get("notes", ()))


def find_fields(installation: Installation, project: Project) -> None:
    """Set `project.fields`: its control, and what its first tasks show. They are read once for each config and choice.

    Raises `InputError` if the config cannot be served.
    """
    chosen, known = options.parse(project.options), project.fields or {}
    served = installation.store.first(select(TargetState).filter_by(project_id=project.id, position=0))
    control = _control(project, served.name.removesuffix(f" {served.kind}") if served else None)
    asked = [project.label_config, control.target, chosen.fields, chosen.output_field, chosen.ignore_fields]
    if known.get("found_for") != asked:
        sample = first_data(installation.client, project.id)
        found = control.find_fields(sample, chosen.field_names, chosen.output_field)
        about = {"control": control.name, "notes": [*control.notes, *found.notes]}
        project.fields = {**found._asdict(), **about, "found_for": asked if sample else None}


def as_planned(installation: Installation, project_id: int, label_config: str, chosen: dict[str, Any]) -> Project:
    """The project as it would be with this config and these options, for `controls_of` and `config_notes`."""
    stored = installation.store.find(project_id)
    project = Project(id=project_id, label_config=label_config, options=chosen, fields=stored and stored.fields)
    find_fields(installation, project)
    return project


def _control(project: Project, served: str | None) -> Control:
    """The one that the options name, or else the one that is being `served`, while the config has it."""
    chosen, kept = options.parse(project.options), served in control_names(project.label_config)
    ignored = tuple((chosen.ignore_fields or "").replace(",", " ").replace("$", " ").split())
    return find_control(project.label_config, chosen.control or (served if kept else None), ignored)


def serve_targets(session: Session, project_id: int, controls: Sequence[Control]) -> None:
    """Make these the project's targets. Any others keep their state, in case they are served again."""
    others = TargetState.project_id == project_id, TargetState.name.not_in([one.target for one in controls])
    session.execute(update(TargetState).where(*others).values(position=None))
    for position, control in enumerate(controls):
        session.merge(TargetState(project_id=project_id, name=control.target, kind=control.kind, position=position))
