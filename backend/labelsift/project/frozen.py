"""How a frozen model stands to the project as it is now."""

from labelsift.core import digest
from labelsift.project.controls import layout_of
from labelsift.store import attempts
from labelsift.store.database import Store
from labelsift.store.tables import Attempt, Finish, Project
from labelsift_connectors.label_studio.controls.base import Control


def classes_of(control: Control) -> dict[str, str]:
    """Each class's name, under the name that Label Studio stores for it."""
    return dict(zip(control.stored_as, control.classes, strict=True))


def present_names(attempt: Attempt, control: Control) -> dict[str, str]:
    """What each class of the frozen model is called now. Those that were removed are left out."""
    now = classes_of(control)
    return {name: now[stored] for stored, name in attempt.classes[control.target].items() if stored in now}


def basis_of(store: Store, project: Project, finish: Finish, attempt: Attempt) -> str:
    """A digest of what a verdict rests on: the bound, the classes, whose votes count, and the checks."""
    controls = [one for one in layout_of(project).controls if one.target in attempt.versions]
    return digest(
        finish.max_error,
        sorted((one.target, sorted(one.stored_as)) for one in controls),
        [project.options.get(name) for name in ("exclude_annotators", "exclude_periods")],
        attempts.checks_digest(store, attempt),
    )
