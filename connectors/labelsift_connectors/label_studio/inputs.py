"""An input: where a task's data holds something that the annotator sees."""

import json
from dataclasses import dataclass
from typing import Any

from labelsift_connectors.fields import record
from labelsift_connectors.labels import with_question


@dataclass(frozen=True)
class Input:
    medium: str
    field: str
    by_url: bool = False
    question: str | None = None
    """The field of a question that is asked about it."""
    cells: tuple[str, ...] = ()
    """For a record: the fields that it is made of."""

    @property
    def name(self) -> str:
        return f"{self.field} {self.medium}"

    def value(self, data: Any) -> str | None:
        """The task's text or fields, or the address of its file."""
        if not isinstance(data, dict):
            return None
        if self.medium == "record":
            return record({name: at(data, name) for name in self.cells})
        found = at(data, self.field)
        text = as_text(data.get("$undefined$") if found is None else found)  # uploaded before the config was saved
        if self.question is None or text is None:
            return text
        return with_question(as_text(at(data, self.question)) or "", text)


def at(data: Any, path: str) -> Any:
    for step in [path] if isinstance(data, dict) and path in data else path.split("."):
        data = data.get(step) if isinstance(data, dict) else None
    return data


def as_text(found: Any) -> str | None:
    if found is None or isinstance(found, str):
        return found and found.encode("utf-8", "replace").decode()
    return json.dumps(found)
