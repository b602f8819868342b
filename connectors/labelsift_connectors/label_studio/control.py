"""The control that we serve: where its tasks keep their content, and how its results are read and written."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from labelsift_connectors import fields, labels
from labelsift_connectors.errors import InputError


@dataclass(frozen=True)
class Control:
    kind: labels.KindName
    tag: Literal["choices", "labels", "number", "rating"]
    name: str
    target: str
    modality: Literal["image", "text", "record"]
    field: str
    by_url: bool
    classes: tuple[str, ...] = ()
    """As annotators see them."""
    stored_as: tuple[str, ...] = ()
    """As results hold them: an alias replaces its value."""
    question: str | None = None
    limits: tuple[float, float] = (-1e300, 1e300)
    shown: tuple[str, ...] = ()
    """For numbers: all the fields that the config shows."""
    inputs: tuple[str, ...] = ()
    output: str | None = None
    """The field with the output of a program or model under test."""

    @property
    def about(self) -> str:
        return f"the control {self.name!r} is of the kind `{self.kind}`" + (
            f", with {len(self.classes)} classes" if self.classes[1:] else ""
        )

    def with_fields(self, sample: Sequence[Any], inputs: Sequence[str], output: str | None) -> "Control":
        """For numbers, the data decides what is not given: whether fields are the inputs, and which is the output."""
        if self.kind != "numbers":
            return self
        tasks = [data for data in sample if isinstance(data, dict)]
        names = list(dict.fromkeys(name for data in tasks for name in _names(data)))
        if tasks and (lacking := [name for name in (*inputs, output) if name and name not in names]):
            raise InputError(f"The tasks have no field {lacking[0]!r}. They have: {', '.join(names)[:300]}.")
        output = output or next((name for name in names if name.rpartition(".")[2].casefold() in fields.OUTPUTS), None)
        shown = [
            name for name in names if name != output and (name in self.shown or name.partition(".")[0] in self.shown)
        ]
        tabular = self.modality == "record" or (
            self.modality == "text"
            and not self.by_url
            and fields.are_inputs([[_at(data, name) for data in tasks] for name in shown])
        )
        return self.reading(inputs or (shown if tabular else ()), output)

    def reading(self, inputs: Sequence[str], output: str | None) -> "Control":
        control = replace(self, inputs=tuple(inputs), output=output)
        return replace(control, modality="record", by_url=False) if inputs else control

    def value(self, data: Any) -> str | None:
        """The task's text or fields, or the address of its media."""
        if not isinstance(data, dict):
            return None
        if self.modality == "record":
            return fields.record({name: _at(data, name) for name in self.inputs})
        found = _at(data, self.field)
        text = _text(data.get("$undefined$") if found is None else found)  # a file uploaded before the config was saved
        if self.question is None or text is None:
            return text
        return labels.with_question(_text(_at(data, self.question)) or "", text)

    def output_of(self, data: Any) -> float | None:
        return fields.number(_at(data, self.output)) if self.output else None

    def read(self, result: Any, value: str | None = None) -> str | None:
        """The label in an annotation's result. With entities or several choices, an empty result is a label too."""
        ours = [
            item["value"]
            for item in (result if isinstance(result, list) else [])
            if isinstance(item, dict) and item.get("from_name") == self.name and isinstance(item.get("value"), dict)
        ]
        if self.kind == "numbers":
            found = fields.number(ours[0].get(self.tag)) if ours else None
            return None if found is None else labels.of_number(found)
        if self.tag == "choices":
            names = self._classes(ours[0].get("choices")) if ours else []
            if self.kind == "multi-label":
                return labels.of_set(filter(None, names))
            return names[0] if len(names) == 1 else None
        text = None if self.by_url or value is None else value.partition(labels.ASKS)[2] if self.question else value
        spans = [
            labels.placed(item["start"], item["end"], name, _text(item.get("text")), text)
            for item in ours
            if isinstance(item.get("start"), int) and isinstance(item.get("end"), int)
            for name in filter(None, self._classes(item.get("labels")))
        ]
        return labels.of_spans(filter(None, spans)) if any(spans) or self.kind == "entities" else None

    def write(self, answer: str | None) -> list[dict[str, Any]]:
        """A prediction's result. An empty one orders the queue without pre-filling."""
        stored = dict(zip(self.classes, self.stored_as, strict=True))
        values: list[dict[str, Any]] = []
        if answer is not None and self.kind == "numbers":
            found = min(max(float(answer), self.limits[0]), self.limits[1])
            values = [{self.tag: round(found) if self.tag == "rating" else found}]
        elif answer is not None and self.tag == "choices":
            chosen = [
                stored[name]
                for name in (labels.as_set(answer) if self.kind == "multi-label" else [answer])
                if name in stored
            ]
            values = [{"choices": chosen}] if chosen else []
        elif answer is not None:
            spans = [span for span in labels.as_spans(answer) if span.name in stored]
            values = [
                {"start": span.start, "end": span.end, "text": span.text, "labels": [stored[span.name]]}
                for span in spans
            ]
        common = {"from_name": self.name, "to_name": self.target, "type": self.tag}
        return [{"id": f"labelsift-{n}", **common, "value": value} for n, value in enumerate(values)]

    def _classes(self, names: Any) -> list[str | None]:
        shown = dict(zip(self.classes, self.classes, strict=True)) | dict(
            zip(self.stored_as, self.classes, strict=True)
        )
        return [shown.get(str(name)) for name in names] if isinstance(names, list) else []


def _at(data: Any, path: str) -> Any:
    for step in [path] if isinstance(data, dict) and path in data else path.split("."):
        data = data.get(step) if isinstance(data, dict) else None
    return data


def _names(data: dict[str, Any]) -> list[str]:
    """A table's cells are `field.cell`."""
    return [
        path
        for name, value in data.items()
        for path in ([f"{name}.{cell}" for cell in value] if isinstance(value, dict) else [name])
    ]


def _text(found: Any) -> str | None:
    if found is None or isinstance(found, str):
        return found and found.encode("utf-8", "replace").decode()
    return json.dumps(found)
