"""An input: where a task's data holds something that the annotator sees."""

import base64
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from labelsift_connectors.fields import record
from labelsift_connectors.label_studio import structures
from labelsift_connectors.labels import with_question
from labelsift_connectors.strings import without_surrogates

VARIABLE = re.compile(r"\$([\w\[\].{}]+)")
"""What the editor replaces with a task's data, in the value of any tag."""
ENCODINGS = {"base64": "latin-1", "base64unicode": "utf-8"}
"""For each `encoding` of a tag, how the editor takes the decoded bytes."""
INDEX = "{{idx}}"
"""Stands for the number of each item of a <Repeater>."""


@dataclass(frozen=True)
class Input:
    medium: str
    field: str
    by_url: bool = False
    question: str | None = None
    """The field of a question that is asked about it."""
    cells: tuple[str, ...] = ()
    """For a record or a series: the fields that it is made of, unless it is all of `field`."""
    tables: tuple[str, ...] = ()
    """For a record: the fields of which it also takes any further cells, which the first tasks did not have."""
    output: str | None = None
    """For a record: the one cell that is under test, and so is no input."""
    template: str | None = None
    """The tag's value, if that is more than one field's name, as "Review: $text" is."""
    encoding: str | None = None
    many: bool = False
    """Its value is a JSON list of addresses."""
    keys: tuple[str, ...] = ()
    """For a dialogue: the key of each turn's author, and then those of its text."""
    form: Literal["options", "table"] | None = None
    """For a text: the structure that it is written out from."""
    optional: bool = False
    """It stands beside what is labelled, so a task that lacks it is read with it empty."""

    @property
    def name(self) -> str:
        return f"{self.field} {self.medium}"

    @property
    def fields(self) -> list[str]:
        """All that it reads."""
        is_one = self.template is None or re.fullmatch(r"[\w-]+", self.field)
        own = self.cells or ([_outside_repeater(self.field)] if is_one else fields_in(self.template or ""))
        return list(dict.fromkeys(filter(None, (*own, self.question))))

    @property
    def is_written_out(self) -> bool:
        """Whether annotators read its fields as they stand in the data, once each."""
        is_coded = self.by_url or self.encoding or self.form or INDEX in self.field
        return self.medium in ("text", "html", "record") and not is_coded

    @property
    def wanted(self) -> str:
        """What a task without a `value` lacks, in words."""
        names = " or ".join(repr(name) for name in self.fields if name != self.question)
        if self.many or self.keys:
            return f"list in {names}"
        return f"{names} in {self.encoding}" if self.encoding else names

    def value(self, data: Any) -> str | None:
        """The task's text or fields, or the address of its file."""
        if not isinstance(data, dict):
            return None
        if self.medium == "record":
            tables = with_tables(data)
            names = [*(self.cells or cells_of(tables, self.field))]
            names += [one for name in self.tables for one in cells_of(tables, name) if one not in (name, self.output)]
            return record({name: at(tables, name) for name in names})
        found = self._found(data)
        if found is None and self.optional:
            return "[]" if self.keys else ""
        text = self._as_text(data.get("$undefined$") if found is None else found)  # uploaded before there was a config
        if self.encoding and text is not None:
            text = _decoded(text, ENCODINGS[self.encoding])
        if self.question is None or text is None:
            return text
        return with_question(as_text(at(data, self.question)) or "", text)

    def _found(self, data: dict[str, Any]) -> Any:
        if self.cells:
            return {name: data[name] for name in self.cells if name in data} or None
        if INDEX in self.field:
            items = [_shown(value, data) for value in _repeated(self.template or f"${self.field}", data)]
            items = [one for item in items if item for one in (item if isinstance(item, list) else [item])]
            is_list = self.many or self.keys or self.form
            return (items if is_list else "\n".join(as_text(item) or "" for item in items)) or None
        found = at(data, self.field)
        return _filled(self.template, data) if found is None and self.template else found

    def _as_text(self, found: Any) -> str | None:
        if self.many:
            found = structures.addresses(found)
        elif self.keys and not self.by_url:
            found = structures.turns(found, *self.keys)
        elif self.form and found is not None:
            found = structures.options(found) if self.form == "options" else structures.table(found)
        return as_text(found)


def fields_in(value: str) -> list[str]:
    """The fields that a tag with this value shows. A price, such as $5, is none; a Repeater's item is its list."""
    names = map(_outside_repeater, VARIABLE.findall(value))
    return list(dict.fromkeys(name for name in names if re.match(r"[^\W\d]", name)))


def is_called(stored: str, name: str) -> bool:
    """Whether a result's `from_name` is that of a tag with this name. A <Repeater> puts numbers into it."""
    return stored == name or (
        INDEX in name and bool(re.fullmatch(r"\d+".join(map(re.escape, name.split(INDEX))), stored))
    )


def is_within(field: str, others: Iterable[str]) -> bool:
    """Whether it is one of the `others`, or a part of one."""
    return any(field == other or field.startswith((f"{other}.", f"{other}[")) for other in others)


def at(data: Any, path: str) -> Any:
    """As the editor finds `a.b`, `a[0].b` and `a.0.b`; None if there is no such thing."""
    if isinstance(data, dict) and path in data:  # a name may hold dots and brackets too
        return data[path]
    step, *rest = re.split(r"\]?[.\[]|\]$", path, maxsplit=1)
    if isinstance(data, list):
        found = data[int(step)] if step.isdecimal() and int(step) < len(data) else None
    else:
        found = data.get(step) if isinstance(data, dict) else None
    return at(found, rest[0]) if any(rest) and found is not None else found


def with_tables(data: dict[str, Any]) -> dict[str, Any]:
    """With each JSON object that came as a string, as in a CSV file, opened as a <Table> opens it."""
    opened = dict(data)
    for name, value in data.items():
        if isinstance(value, str) and value.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                opened[name] = json.loads(value)
    return opened


def cells_of(data: dict[str, Any], path: str) -> list[str]:
    """The paths of the cells of the object at `path`; for anything else, that path itself."""
    found = at(data, path)
    return [f"{path}.{cell}" for cell in found] if isinstance(found, dict) else [path]


def as_text(found: Any) -> str | None:
    if found is None or isinstance(found, str):
        return found and without_surrogates(found)
    return without_surrogates(json.dumps(found, ensure_ascii=False))


def _outside_repeater(name: str) -> str:
    return name.partition("{")[0].rstrip("[.")


def _repeated(value: str, data: dict[str, Any]) -> list[str]:
    """The value of a tag in a <Repeater>, once for each item."""
    path = next((name for name in VARIABLE.findall(value) if INDEX in name), None)
    if path is None:
        return [value]
    items = at(data, _outside_repeater(path))

    def numbered(n: int) -> str:
        return VARIABLE.sub(lambda match: match[0].replace(INDEX, str(n), 1), value)

    return [one for n in range(len(items) if isinstance(items, list) else 0) for one in _repeated(numbered(n), data)]


def _shown(value: str, data: dict[str, Any]) -> Any:
    return at(data, value[1:]) if VARIABLE.fullmatch(value) else _filled(value, data)


def _filled(template: str, data: dict[str, Any]) -> str | None:
    """The text that the editor shows, since spans count their offsets in it. None if the data has no part of it."""
    if all(at(data, name) is None for name in fields_in(template)):
        return None

    def shown(name: str) -> str:
        found = at(data, name)
        if found is None:
            return "null" if name in data else "undefined"
        return _as_in_javascript(found)

    return VARIABLE.sub(lambda match: shown(match[1]), template)


def _as_in_javascript(found: Any) -> str:
    if isinstance(found, list):
        return ",".join(map(_as_in_javascript, found))
    return as_text(int(found) if isinstance(found, float) and found.is_integer() else found) or ""


def _decoded(text: str, encoding: str) -> str | None:
    packed = "".join(text.split()).rstrip("=")
    try:
        return base64.b64decode(packed + "=" * (-len(packed) % 4), validate=True).decode(encoding)
    except ValueError:
        return None
