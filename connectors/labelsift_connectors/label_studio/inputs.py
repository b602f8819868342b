"""An input: where a task's data holds something that the annotator sees."""

import base64
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from labelsift_connectors.fields import record
from labelsift_connectors.labels import with_question

VARIABLE = re.compile(r"\$([\w\[\].{}]+)")
"""What the editor replaces with a task's data, in the value of any tag."""
ENCODINGS = {"base64": "latin-1", "base64unicode": "utf-8"}
"""For each `encoding` of a tag, how the editor takes the decoded bytes."""


@dataclass(frozen=True)
class Input:
    medium: str
    field: str
    by_url: bool = False
    question: str | None = None
    """The field of a question that is asked about it."""
    cells: tuple[str, ...] = ()
    """For a record: the fields that it is made of."""
    template: str | None = None
    """The tag's value, if that is more than one field's name, as "Review: $text" is."""
    encoding: str | None = None

    @property
    def name(self) -> str:
        return f"{self.field} {self.medium}"

    @property
    def fields(self) -> list[str]:
        """All that it reads."""
        own = self.cells or (self.field, *fields_in(self.template or ""))
        return list(filter(None, (*own, self.question)))

    @property
    def wanted(self) -> str:
        """What a task without a `value` lacks, in words."""
        names = " or ".join(map(repr, fields_in(self.template or "") or [self.field]))
        return f"{names} in {self.encoding}" if self.encoding else names

    def value(self, data: Any) -> str | None:
        """The task's text or fields, or the address of its file."""
        if not isinstance(data, dict):
            return None
        if self.medium == "record":
            tables = with_tables(data)
            return record({name: at(tables, name) for name in self.cells})
        found = at(data, self.field)
        if found is None and self.template:
            found = _filled(self.template, data)
        text = as_text(data.get("$undefined$") if found is None else found)  # uploaded before the config was saved
        if self.encoding and text is not None:
            text = _decoded(text, ENCODINGS[self.encoding])
        if self.question is None or text is None:
            return text
        return with_question(as_text(at(data, self.question)) or "", text)


def fields_in(value: str) -> list[str]:
    """The fields that a tag with this value shows. A price, such as $5, is none; a Repeater's item is its list."""
    names = (name.partition("{")[0].rstrip("[.") for name in VARIABLE.findall(value))
    return list(dict.fromkeys(name for name in names if re.match(r"[^\W\d]", name)))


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


def as_text(found: Any) -> str | None:
    if found is None or isinstance(found, str):
        return found and found.encode("utf-8", "replace").decode()
    return json.dumps(found)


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
