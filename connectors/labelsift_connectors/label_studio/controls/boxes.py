"""Rectangles, polygons and ellipses on a picture: with labels of their own, with a separate <Labels>, or with none."""

from dataclasses import dataclass, field, replace
from typing import Any

from labelsift_connectors.fields import number
from labelsift_connectors.label_studio import regions
from labelsift_connectors.label_studio.controls import spans
from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.label_studio.regions import SHAPES, UNNAMED
from labelsift_connectors.label_studio.results import items_of
from labelsift_connectors.labels import Box, as_boxes, of_boxes


@dataclass(frozen=True)
class Boxes(Control):
    tools: tuple[str, ...] = ()
    """For a separate <Labels>: the controls that draw its regions. Each region has an item from both, with one id."""
    rectangle: str | None = field(default=None, repr=False)
    """The one of them that draws rectangles."""
    says_no_by_silence = True

    def read(self, result: Any, data: Any = None) -> str | None:
        """An accepted pre-fill keeps its scores, and a label has none."""
        return self._boxes_in(result, data, scored=False)

    def read_prediction(self, result: Any, data: Any = None) -> str | None:
        return self._boxes_in(result, data, scored=True)

    def _boxes_in(self, result: Any, data: Any, *, scored: bool) -> str | None:
        """Regions that have no class or no box do not show that there are no objects, so alone they give no label."""
        items = items_of(result)
        scores = {str(item.get("id")): item.get("score") for item in items if item.get("from_name") in self.tools}

        def whole(item: dict[str, Any]) -> dict[str, Any]:
            score = item.get("score", scores.get(str(item.get("id")))) if scored else None
            return item | {"value": regions.with_size(item) | {"score": score}}

        label = super().read(list(map(whole, items)), data)
        return None if label == "[]" and self.is_answered(items) else label

    def is_answered(self, result: Any) -> bool:
        return any(item.get("from_name") in (self.name, *self.tools) for item in items_of(result))

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str:
        return of_boxes(
            box._replace(name=name, score=number(value.get("score")))
            for value in values
            if (box := regions.box_of(value))
            for name in (self.classes if self.type in SHAPES else filter(None, self.shown(regions.names_of(value))))
        )

    def strays(self, value: dict[str, Any]) -> list[Any]:
        return self.unknown(regions.names_of(value))

    def flaw(self, values: list[dict[str, Any]], data: Any) -> str:
        if any(map(regions.is_damaged, values)):
            return "the place of a region is not all numbers"
        if any(map(regions.is_turned_blindly, values)):
            return "a turned region lacks `original_width` and `original_height`, so its picture is taken for a square"
        return ""

    def is_unchanged(self, answer: str, label: str) -> bool:
        return of_boxes(box._replace(score=None) for box in as_boxes(answer)) == label

    def sample_answers(self) -> list[str]:
        return [of_boxes([Box(0, 0, 1, 1, name, 0.5)]) for name in self.classes]

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        """Only rectangles can be written."""
        return [
            regions.rectangle(box) | ({} if self.type in SHAPES else {self.type: names})
            for box in as_boxes(answer)
            if (self.rectangle or self.type.startswith("rectangle")) and (names := self.stored([box.name]))
        ]

    def result_of(self, answer: str | None) -> list[dict[str, Any]]:
        result = []
        for item in super().result_of(answer):
            shape = {name: side for name, side in item["value"].items() if name != self.type}
            drawn = item | {"from_name": self.rectangle, "type": "rectangle", "value": shape}
            result += [drawn, item] if self.rectangle else [item]
        return result


def parse_labels(tag: Tag) -> Control | str:
    """<Labels> names regions of a picture, or marks spans of a text."""
    return parse(tag) if tag.labelled[0].type == "image" else spans.parse(tag)


def parse(tag: Tag) -> Control | str:
    """Its model reads only the picture that it labels."""
    (labelled, *others), own = tag.labelled, tag.node.type
    if labelled.type != "image":
        return f"marks regions of a <{labelled.tag}>"
    if others or [one.medium for one in tag.shown[labelled]] != ["image"]:
        return "does not mark exactly one picture of the task"
    namers = [one for one in tag.fellows if one.type in ("labels", f"{own}labels")]
    if own in SHAPES and namers:
        return f"only draws the regions that {namers[0].name!r} names"
    tools = [one for one in tag.fellows if one.type in SHAPES] if own == "labels" else []
    if own == "labels" and not tools:
        return "names regions that are not rectangles, polygons or ellipses"
    if not (classes := {UNNAMED: UNNAMED} if own in SHAPES else tag.classes):
        return "has no labels"
    rectangle = next((one.name for one in tools if one.type == "rectangle"), None)
    control = Boxes(**tag.control("boxes", classes), tools=tuple(one.name for one in tools), rectangle=rectangle)
    conditions = tuple(dict.fromkeys((*tag.conditions, *tag.input_conditions)))  # a hidden picture cannot be marked
    control, name = replace(control, inputs=tuple(tag.shown[labelled]), conditions=conditions), repr(control.name)
    if not (rectangle or own.startswith("rectangle")):
        note = f"{name} is learned through the boxes around its regions, and is never pre-filled."
    elif own == "labels" and namers[0] is not tag.node:
        note = f"{name} is learned but never pre-filled, since {namers[0].name!r} names the same regions."
    else:
        return control
    return replace(control, prefills=False).noting(note)
