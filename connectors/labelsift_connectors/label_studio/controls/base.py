"""What a codec is given, and what it makes."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from labelsift_connectors.fields import number
from labelsift_connectors.label_studio import regions
from labelsift_connectors.label_studio.controls.conditions import Condition
from labelsift_connectors.label_studio.inputs import Input, at, is_called, with_tables
from labelsift_connectors.label_studio.results import LISTS, items_of
from labelsift_connectors.label_studio.tags import Node, stored_as
from labelsift_connectors.labels import PATH, of_set

ORDERED = "ordered"
"""The kind of a control that no model learns."""
UNREAD = "an answer is not in a form that the control gives"


@dataclass(frozen=True)
class Tag:
    """A control's tag in a label config."""

    node: Node
    labelled: Sequence[Node]
    """The tags that it labels."""
    options: Sequence[Node]
    """Its <Choice> or <Label> tags."""
    shown: Mapping[Node, Sequence[Input]]
    """What each tag of the config shows of a task."""
    conditions: tuple[Condition, ...]
    input_conditions: tuple[Condition, ...]
    """When the first tag that it labels is shown."""
    fellows: Sequence[Node]
    """All the controls of that tag, itself too."""

    @property
    def classes(self) -> dict[str, str]:
        """From the name that results hold (the alias, if there is one) to the name that annotators see."""
        offered = [one for one in self.options if not one.is_inside("choice")]
        return told_apart({stored_as(one): one.value or stored_as(one) for one in offered})

    def control(self, kind: str, classes: Mapping[str, str] | None = None) -> dict[str, Any]:
        """The arguments that every `Control` takes."""
        classes = self.classes if classes is None else classes
        names = {"type": self.node.type, "name": self.node.name, "to_name": self.node.to_names[0]}
        named = {"classes": tuple(classes.values()), "stored_as": tuple(classes)}
        return {"kind": kind, "inputs": (), "conditions": self.conditions, "hints": self.hints(classes)} | names | named

    def hints(self, classes: Mapping[str, str]) -> tuple[str, ...]:
        """For each class, its `hint`, after its shown value if that is not its name."""
        found = {}
        for one in self.options:
            stored = PATH.join(stored_as(step) for step in (*one.around, one) if step is one or step.type == "choice")
            shown = "" if classes.get(stored, "").endswith(one.value) else one.value
            found[stored] = " ".join(f"{shown} {one.attributes.get('hint', '')}".split())
        return tuple(found.get(stored, "") for stored in classes)


@dataclass(frozen=True)
class Control:
    kind: str
    type: str
    name: str
    to_name: str
    inputs: tuple[Input, ...]
    """Those that its model reads."""
    classes: tuple[str, ...]
    stored_as: tuple[str, ...]
    output: str | None = None
    """The field with the output of a program or model under test."""
    conditions: tuple[Condition, ...] = ()
    """It is asked only where all of these hold."""
    seen: tuple[Input, ...] = ()
    """All the inputs of its layout."""
    labelled: Input | None = None
    """The one of them that its toName shows, if any."""
    beside: tuple[str, ...] = ()
    """The other learned controls. Someone who answers one of them and leaves this one empty may have passed it over."""
    in_config: tuple[str, ...] = ()
    """The names of all the config's controls. An import may hold results under others, which the editor never shows."""
    prefills: bool = field(default=True, repr=False)
    """False if its answers cannot be shown, as when Label Studio would refuse a prediction that holds them."""
    why: str = field(default="", repr=False)
    """Why no model learns it, as words that follow its name."""
    notes: tuple[str, ...] = field(default=(), repr=False)
    """What serving it leaves out of the config, in words. Another repr would have all tasks read again."""
    hints: tuple[str, ...] = field(default=(), repr=False)
    """For each class, what else annotators are told of it, or nothing."""
    says_no_by_silence: ClassVar[bool] = False
    """Leaving it empty is one of its answers, whatever else was answered."""

    @property
    def learned(self) -> bool:
        return self.kind != ORDERED

    @property
    def target(self) -> str:
        """The name that its votes and models are stored under. It holds the kind, so a new kind starts afresh."""
        return f"{self.name} {self.kind}"

    @property
    def most_classes(self) -> int:
        """That one label may hold, or 0 for any number."""
        return 0

    @property
    def loses_empty_answers(self) -> bool:
        """Nothing may apply, but beside another control's answer its silence is no label."""
        return bool(self.beside) and self.kind in ("multi-label", "entities")

    @property
    def about(self) -> str:
        classes = f", with {len(self.classes)} classes" if len(self.classes) > 1 else ""
        return f"the control {self.name!r} is of the kind `{self.kind}`{classes}"

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def output_of(self, data: Any) -> float | None:
        return number(at(with_tables(data), self.output)) if self.output and isinstance(data, dict) else None

    def read(self, result: Any, data: Any = None) -> str | None:
        """The label in the result of an annotation of a task with this data. A hidden control gives none."""
        items = items_of(result)
        values = [item["value"] for item in items if item.get("from_name") == self.name]
        if len(values) < len(items) and self.is_hidden(result):  # the editor submits what it has stopped showing
            return None
        misnamed = [] if values else [item["value"] for item in self._unknown_items(items)]
        if any(self.label_of([value], data) not in (None, self.label_of([], data)) for value in misnamed):
            return None
        is_passed_over = not self.says_no_by_silence and any(item.get("from_name") in self.beside for item in items)
        is_asked = values or (not is_passed_over and all(condition.holds(items) for condition in self.conditions))
        return self.label_of(values, data) if is_asked else None

    def remark(self, result: Any, data: Any = None) -> str:
        """In words, what of this control's answer in the result is left out of its label; empty if nothing is."""
        items = items_of(result)
        own = [item for item in items if item.get("from_name") == self.name]
        if not (values := [regions.with_size(item) if item["value"] else {} for item in own]):
            name = next((str(item.get("from_name")) for item in self._unknown_items(items)), "")
            return name and f"an answer is stored under the name {name[:100]!r}, which the config lacks"
        if len(values) < len(items) and self.is_hidden(result):
            return ""
        if strays := [name for value in values for name in self.strays(value)]:
            return f"an answer has the class {str(strays[0])[:100]!r}, which the config does not offer"
        return self.flaw(values, data)

    def strays(self, value: dict[str, Any]) -> list[Any]:
        """The classes that one value names and the config lacks."""
        return self.unknown(value.get(self.type)) if self.type in LISTS else []

    def flaw(self, values: list[dict[str, Any]], data: Any) -> str:
        """The `remark` on values whose classes are all known."""
        says_something = any(value.get(self.type, value) not in (None, "", [], {}) for value in values)
        return UNREAD if says_something and self.label_of(values, data) is None else ""

    def _unknown_items(self, items: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Those of this control's type under a name that the config lacks. They may be meant for this one."""
        named = ((str(item.get("from_name")), item) for item in items if str(item.get("type")).lower() == self.type)
        others = ((name, item) for name, item in named if self.in_config and name not in self.in_config)
        return [item for name, item in others if not any(is_called(name, known) for known in self.in_config)]

    def read_prediction(self, result: Any, data: Any = None) -> str | None:
        """The answer in the result of another model's prediction."""
        return self.read(result, data)

    def is_hidden(self, result: Any) -> bool:
        """Whether the choices in the result hide this control."""
        return any(one.when != "region-selected" and not one.holds(items_of(result)) for one in self.conditions)

    def is_answered(self, result: Any) -> bool:
        """Whether the result holds an item from this control."""
        return any(item.get("from_name") == self.name for item in items_of(result))

    def write(self, answer: str | None) -> list[dict[str, Any]]:
        """A prediction's result. An empty one orders the queue without pre-filling."""
        return self.result_of(answer) if self.prefills else []

    def is_unchanged(self, answer: str, label: str) -> bool:
        """Whether that label is what an annotator submits who accepts this pre-fill or pre-label."""
        return answer == label

    def result_of(self, answer: str | None) -> list[dict[str, Any]]:
        """As the editor would store it."""
        common = {"from_name": self.name, "to_name": self.to_name, "type": self.type}
        own = zlib.crc32(self.name.encode())  # keeps the ids of different controls apart
        values = [] if answer is None else self.values_of(answer)
        return [{"id": f"labelsift-{own}-{n}", **common, "value": value} for n, value in enumerate(values)]

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        """From the `value` of each of this control's items in a result."""
        raise NotImplementedError

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        raise NotImplementedError

    def sample_answers(self) -> list[str]:
        """Answers that between them hold each class, for trying out its pre-fill."""
        return [of_set([name]) if self.kind == "multi-label" else name for name in self.classes]

    def shown(self, names: Any) -> list[str | None]:
        """The classes that a result names; None for one that the config no longer has."""
        known = dict(zip(self.classes + self.stored_as, self.classes * 2, strict=True))
        # While a control had nested choices, each was stored as a path.
        paths = [name if isinstance(name, list) else [name] for name in names] if isinstance(names, list) else []
        return [next((known[step] for step in map(str, reversed(path)) if step in known), None) for path in paths]

    def unknown(self, names: Any) -> list[Any]:
        return [name for name, shown in zip(names, self.shown(names), strict=True) if not shown] if names else []

    def stored(self, names: Sequence[str]) -> list[str]:
        """The reverse of `shown`, without those that the config no longer has."""
        return [self.stored_as[self.classes.index(name)] for name in names if name in self.classes]


def control_of(target: str) -> str:
    """The name of the control that has this `target`."""
    return target.rsplit(" ", 1)[0]


def told_apart(classes: dict[str, str]) -> dict[str, str]:
    """From stored names to shown ones; or to themselves, if only their aliases tell the classes apart."""
    return classes if len(set(classes.values())) == len(classes) else {name: name for name in classes}


def set_of(names: Sequence[str | None]) -> str | None:
    """Without the classes that the config no longer has. If those were all, it is no label, and not an empty one."""
    return of_set(filter(None, names)) if any(names) or not names else None


def inputs_of(controls: Sequence[Control]) -> list[Input]:
    """What the annotator sees of a task, each once."""
    return list(dict.fromkeys(one for control in controls for one in control.seen))
