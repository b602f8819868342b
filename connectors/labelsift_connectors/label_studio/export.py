"""Label Studio's full JSON export. It has no label config, so its controls are known only by their results."""

import json
from collections import Counter
from typing import Any

from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.controls.choices import unticked
from labelsift_connectors.label_studio.controls.pairwise import SIDES
from labelsift_connectors.label_studio.votes import only_asked, read_votes
from labelsift_connectors.labels import PATH, Vote, path_ends

Task = dict[str, Any]


class _AnyControl(Control):
    """Its label is the JSON of a cell: a list of classes, or of the values that hold a span or a number."""

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str:
        return json.dumps([item for value in values if holds_label(value) for item in _said(value)])


def is_export(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(item, dict) and isinstance(item.get("data"), dict) for item in items)


def holds_label(value: Any) -> bool:
    """Whether a result's value is a span, or else classes or a number that are said of the whole task."""
    if not isinstance(value, dict):
        return False
    if value.keys() & {"start", "x", "points"}:
        return {"start", "labels"} <= value.keys()
    if value.keys() & {"choices", "taxonomy"}:
        return isinstance(value.get("choices", value.get("taxonomy")), list)
    return bool(value.keys() & {"number", "rating"}) or value.get("selected") in SIDES


def controls_in(tasks: list[Task]) -> list[str]:
    """The names of the controls whose labels we read."""
    submitted = (one for task in tasks for one in _objects(task.get("annotations")) if not one.get("was_cancelled"))
    items = (item for annotation in submitted for item in _objects(annotation.get("result")))
    return sorted({str(item.get("from_name")) for item in items if holds_label(item.get("value"))})


def votes_for(name: str, tasks: list[Task]) -> list[list[Vote]]:
    """Each task's votes, by the code that reads a project's. Each label is the JSON of a cell."""
    control = _AnyControl(kind="", type="", name=name, to_name="", inputs=(), classes=(), stored_as=())
    votes = only_asked([read_votes(_objects(task.get("annotations")), control, task["data"]) for task in tasks])
    return _as_checkbox(votes)


def _as_checkbox(votes: list[list[Vote]]) -> list[list[Vote]]:
    """If several votes name one and the same class and all others are empty, the control is a single checkbox."""
    said = Counter(vote["label"] for own in votes for vote in own if vote["label"] != "[]")
    match [(json.loads(label), count) for label, count in said.items()]:
        case [([str(name)], count)] if count > 1:
            empty = json.dumps([unticked(name)])
            return [[vote | {"label": empty} if vote["label"] == "[]" else vote for vote in own] for own in votes]
    return votes


def _said(value: dict[str, Any]) -> list[Any]:
    """Its classes, with those of a tree named by their paths; or else the value itself."""
    if "selected" in value:
        return [value["selected"]]
    chosen = value.get("choices", value.get("taxonomy", [value]))
    paths = [tuple(map(str, one)) for one in chosen if isinstance(one, list)]
    paths = path_ends(paths) if "choices" in value else paths  # nested choices also list each parent that is full
    return [*(one for one in chosen if not isinstance(one, list)), *map(PATH.join, paths)]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
