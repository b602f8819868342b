"""A project's layout: which of its inputs we read, and which of its controls we serve."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from labelsift import options
from labelsift.media import MEDIA
from labelsift.project.installation import Installation
from labelsift.store.tables import Membership, Project, TargetState, Task
from labelsift_connectors.label_studio import records
from labelsift_connectors.label_studio.config import Asked, Layout, read_layout
from labelsift_connectors.label_studio.controls.base import ORDERED, Control
from labelsift_connectors.label_studio.records import Fields
from labelsift_connectors.label_studio.shown import Shows
from labelsift_connectors.label_studio.tasks import first_data


def layout_for(label_config: str, name: str | None = None, ignored: tuple[str, ...] = ()) -> Layout:
    """From a config alone, with only the control `name` if that is given. Raises `InputError` if it is refused."""
    return _layout(label_config, Asked(name, ignored))


def find_control(label_config: str, name: str | None = None, ignored: tuple[str, ...] = ()) -> Control:
    """The first control of `layout_for`."""
    return layout_for(label_config, name, ignored).controls[0]


def layout_of(project: Project) -> Layout:
    """With the project's options, and what `find_fields` last found in its tasks."""
    known = project.fields or {}
    cells, texts = tuple(known.get("inputs", ())), tuple(known.get("texts", ()))
    fields = Fields(cells, known.get("output"), texts, known.get("named", False))
    layout = _layout(project.label_config, _asked(project, known.get("control"), fields))
    return replace(layout, notes=tuple(dict.fromkeys((*layout.notes, *known.get("remarks", ())))))


def controls_of(project: Project) -> list[Control]:
    return list(layout_of(project).controls)


def config_notes(project: Project) -> list[str]:
    """What we leave out of its label config, in words, as `find_fields` last found. It never raises."""
    return list((project.fields or {}).get("notes", ()))


def find_fields(installation: Installation, project: Project) -> None:
    """Set `project.fields`: its first control, and what its first tasks show. They are read once for each config.

    Raises `InputError` if the config cannot be served.
    """
    chosen, known = options.parse(project.options), project.fields or {}
    served = installation.store.first(select(TargetState).filter_by(project_id=project.id, position=0))
    given = Fields(chosen.field_names, chosen.output_field, named=bool(chosen.field_names))
    asked = _asked(project, served.name.removesuffix(f" {served.kind}") if served else None, Fields())
    layout = _layout(project.label_config, replace(asked, fields=given) if given.named else asked)
    control = layout.controls[0]
    choices = [chosen.fields, chosen.output_field, chosen.ignore_fields, chosen.control]
    if known.get("found_for") != (found_for := [project.label_config, control.target, *choices]):
        sample = first_data(installation.client, project.id)
        found, remarks = records.find_fields(layout.inputs, control.labelled, sample, given, control.kind == "numbers")
        fields = {**found._asdict(), "inputs": list(found.inputs), "texts": list(found.texts), "remarks": remarks}
        project.fields = {**fields, "control": control.name, "found_for": found_for if sample else None}
        project.fields = {**project.fields, "notes": list(layout_of(project).notes)}


def as_planned(installation: Installation, project_id: int, label_config: str, chosen: dict[str, Any]) -> Project:
    """The project as it would be with this config and these options, for `layout_of`."""
    stored = installation.store.find(project_id)
    project = Project(id=project_id, label_config=label_config, options=chosen, fields=stored and stored.fields)
    find_fields(installation, project)
    return project


def _asked(project: Project, first: str | None, fields: Fields) -> Asked:
    chosen = options.parse(project.options)
    ignored = tuple((chosen.ignore_fields or "").replace(",", " ").replace("$", " ").split())
    return Asked(chosen.control, ignored, first, fields)


def _layout(label_config: str, asked: Asked) -> Layout:
    return read_layout(label_config, tuple(Shows(one.tag, one.name, one.by_url) for one in MEDIA.values()), asked)


def serve_targets(session: Session, project_id: int, controls: Sequence[Control]) -> None:
    """Make these the project's targets. Any others keep their state, in case they are served again."""
    kinds = set(session.scalars(select(TargetState.kind).filter_by(project_id=project_id)))
    if kinds == {ORDERED} and controls[0].learned:
        _keep_labels_for_training(session, project_id)
    others = TargetState.project_id == project_id, TargetState.name.not_in([one.target for one in controls])
    session.execute(update(TargetState).where(*others).values(position=None))
    for position, control in enumerate(controls):
        session.merge(TargetState(project_id=project_id, name=control.target, kind=control.kind, position=position))


def _keep_labels_for_training(session: Session, project_id: int) -> None:
    """A project that was only ordered dealt no audit tasks. So all its labels can teach, and none can measure."""
    answered = select(Task.key).filter_by(project_id=project_id, answered=True)
    theirs = Membership.project_id == project_id, Membership.key.in_(answered)
    session.execute(update(Membership).where(*theirs).values(audit=False, cohort=None))
