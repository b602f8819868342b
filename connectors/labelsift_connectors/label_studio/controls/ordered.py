"""A control that no model learns. Its project's queue is still put in order."""

from typing import Any

from labelsift_connectors.label_studio.controls.base import ORDERED, Control


class Ordered(Control):
    @property
    def about(self) -> str:
        return f"the control {self.name!r} is ordered, not learned: it {self.why}"

    def label_of(self, values: list[dict[str, Any]], data: Any) -> None:
        return None

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        return []


def ordered(name: str, why: str, tag_type: str = "", to_name: str = "") -> Ordered:
    return Ordered(ORDERED, tag_type, name, to_name, inputs=(), classes=(), stored_as=(), why=why)
