"""<Pairwise>: which of two things is the better, the left or the right."""

from typing import Any

from labelsift_connectors.label_studio.controls.base import Control, Tag

SIDES = ("left", "right")


class Pairwise(Control):
    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        side = values[0].get("selected") if values else None
        return side if side in SIDES else None

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        return [{"selected": answer}] if answer in SIDES else []


def parse(tag: Tag) -> Control | str:
    if len(set(tag.labelled)) != len(SIDES):
        return "does not compare exactly two tags"
    return Pairwise(**tag.control("classes", {side: side for side in SIDES}))
