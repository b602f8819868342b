"""What a codec is given, and what it makes."""

import shlex
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from labelsift_connectors.fields import number
from labelsift_connectors.label_studio.controls.conditions import Condition
from labelsift_connectors.label_studio.inputs import ENCODINGS, Input, at, is_within, with_tables
from labelsift_connectors.label_studio.tags import Node

_WRITTEN_OUT = ("text", "header", "hypertext", "markdown", "panel", "table", "textarea")


@dataclass(frozen=True)
class Tag:
    """A control's tag in a label config."""

    node: Node
    input: Input
    """What it labels. Its `field` is empty if that tag shows none."""
    classes: Mapping[str, str]
    """From the name that results hold (the alias, if there is one) to the name that annotators see."""
    shown: Sequence[tuple[str, Node]]
    """Each field that the config shows, with its tag; less those that an admin has told us to ignore."""
    conditions: tuple[Condition, ...]
    input_conditions: tuple[Condition, ...]
    """When the tag that it labels is shown."""

    @property
    def written_out(self) -> list[tuple[str, Node]]:
        """Those of `shown` that annotators read as they stand in the data: not addresses, and not encoded."""
        return [
            (name, tag)
            for name, tag in self.shown
            if tag.type in _WRITTEN_OUT
            and tag.attributes.get("valuetype", "text") in ("text", "json")
            and tag.attributes.get("encoding") not in ENCODINGS
            and "resolver" not in tag.attributes
        ]

    def control(self, kind: str, input: Input | None = None) -> dict[str, Any]:
        """The arguments that every `Control` takes."""
        names = {"type": self.node.type, "name": self.node.name, "to_name": self.node.attributes["toname"]}
        classes = {"classes": tuple(self.classes.values()), "stored_as": tuple(self.classes)}
        return {"kind": kind, "inputs": (input or self.input,), "conditions": self.conditions, **names, **classes}


class Fields(NamedTuple):
    """What the tasks' data shows of a control, where the config alone does not."""

    inputs: list[str]
    output: str | None
    notes: list[str]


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
    conditions: tuple[Condition, ...] = ()
    """It is asked only where all of these hold."""
    notes: tuple[str, ...] = field(default=(), repr=False)
    """What serving it leaves out of the config, in words. Another repr would have all tasks read again."""

    @property
    def target(self) -> str:
        """The name that its votes and models are stored under. It holds the kind, so a new kind starts afresh."""
        return f"{self.name} {self.kind}"

    @property
    def about(self) -> str:
        classes = f", with {len(self.classes)} classes" if len(self.classes) > 1 else ""
        return f"the control {self.name!r} is of the kind `{self.kind}`{classes}"

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def unread(self, shown: Sequence[str]) -> list[str]:
        """Those of these fields that annotators would see and we would not."""
        read = [name for one in self.inputs for name in one.fields]
        return [name for name in dict.fromkeys(shown) if not is_within(name, read)]

    @property
    def hint(self) -> str:
        """Another way to have an unread field read, if there is one."""
        return ""

    def find_fields(self, sample: Sequence[Any], inputs: Sequence[str], output: str | None) -> Fields:
        """Which fields of the tasks' data are its inputs and its output, where the config alone does not say."""
        return Fields([], None, [])

    def with_fields(self, inputs: Sequence[str], output: str | None) -> Self:
        return self

    def output_of(self, data: Any) -> float | None:
        return number(at(with_tables(data), self.output)) if self.output and isinstance(data, dict) else None

    def read(self, result: Any, data: Any = None) -> str | None:
        """The label in the result of an annotation of a task with this data. A hidden control gives none."""
        items = _items(result)
        values = [item["value"] for item in items if item.get("from_name") == self.name]
        is_asked = values or all(condition.holds(items) for condition in self.conditions)
        return self.label_of(values, data) if is_asked else None

    def is_answered(self, result: Any) -> bool:
        """Whether the result holds an item from this control."""
        return any(item.get("from_name") == self.name for item in _items(result))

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
        # While a control had nested choices, each was stored as a path.
        paths = [name if isinstance(name, list) else [name] for name in names] if isinstance(names, list) else []
        return [next((known[step] for step in map(str, reversed(path)) if step in known), None) for path in paths]

    def stored(self, names: Sequence[str]) -> list[str]:
        """The reverse of `shown`, without those that the config no longer has."""
        return [self.stored_as[self.classes.index(name)] for name in names if name in self.classes]


def second_input(unread: Sequence[str]) -> str:
    """Why a control cannot be served if these fields are not read, and the way to go on."""
    names, option = ", ".join(f"${name}" for name in unread), f"--set ignore_fields={shlex.quote(','.join(unread))}"
    return (
        f"is answered with {names} in view too, but labelsift reads only one input "
        f"(if the answer depends on that one alone, connect with {option})"
    )


def _items(result: Any) -> list[dict[str, Any]]:
    items = result if isinstance(result, list) else []
    return [item for item in items if isinstance(item, dict) and isinstance(item.get("value"), dict)]


def inputs_of(controls: Sequence[Control]) -> list[Input]:
    """What the annotator sees of a task, each once."""
    return list(dict.fromkeys(one for control in controls for one in control.inputs))
