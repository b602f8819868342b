"""<Choices>: one class, or any number of them."""

from typing import Any

from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.labels import as_set, of_set


class Choices(Control):
    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        """With several choices, an empty result is a label too."""
        names = self.shown(values[0].get("choices")) if values else []
        if self.kind == "multi-label":
            return of_set(filter(None, names))
        return names[0] if len(set(names)) == 1 else None

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        chosen = self.stored(as_set(answer) if self.kind == "multi-label" else [answer])
        return [{"choices": chosen}] if chosen else []


def parse(tag: Tag) -> Control | str:
    if tag.input.medium == "record":
        return "labels a <Table>"
    if not tag.input.field:
        return "labels a tag that does not show one field of the task"
    if len(tag.classes) < 2:
        return "has fewer than two choices"
    kind = "multi-label" if tag.node.attributes.get("choice", "").lower() == "multiple" else "classes"
    return Choices(**tag.control(kind))
