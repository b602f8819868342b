"""What we read of a project and what each of its controls gets, for `connect`, status and the console."""

from typing import Literal

from pydantic import BaseModel

from labelsift.core import InputError
from labelsift.project import Installation
from labelsift.project.controls import layout_of
from labelsift.service.targets import control_name, find_target
from labelsift.store.tables import Project, TargetState
from labelsift_connectors.label_studio.config import Layout
from labelsift_connectors.label_studio.controls.base import ORDERED, Control
from labelsift_connectors.label_studio.inputs import Input, is_within

Service = Literal["learned", "ordered"]
NO_MODEL = "No model learns from the labels of this project."
HOW_ORDERED = "Its queue has varied tasks first, or those with doubtful predictions, and junk and copies last."


class Reading(BaseModel):
    inputs: list[str] = []
    """The fields of the tasks' data that are read."""
    media: dict[str, str] = {}
    """What each of those is read as."""
    unread: list[str] = []
    """What annotators see and we cannot read, in words."""

    @property
    def inputs_in_words(self) -> str:
        return ", ".join(f"{field} ({medium})" for field, medium in self.media.items())


class Served(BaseModel):
    """A control, and what it gets."""

    name: str
    kind: str
    service: Service
    why: str | None = None
    """Why no model learns it, if it is only ordered."""
    inputs: list[str] = []
    """The fields that its model reads."""

    @property
    def in_words(self) -> str:
        if self.service == "learned":
            return f"learned, as `{self.kind}`"
        return f"ordered only, with no model, since {self.why}" if self.why else "ordered only, with no model"


def data_fields(one: Input) -> list[str]:
    """The fields of a task's data that an input is made of. A table goes by its own name, not by its cells'."""
    return list(dict.fromkeys(one.field if is_within(name, [one.field]) else name for name in one.fields))


def reading_of(layout: Layout) -> Reading:
    media = {field: one.medium for one in layout.inputs for field in data_fields(one)}
    return Reading(inputs=list(media), media=media, unread=list(layout.unread))


def served_as(control: Control) -> Served:
    if not control.learned:
        return Served(name=control.name, kind=control.kind, service="ordered", why=f"it {control.why}")
    fields = dict.fromkeys(field for one in control.inputs for field in data_fields(one))
    return Served(name=control.name, kind=control.kind, service="learned", inputs=list(fields))


def stored_layout(project: Project) -> Layout | None:
    """None until its label config has been read, and while that cannot be served, which its status then says."""
    try:
        return layout_of(project) if project.label_config else None
    except InputError:
        return None


def stored_as_served(target: TargetState, layout: Layout | None) -> Served:
    control = next((one for one in (layout.controls if layout else ()) if one.target == target.name), None)
    service: Service = "ordered" if target.kind == ORDERED else "learned"
    return served_as(control) if control else Served(name=control_name(target), kind=target.kind, service=service)


def learned_target(installation: Installation, project_id: int, control: str | None) -> TargetState:
    """As `find_target`, for what needs a model. It says why an ordered control has none."""
    store = installation.store
    if (target := find_target(store, project_id, control)).kind != ORDERED:
        return target
    served = stored_as_served(target, stored_layout(store.project(project_id)))
    learned = [control_name(one) for one in store.targets(project_id) if one.kind != ORDERED]
    others = f"These are learned: {', '.join(learned)}." if learned else NO_MODEL
    raise InputError(f"The control {served.name!r} of project {project_id} is {served.in_words}. {others}")
