"""Label Studio's full JSON export. It has no label config, so its controls are known only by their results."""

import json
from collections import Counter
from typing import Any

from labelsift_connectors.label_studio import regions
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.controls.choices import unticked
from labelsift_connectors.label_studio.controls.pairwise import SIDES
from labelsift_connectors.label_studio.results import items_of
from labelsift_connectors.label_studio.votes import only_asked, read_votes
from labelsift_connectors.labels import PATH, Vote, of_boxes, path_ends

Task = dict[str, Any]


class _AnyControl(Control):
    """Its label is the JSON of a cell: a list of classes or boxes, or of the values that hold a span or a number."""

    def read(self, result: Any, data: Any = None) -> str | None:
        """As in a project, regions that have no class or no box give no label."""
        items = [item | {"value": regions.with_size(item)} for item in items_of(result)]
        label = super().read(items, data)
        is_drawn = any(item["value"].keys() & {"x", "points"} for item in items if item.get("from_name") == self.name)
        return None if label == "[]" and is_drawn else label

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str:
        return json.dumps([item for value in values if holds_label(value) for item in _said(value)])


def is_export(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(item, dict) and isinstance(item.get("data"), dict) for item in items)


def holds_label(value: Any) -> bool:
    """Whether a result's value is a span or a region, or else classes or a number that are said of the whole task."""
    if not isinstance(value, dict):
        return False
    if regions.box_of(value):
        return regions.is_bare(value) or regions.names_of(value) is not None
    if value.keys() & {"start", "x", "points"}:
        return {"start", "labels"} <= value.keys()
    if value.keys() & {"choices", "taxonomy"}:
        return isinstance(value.get("choices", value.get("taxonomy")), list)
    return bool(value.keys() & {"number", "rating"}) or value.get("selected") in SIDES


def controls_in(tasks: list[Task]) -> list[str]:
    """The names of the controls whose labels we read."""
    submitted = (one for task in tasks for one in _objects(task.get("annotations")) if not one.get("was_cancelled"))
    items = (item for annotation in submitted for item in items_of(annotation.get("result")))
    items = (item for item in items if item.get("item_index") is None or not regions.box_of(item["value"]))  # a list's
    values = [(str(item.get("from_name")), item["value"]) for item in items if holds_label(item["value"])]
    return sorted({name for name, _ in values} - drawing_tools(values))


def drawing_tools(values: list[tuple[str, dict[str, Any]]]) -> set[str]:
    """From each value with its control's name: those controls that only draw the regions which a <Labels> names."""
    is_named = any("labels" in value and regions.box_of(value) for _, value in values)
    return {name for name, value in values if is_named and regions.is_bare(value)}


def votes_for(name: str, tasks: list[Task]) -> list[list[Vote]]:
    """Each task's votes, by the code that reads a project's. Each label is the JSON of a cell."""
    control = _AnyControl(kind="", type="", name=name, to_name="", inputs=(), classes=(), stored_as=())
    votes = only_asked([read_votes(_objects(task.get("annotations")), control, task["data"]) for task in tasks])
    return _as_checkbox(votes)


def with_damaged_regions(name: str, tasks: list[Task]) -> list[Task]:
    """Those in which that control has a region whose place is not all numbers."""

    def is_damaged(item: dict[str, Any]) -> bool:
        return item.get("from_name") == name and regions.is_damaged(item["value"])

    def items(task: Task) -> list[dict[str, Any]]:
        return [item for one in _objects(task.get("annotations")) for item in items_of(one.get("result"))]

    return [task for task in tasks if any(map(is_damaged, items(task)))]


def _as_checkbox(votes: list[list[Vote]]) -> list[list[Vote]]:
    """If several votes name one and the same class and all others are empty, the control is a single checkbox."""
    said = Counter(vote["label"] for own in votes for vote in own if vote["label"] != "[]")
    match [(json.loads(label), count) for label, count in said.items()]:
        case [([str(name)], count)] if count > 1:
            empty = json.dumps([unticked(name)])
            return [[vote | {"label": empty} if vote["label"] == "[]" else vote for vote in own] for own in votes]
    return votes


def _said(value: dict[str, Any]) -> list[Any]:
    """Its classes, with those of a tree named by their paths; or its boxes; or else the value itself."""
    if box := regions.box_of(value):
        names = [regions.UNNAMED] if regions.is_bare(value) else regions.names_of(value) or []
        return list(json.loads(of_boxes(box._replace(name=str(name)) for name in names)))
    if "selected" in value:
        return [value["selected"]]
    chosen = value.get("choices", value.get("taxonomy", [value]))
    paths = [tuple(map(str, one)) for one in chosen if isinstance(one, list)]
    paths = path_ends(paths) if "choices" in value else paths  # nested choices also list each parent that is full
    return [*(one for one in chosen if not isinstance(one, list)), *map(PATH.join, paths)]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
