"""<Pairwise>: which of two things is the better, the left or the right."""

from typing import Any

from labelsift_connectors.label_studio.controls.base import UNREAD, Control, Tag

SIDES = ("left", "right")


class Pairwise(Control):
    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        sides = {str(value.get("selected")) for value in values}
        return sides.pop() if len(sides) == 1 and sides <= set(SIDES) else None

    def flaw(self, values: list[dict[str, Any]], data: Any) -> str:
        is_empty = all(value.get("selected") in (None, "", "none") for value in values)
        return "" if is_empty or self.label_of(values, data) else UNREAD

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        return [{"selected": answer}] if answer in SIDES else []


def parse(tag: Tag) -> Control | str:
    if len(set(tag.labelled)) != len(SIDES):
        return "does not compare exactly two tags"
    return Pairwise(**tag.control("classes", {side: side for side in SIDES}))
