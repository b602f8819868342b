"""<Choices>: one class, any number of them, or a single checkbox."""

from typing import Any

from labelsift_connectors.label_studio.controls import trees
from labelsift_connectors.label_studio.controls.base import Control, Tag, set_of
from labelsift_connectors.label_studio.results import all_of
from labelsift_connectors.labels import as_set


class Choices(Control):
    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        """With several choices, an empty result is a label too."""
        names = self.shown(all_of(values, "choices"))
        if self.kind == "multi-label":
            return set_of(names)
        return names[0] if len(set(names)) == 1 else None

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        chosen = self.stored(as_set(answer) if self.kind == "multi-label" else [answer])
        return [{"choices": chosen}] if chosen else []


class Checkbox(Control):
    """Its classes are its one choice, and "not" that."""

    says_no_by_silence = True

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        yes, no = self.classes
        names = self.shown(all_of(values, "choices"))
        return yes if yes in names else None if names else no

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        return [{"choices": [self.stored_as[0]]}] if answer == self.classes[0] else []


def unticked(choice: str) -> str:
    """The class of a single checkbox that is left empty."""
    return f"not {choice}"


def parse(tag: Tag) -> Control | str:
    if tag.node.attributes.get("allownested") == "true":
        return trees.parse(tag)
    if not tag.classes:
        return "has no choices"
    if len(tag.classes) == 1:
        [(stored, shown)] = tag.classes.items()
        return Checkbox(**tag.control("classes", {stored: shown, unticked(stored): unticked(shown)}))
    kind = "multi-label" if tag.node.attributes.get("choice", "").lower() == "multiple" else "classes"
    control = Choices(**tag.control(kind))
    if any(one.is_inside("choice") for one in tag.options):
        return control.noting("Choices inside other choices are ignored, as the editor hides them without allowNested.")
    return control
