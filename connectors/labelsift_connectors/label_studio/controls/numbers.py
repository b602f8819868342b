"""<Number> and <Rating>. Their input may be a record of fields, which only the tasks' data shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import OUTPUTS, are_inputs, number
from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.label_studio.inputs import Input, at
from labelsift_connectors.labels import of_number


@dataclass(frozen=True, kw_only=True)
class Number(Control):
    low: float
    high: float
    fields: tuple[str, ...]
    """All that the config shows."""

    def find_fields(
        self, sample: Sequence[Any], inputs: Sequence[str], output: str | None
    ) -> tuple[list[str], str | None]:
        tasks, own = [data for data in sample if isinstance(data, dict)], self.inputs[0]
        names = list(dict.fromkeys(name for data in tasks for name in _names(data)))
        if tasks and (lacking := [name for name in (*inputs, output) if name and name not in names]):
            raise InputError(f"The tasks have no field {lacking[0]!r}. They have: {', '.join(names)[:300]}.")
        output = output or next((name for name in names if name.rpartition(".")[2].casefold() in OUTPUTS), None)
        shown = [name for name in names if name != output and {name, name.partition(".")[0]} & set(self.fields)]
        cells = [[at(data, name) for data in tasks] for name in shown]
        tabular = own.medium == "record" or (own.medium == "text" and not own.by_url and are_inputs(cells))
        return list(inputs or (shown if tabular else ())), output

    def with_fields(self, inputs: Sequence[str], output: str | None) -> Self:
        record = Input("record", self.inputs[0].field, cells=tuple(inputs))
        return replace(self, inputs=(record,) if inputs else self.inputs, output=output)

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        found = number(values[0].get(self.type)) if values else None
        return None if found is None else of_number(found)

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        found = min(max(float(answer), self.low), self.high)
        return [{self.type: round(found) if self.type == "rating" else found}]


def parse(tag: Tag) -> Control | str:
    if not tag.input.field and tag.input.medium != "text":
        return "labels a tag that does not show one field of the task"
    own = tag.attributes
    bounds = ("1", own.get("maxrating", "5")) if tag.type == "rating" else (own.get("min"), own.get("max"))
    low, high = map(number, bounds)
    return Number(
        **tag.control("numbers", tag.input if tag.input.field else Input("record", "")),
        low=-1e300 if low is None else low,
        high=1e300 if high is None else high,
        fields=tuple(re.findall(r"\$(\w+(?:\.\w+)*)", tag.config)),
    )


def _names(data: dict[str, Any]) -> list[str]:
    """The names of a task's fields. A table's cells are called `field.cell`."""
    names: list[str] = []
    for name, value in data.items():
        names += [f"{name}.{cell}" for cell in value] if isinstance(value, dict) else [name]
    return names
