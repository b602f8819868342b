"""Find the control that we serve in a label config."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import number
from labelsift_connectors.label_studio.control import Control

SERVED = (
    "labelsift serves <Choices> with fixed options (single-choice or multiple) on an <Image> or <Text>, <Labels> on a "
    "<Text> (entities, or answers to a question), and <Number> or <Rating> on an <Image>, <Text> or <Table>."
)
_MODALITIES: dict[str, Literal["image", "text", "record"]] = {"image": "image", "text": "text", "table": "record"}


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
        found = {tag.name: _examine(tag, objects, label_config) for tag in interface.controls}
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


def _examine(tag: Any, objects: dict[str, Any], label_config: str) -> Control | str:
    """The control, or why it cannot be served."""
    own, sort = _attributes(tag), tag.tag.lower()
    if sort not in ("choices", "labels", "number", "rating"):
        return f"is a <{tag.tag}>"
    if own.get("perregion") == "true" or own.get("peritem") == "true":
        return "labels parts of a task"
    if tag.dynamic_value:
        return "takes its choices from each task's data"
    target = objects.get(tag.to_name[0]) if len(tag.to_name) == 1 else None
    if target is None:
        return "does not label exactly one tag"
    shown, modality = _attributes(target), _MODALITIES.get(target.tag.lower())
    if modality is None or (sort == "labels" and modality != "text") or (sort == "choices" and modality == "record"):
        return f"labels a <{target.tag}>"
    numeric, field = sort in ("number", "rating"), re.fullmatch(r"\$(\S+)", shown.get("value", ""))
    if not field and not (numeric and modality == "text"):
        return "labels a tag that does not show one field of the task"
    by_url = modality == "image" or shown.get("valuetype") == "url"
    control = Control(
        "numbers", sort, tag.name, target.name, modality if field else "record", field[1] if field else "", by_url
    )
    if numeric:
        ends = ("1", own.get("maxrating", "5")) if sort == "rating" else (own.get("min"), own.get("max"))
        low, high = (
            usual if number(end) is None else number(end) for end, usual in zip(ends, control.limits, strict=True)
        )
        return replace(
            control, limits=(low or 0, high or 0), shown=tuple(re.findall(r"\$(\w+(?:\.\w+)*)", label_config))
        )
    stored_as = tuple(dict.fromkeys(tag.labels or ()))
    if len(stored_as) < (2 if sort == "choices" else 1):
        return "has fewer than two choices" if sort == "choices" else "has no labels"
    values = tuple(tag.labels_attrs[name].attr.get("value", name) for name in stored_as)
    control = replace(control, classes=values if len(set(values)) == len(values) else stored_as, stored_as=stored_as)
    if sort == "choices":
        return replace(control, kind="multi-label" if own.get("choice", "").lower() == "multiple" else "classes")
    question = _question(target, objects, values) if len(values) == 1 and not by_url else None
    return replace(control, kind="answers" if question else "entities", question=question)


def _question(passage: Any, objects: dict[str, Any], values: tuple[str, ...]) -> str | None:
    """The field of another text that is called a question, or of any other text if the one label is an answer."""
    others = {
        tag.name: _attributes(tag).get("value", "")
        for tag in objects.values()
        if tag is not passage and tag.tag.lower() == "text"
    }
    others = {name: shown for name, shown in others.items() if re.fullmatch(r"\$\S+", shown)}
    asking = [shown for name, shown in others.items() if re.search("question|query", f"{name} {shown}", re.IGNORECASE)]
    return next((shown[1:] for shown in asking or (others.values() if "answer" in values[0].lower() else ())), None)


def _attributes(tag: Any) -> dict[str, str]:
    return {name.lower(): value for name, value in tag.attr.items()}
