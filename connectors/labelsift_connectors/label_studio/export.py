"""Label Studio's full JSON export. It has no label config, so its controls are known only by their results."""

import json
from collections.abc import Collection
from typing import Any

from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.votes import only_asked, read_votes
from labelsift_connectors.labels import Vote

Task = dict[str, Any]


class _AnyControl(Control):
    """Its label is the JSON of a cell: a list of classes, or of the values that hold a span or a number."""

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str:
        return json.dumps([item for value in values if holds_label(value) for item in value.get("choices", [value])])


def is_export(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(item, dict) and isinstance(item.get("data"), dict) for item in items)


def holds_label(value: Any) -> bool:
    """Whether a result's value is a span, or else classes or a number that are said of the whole task."""
    if not isinstance(value, dict):
        return False
    if value.keys() & {"start", "x", "points"}:
        return {"start", "labels"} <= value.keys()
    return isinstance(value["choices"], list) if "choices" in value else bool(value.keys() & {"number", "rating"})


def controls_in(tasks: list[Task]) -> list[str]:
    """The names of the controls whose labels we read."""
    submitted = (one for task in tasks for one in _objects(task.get("annotations")) if not one.get("was_cancelled"))
    items = (item for annotation in submitted for item in _objects(annotation.get("result")))
    return sorted({str(item.get("from_name")) for item in items if holds_label(item.get("value"))})


def votes_for(name: str, tasks: list[Task]) -> list[list[Vote]]:
    """Each task's votes, by the code that reads a project's. Each label is the JSON of a cell."""
    control = _AnyControl(kind="", type="", name=name, to_name="", inputs=(), classes=(), stored_as=())
    return only_asked([read_votes(_objects(task.get("annotations")), control, task["data"]) for task in tasks])


def layout_of(names: Collection[str]) -> str | None:
    """The export format, if a folder or zip with these files is one of Label Studio's for regions of images."""
    if not any(name.startswith("images/") for name in names):
        return None
    if any(name.startswith("Annotations/") and name.endswith(".xml") for name in names):
        return "Pascal VOC"
    return "YOLO" if "classes.txt" in names else "COCO" if "result.json" in names else None


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
