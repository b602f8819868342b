"""<Number> and <Rating>. Their input may be a record of fields, which only the tasks' data shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Self

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import LONGEST_CATEGORY, OUTPUTS, are_inputs, is_blank, number
from labelsift_connectors.label_studio.controls.base import Control, Fields, Tag, second_input
from labelsift_connectors.label_studio.inputs import Input, at, is_within, with_tables
from labelsift_connectors.labels import of_number


@dataclass(frozen=True, kw_only=True)
class Number(Control):
    low: float | None
    high: float | None
    step: float | None
    shown_fields: tuple[str, ...] = field(repr=False)
    written_out: tuple[str, ...] = field(repr=False)
    """Those of them that may be cells of a record."""

    def unread(self, shown: Sequence[str]) -> list[str]:
        """Any might be a cell of a record, so it is `find_fields` that refuses a second input."""
        return []

    def find_fields(self, sample: Sequence[Any], inputs: Sequence[str], output: str | None) -> Fields:
        columns = _columns(sample, [*self.written_out, *inputs, *filter(None, [output])])
        if not columns:
            return Fields(list(inputs), output, [])
        if lacking := [name for name in (*inputs, output) if name and name not in columns]:
            raise InputError(f"The tasks have no field {lacking[0]!r}. They have: {', '.join(columns)[:300]}.")
        output = output or next((name for name in columns if name.rpartition(".")[2].casefold() in OUTPUTS), None)
        cells = list(inputs) or self._cells({name: column for name, column in columns.items() if name != output})
        read = [*(cells or self.inputs[0].fields), *([output] if output and are_inputs([columns[output]]) else [])]
        unread = [
            name
            for name in self.shown_fields
            if not is_within(name, read) and not any(is_within(one, [name]) for one in read)
        ]
        if unread and not inputs:
            raise InputError(f"This label config cannot be served: {self.name!r} {second_input(unread)}.")
        notes = [f"Annotators see ${name}, which `fields` leaves out." for name in unread]
        prose = [name for name in cells if _is_prose(columns[name])]
        notes += [f"The words of {name!r} are not read: each of its values is one category." for name in prose]
        return Fields(cells, output, notes)

    def _cells(self, columns: dict[str, list[Any]]) -> list[str]:
        """The fields of its record; none if its input is a text or a picture."""
        own = self.inputs[0]
        shown = {name: column for name, column in columns.items() if is_within(name, self.written_out)}
        if own.medium != "record":
            has_prose = any(map(_is_prose, shown.values()))
            is_tabular = are_inputs(list(shown.values())) or (own.template is not None and not has_prose)
            return list(shown) if own.medium == "text" and not (own.by_url or own.encoding) and is_tabular else []
        if shown.pop(own.field, None) and not any(is_within(name, [own.field]) for name in shown):
            raise InputError(
                f"The <Table> of {self.name!r} must show an object of named cells, but ${own.field} holds something "
                "else, such as a list of rows. "
                f"Import a task for each row, or name cells: --set fields={own.field}[0].NAME"
            )
        # Prose in a tag of its own is a second input.
        cells = [name for name, column in shown.items() if name not in self.written_out or not _is_prose(column)]
        if all(_is_prose(shown[name]) for name in cells):
            raise InputError(
                f"{self.name!r} labels a tag that shows no numbers or categories. Show the text in a <Text>, and make "
                "that its toName."
            )
        return cells

    def with_fields(self, inputs: Sequence[str], output: str | None) -> Self:
        own = self.inputs[0]
        record = Input("record", "" if own.template else own.field, cells=tuple(inputs))
        return replace(self, inputs=(record,) if inputs else self.inputs, output=output)

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        found = number(values[0].get(self.type)) if values else None
        return None if found is None else of_number(found)

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        """The nearest number that the editor accepts: within the bounds, and a whole count of steps from the lower."""
        found = float(answer) if self.low is None else max(float(answer), self.low)
        found = found if self.high is None else min(found, self.high)
        if self.type == "rating":
            found = round(found)
        elif self.step:
            start, step = Decimal(str(self.low or 0)), Decimal(str(self.step))
            nearest = start + round((Decimal(str(found)) - start) / step) * step
            found = float(nearest - step if self.high is not None and float(nearest) > self.high else nearest)
        return [{self.type: found}]


def parse(tag: Tag) -> Control | str:
    if not tag.input.field and tag.input.medium != "text":
        return "labels a tag that does not show one field of the task"
    own = tag.node.attributes
    bounds = ("1", own.get("maxrating", "5")) if tag.node.type == "rating" else (own.get("min"), own.get("max"))
    low, high = map(number, bounds)
    return Number(
        **tag.control("numbers", tag.input if tag.input.field else Input("record", "")),
        low=low,
        high=high,
        step=abs(number(own.get("step")) or 0) or None,
        shown_fields=tuple(dict.fromkeys(name for name, _ in tag.shown)),
        written_out=tuple(dict.fromkeys(name for name, _ in tag.written_out)),
    )


def _columns(sample: Sequence[Any], paths: Sequence[str]) -> dict[str, list[Any]]:
    """The tasks' values by field, and at those `paths` that lead to some. A table's cells are called `field.cell`."""
    tasks = [with_tables(data) for data in sample if isinstance(data, dict)]
    names: list[str] = []
    for name, value in (item for data in tasks for item in data.items()):
        names += [f"{name}.{cell}" for cell in value] if isinstance(value, dict) else [name]
    for path in paths:
        found = [value for data in tasks if (value := at(data, path)) is not None]
        if any(isinstance(value, dict) for value in found):
            names += [f"{path}.{cell}" for value in found if isinstance(value, dict) for cell in value]
        elif found:
            names.append(path)
    return {name: [at(data, name) for data in tasks] for name in dict.fromkeys(names)}


def _is_prose(column: Sequence[Any]) -> bool:
    filled = [value for value in column if not is_blank(value)]
    return sum(len(str(value).split()) for value in filled) > LONGEST_CATEGORY * len(filled)
