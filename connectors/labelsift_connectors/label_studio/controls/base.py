"""What a codec is given, and what it makes."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from labelsift_connectors.fields import number
from labelsift_connectors.label_studio.inputs import Input, at


@dataclass(frozen=True)
class Tag:
    """A control's tag in a label config."""

    type: str
    name: str
    to_name: str
    attributes: Mapping[str, str]
    """By name in lower case."""
    input: Input
    """What it labels. Its `field` is empty if that tag does not show exactly one."""
    classes: Mapping[str, str]
    """From the name that results hold (the alias, if there is one) to the name that annotators see."""
    others: Mapping[str, Input]
    """The config's other inputs, by the name of their tag."""
    config: str

    def control(self, kind: str, input: Input | None = None) -> dict[str, Any]:
        """The arguments that every `Control` takes."""
        names = {"type": self.type, "name": self.name, "to_name": self.to_name}
        classes = {"classes": tuple(self.classes.values()), "stored_as": tuple(self.classes)}
        return {"kind": kind, "inputs": (input or self.input,), **names, **classes}


@dataclass(frozen=True)
class Control:
    kind: str
    type: str
    name: str
    to_name: str
    inputs: tuple[Input, ...]
    classes: tuple[str, ...]
    stored_as: tuple[str, ...]
    output: str | None = None
    """The field with the output of a program or model under test."""

    @property
    def target(self) -> str:
        """The name that its votes and models are stored under. It holds the kind, so a new kind starts afresh."""
        return f"{self.name} {self.kind}"

    @property
    def about(self) -> str:
        classes = f", with {len(self.classes)} classes" if len(self.classes) > 1 else ""
        return f"the control {self.name!r} is of the kind `{self.kind}`{classes}"

    def find_fields(
        self, sample: Sequence[Any], inputs: Sequence[str], output: str | None
    ) -> tuple[list[str], str | None]:
        """Which fields of the tasks' data are its inputs and its output, where the config alone does not say."""
        return [], None

    def with_fields(self, inputs: Sequence[str], output: str | None) -> Self:
        return self

    def output_of(self, data: Any) -> float | None:
        return number(at(data, self.output)) if self.output else None

    def read(self, result: Any, data: Any = None) -> str | None:
        """The label in the result of an annotation of a task with this data."""
        return self.label_of(values_from(result, self.name), data)

    def is_answered(self, result: Any) -> bool:
        """Whether the result holds an item from this control."""
        return bool(values_from(result, self.name))

    def write(self, answer: str | None) -> list[dict[str, Any]]:
        """A prediction's result. An empty one orders the queue without pre-filling."""
        common = {"from_name": self.name, "to_name": self.to_name, "type": self.type}
        own = zlib.crc32(self.name.encode())  # keeps the ids of different controls apart
        values = [] if answer is None else self.values_of(answer)
        return [{"id": f"labelsift-{own}-{n}", **common, "value": value} for n, value in enumerate(values)]

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        """From the `value` of each of this control's items in a result."""
        raise NotImplementedError

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        raise NotImplementedError

    def shown(self, names: Any) -> list[str | None]:
        """The classes that a result names; None for one that the config no longer has."""
        known = dict(zip(self.classes + self.stored_as, self.classes * 2, strict=True))
        return [known.get(str(name)) for name in names] if isinstance(names, list) else []

    def stored(self, names: Sequence[str]) -> list[str]:
        """The reverse of `shown`, without those that the config no longer has."""
        return [self.stored_as[self.classes.index(name)] for name in names if name in self.classes]


def values_from(result: Any, name: str) -> list[dict[str, Any]]:
    """The `value` of each item that the control called `name` put in a result."""
    items = [item for item in result if isinstance(item, dict)] if isinstance(result, list) else []
    return [item["value"] for item in items if item.get("from_name") == name and isinstance(item.get("value"), dict)]


def inputs_of(controls: Sequence[Control]) -> list[Input]:
    """What the annotator sees of a task, each once."""
    return list(dict.fromkeys(one for control in controls for one in control.inputs))
