"""A project's targets as admins name them: by their control. Options are shared by all of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from labelsift import options
from labelsift.core import InputError, listed
from labelsift.kinds import KINDS, require_suited
from labelsift.selectors.class_names import require_classes
from labelsift.store.database import Store
from labelsift.store.tables import TargetState
from labelsift_connectors.label_studio.controls.base import ORDERED, Control


def control_name(target: TargetState) -> str:
    return target.name.removesuffix(f" {target.kind}")


def find_target(store: Store, project_id: int, control: str | None) -> TargetState:
    """That of the named control, or else the first."""
    targets = store.targets(project_id)
    found = next((one for one in targets if not control or control_name(one) == control), None)
    if found is None:
        names = listed(list(map(control_name, targets)))
        raise InputError(f"labelsift serves no control {control!r} in project {project_id}. Choose one of: {names}.")
    return found


def ranking_kinds(kinds: Sequence[str]) -> list[str]:
    """Of a project's kinds, those that rank its queue: the learned ones, if it has any."""
    return [kind for kind in kinds if kind != ORDERED] or [ORDERED]


def stored_kinds(store: Store, project_id: int) -> list[str]:
    return ranking_kinds([target.kind for target in store.targets(project_id)])


def chosen_selector(chosen: Mapping[str, Any], kind: str, *, prelabelled: bool) -> str:
    """Unless one is set, pre-labels of a learned control are searched for errors, as the user's model is."""
    return options.parse(chosen, kind).chosen(own_model=prelabelled and kind != ORDERED).name


def suited_kind(chosen: Mapping[str, Any], kinds: Sequence[str]) -> str:
    """The first kind that the chosen selector suits. The others rank by their own default."""
    selectors = {kind: options.parse(chosen, kind).chosen() for kind in kinds}
    return next((kind for kind, selector in selectors.items() if KINDS[kind].suits(selector.needs)), kinds[0])


def require_options(merged: Mapping[str, Any], changes: Mapping[str, Any], kinds: Sequence[str]) -> None:
    """`merged` are all the options, with these `changes` made. A `target` figure is for the first kind."""
    if ORDERED in kinds and (asked := [name for name in ("model", "reference", "test") if changes.get(name)]):
        raise InputError(f"No control of this project is learned, so `{asked[0]}` would do nothing. Leave it out.")
    kind = suited_kind(merged, kinds)
    require_suited(options.parse(merged, kind).chosen(), kind)
    options.require_fit(changes, kinds[0])


def require_sought(merged: Mapping[str, Any], changes: Mapping[str, Any], controls: Sequence[Control]) -> None:
    """Refuse to start seeking a class that no learned control has. One removed later blocks no other change."""
    if changes.keys() & {"selector", "classes", "seek.classes"}:
        classes = [name for control in controls if control.learned for name in control.classes]
        require_classes(options.parse(merged).sought, classes, complete=True)
