"""Which fields are read together as one record of numbers and categories. Only the tasks' data shows that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import LONGEST_CATEGORY, OUTPUTS, are_inputs, is_blank
from labelsift_connectors.label_studio.inputs import Input, at, cells_of, is_within, with_tables

Columns = dict[str, list[Any]]


class Fields(NamedTuple):
    """What the tasks' data shows of a layout, where the config alone does not."""

    inputs: tuple[str, ...] = ()
    """The cells of the record, if there is one."""
    output: str | None = None
    """The field with the output of a program or model under test."""
    texts: tuple[str, ...] = ()
    """Fields that hold prose or rows, and so are read as text though they are a table or the output."""
    named: bool = False
    """An admin has named the cells, so nothing else is read."""


def find_fields(
    inputs: Sequence[Input], own: Input | None, sample: Sequence[Any], given: Fields, for_numbers: bool
) -> tuple[Fields, list[str]]:
    """With notes on what they leave out. `own` is what the first control labels, and `given` what the options say."""
    given = given if for_numbers else Fields()
    written = [one for one in inputs if one.is_written_out and not one.question]
    paths = [name for one in written for name in one.fields]
    columns = _columns(sample, [*paths, *given.inputs, *filter(None, [given.output])])
    if not columns:
        return given, []
    if lacking := [name for name in (*given.inputs, given.output) if name and name not in columns]:
        raise InputError(f"The tasks have no field {lacking[0]!r}. They have: {', '.join(columns)[:300]}.")
    outputs = (name for name in columns if for_numbers and name.rpartition(".")[2].casefold() in OUTPUTS)
    output = given.output or next(outputs, None)
    shown = {one: _within(columns, one, output) for one in written}
    texts = [one.field for one in written if one.medium == "record" and not _is_record(one, shown[one], for_numbers)]
    shown = {one: found for one, found in shown.items() if one.field not in texts}
    joined = _for_numbers(shown, own) if for_numbers else []
    joined = joined or [
        one for one in shown if one.medium == "record" or (len(inputs) > 1 and _are_numbers(shown[one]))
    ]
    cells = given.inputs or tuple(name for name in columns if any(name in shown[one] for one in joined))
    if output and not are_inputs([columns[output]]):
        texts.append(output)
    prose = [name for name in cells if _is_prose(columns[name])]
    notes = [f"The words of {name!r} are not read: each of its values is one category." for name in prose]
    return Fields(cells, output, tuple(texts), given.named), notes


def with_fields(inputs: Sequence[Input], own: Input | None, fields: Fields) -> Iterator[Input]:
    """The inputs, with one record in the place of those that it holds, and without the output."""
    read = [*fields.inputs, *([fields.output] if fields.output and fields.output not in fields.texts else [])]
    held = [one for one in inputs if fields.named or _is_held(one, read, fields.texts)]
    if not fields.inputs and len(held) == len(inputs):
        held = []
    record = Input("record", own.field if own and own in held and not own.template else "", cells=fields.inputs)
    if fields.inputs:
        tables = tuple(one.field for one in held if one.medium == "record" and not fields.named)
        yield replace(record, tables=tables, output=fields.output) if tables else record
    for one in inputs:
        if one not in held:
            is_text = one.medium == "record" and one.field in fields.texts
            yield replace(one, medium="text", form="table") if is_text else one


def _is_held(one: Input, read: Sequence[str], texts: Sequence[str]) -> bool:
    if not one.is_written_out or one.question or one.field in texts:
        return False
    return all(any(is_within(cell, [name]) for cell in read) for name in one.fields)


def _for_numbers(shown: dict[Input, Columns], own: Input | None) -> list[Input]:
    """A number is estimated from categories too, if they are shown with numbers, in a table or in a sentence."""
    plain = [one for one in shown if one.medium == "record" or not any(map(_is_prose, shown[one].values()))]
    if own is None or own.medium == "record":
        return plain if any(one.medium == "record" for one in plain) or len(plain) == len(shown) else []
    columns = [column for found in shown.values() for column in found.values()]
    is_tabular = are_inputs(columns) or (own.template is not None and not any(map(_is_prose, columns)))
    return list(shown) if own.medium == "text" and own in shown and is_tabular else []


def _is_record(table: Input, columns: Columns, for_numbers: bool) -> bool:
    """Whether a <Table> shows named cells and no prose. For numbers, it may have some prose beside other cells."""
    prose = [_is_prose(column) for name, column in columns.items() if name != table.field]
    if not prose:
        return all(map(is_blank, columns.get(table.field, ())))
    return not (all(prose) if for_numbers else any(prose))


def _within(columns: Columns, one: Input, output: str | None) -> Columns:
    found = {name: column for name, column in columns.items() if name != output and is_within(name, one.fields)}
    has_cells = one.medium == "record" and len(found) > 1  # a task without its table leaves a column of that name
    return {name: column for name, column in found.items() if not (has_cells and name == one.field)}


def _are_numbers(columns: Columns) -> bool:
    return bool(columns) and all(are_inputs([column]) for column in columns.values())


def _columns(sample: Sequence[Any], paths: Sequence[str]) -> Columns:
    """The tasks' values by field, and at those `paths` that lead to some. A table's cells are called `field.cell`."""
    tasks = [with_tables(data) for data in sample if isinstance(data, dict)]
    names = [cell for data in tasks for name in data for cell in cells_of(data, name)]
    names += [cell for path in paths for data in tasks if at(data, path) is not None for cell in cells_of(data, path)]
    return {name: [at(data, name) for data in tasks] for name in dict.fromkeys(names)}


def _is_prose(column: Sequence[Any]) -> bool:
    filled = [value for value in column if not is_blank(value)]
    return sum(len(str(value).split()) for value in filled) > LONGEST_CATEGORY * len(filled)
