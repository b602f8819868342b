"""Find the control that we serve in a label config, and read and write its results."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from labelsift_connectors.errors import InputError

SERVED = (
    "labelsift serves single-choice classification: a <Choices> tag with two or more fixed <Choice> "
    "options, on one <Image> or <Text> tag."
)
_MODALITIES: dict[str, Literal["image", "text"]] = {"image": "image", "text": "text"}


@dataclass(frozen=True)
class Control:
    kind: str
    name: str
    target: str
    modality: Literal["image", "text"]
    field: str
    by_url: bool
    classes: tuple[str, ...]
    """As annotators see them."""
    stored_as: tuple[str, ...]
    """As results hold them: a choice's alias replaces its value."""

    def value(self, data: Any) -> str | None:
        """The task's text, or the address of its media."""
        if not isinstance(data, dict):
            return None
        found: Any = data
        for step in [self.field] if self.field in data else self.field.split("."):
            found = found.get(step) if isinstance(found, dict) else None
        if found is None:
            found = data.get("$undefined$")  # a file that was uploaded before the config was saved
        if found is None or isinstance(found, str):
            return found and found.encode("utf-8", "replace").decode()
        return json.dumps(found)

    def read(self, result: Any) -> str | None:
        """The one class that an annotation's result holds for this control."""
        for item in result if isinstance(result, list) else []:
            if isinstance(item, dict) and item.get("from_name") == self.name and isinstance(item.get("value"), dict):
                chosen = item["value"].get("choices")
                if isinstance(chosen, list) and len(chosen) == 1:
                    name = str(chosen[0])
                    if name in self.stored_as:
                        return self.classes[self.stored_as.index(name)]
                    return name if name in self.classes else None
        return None

    def write(self, answer: str | None) -> list[dict[str, Any]]:
        """A prediction's result. An empty one orders the queue without pre-filling."""
        if answer is None or answer not in self.classes:
            return []
        value = {"choices": [self.stored_as[self.classes.index(answer)]]}
        return [{"from_name": self.name, "to_name": self.target, "type": "choices", "value": value}]


def warm_up() -> None:
    """Import the parser now, so that `/setup` need not."""
    import label_studio_sdk.label_interface  # noqa: F401


def find_control(label_config: str, name: str | None = None) -> Control:
    """The only control that we can serve, or the one called `name`."""
    first, *others = served = served_controls(label_config, name)
    if others:
        names = ", ".join(control.name for control in served)
        raise InputError(f"The label config has several controls that we serve ({names}). Add --set control=NAME.")
    return first


@lru_cache(maxsize=64)
def served_controls(label_config: str, name: str | None = None) -> tuple[Control, ...]:
    """At least one; otherwise `InputError` says why not."""
    from label_studio_sdk.label_interface import LabelInterface  # a second to import

    try:
        interface = LabelInterface(label_config)
        objects = {tag.name: tag for tag in interface.objects}
        found = {tag.name: _examine(tag, objects) for tag in interface.controls}
    except Exception as error:  # the parser raises its own, lxml's and pydantic's errors
        raise InputError(f"The label config cannot be read ({type(error).__name__}). {SERVED}") from None
    if name is not None:
        if name not in found:
            raise InputError(f"The label config has no control {name!r}. It has: {', '.join(found) or 'none'}.")
        found = {name: found[name]}
    served = [control for control in found.values() if isinstance(control, Control)]
    if not served:
        causes = "; ".join(f"{tag!r} {cause}" for tag, cause in found.items()) or "it has no control tag"
        raise InputError(f"This label config cannot be served: {causes}. {SERVED}")
    return tuple(served)


def _examine(tag: Any, objects: dict[str, Any]) -> Control | str:
    """The control, or why it cannot be served."""
    own = _attributes(tag)
    if tag.tag.lower() != "choices":
        return f"is a <{tag.tag}>"
    if own.get("choice", "").lower() == "multiple":
        return "allows several choices"
    if own.get("perregion") == "true" or own.get("peritem") == "true":
        return "labels parts of a task"
    if tag.dynamic_value:
        return "takes its choices from each task's data"
    stored_as = tuple(dict.fromkeys(tag.labels or ()))
    if len(stored_as) < 2:
        return "has fewer than two choices"
    target = objects.get(tag.to_name[0]) if len(tag.to_name) == 1 else None
    if target is None or target.tag.lower() not in _MODALITIES:
        return f"labels a <{target.tag}>" if target else "does not label exactly one tag"
    shown, modality = _attributes(target), _MODALITIES[target.tag.lower()]
    if not shown.get("value", "").startswith("$"):
        return "labels a tag that does not show one field of the task"
    values = tuple(tag.labels_attrs[name].attr.get("value", name) for name in stored_as)
    return Control(
        kind="classes",
        name=tag.name,
        target=target.name,
        modality=modality,
        field=shown["value"][1:],
        by_url=modality == "image" or shown.get("valuetype") == "url",
        classes=values if len(set(values)) == len(values) else stored_as,
        stored_as=stored_as,
    )


def _attributes(tag: Any) -> dict[str, str]:
    return {name.lower(): value for name, value in tag.attr.items()}
