"""Form fields, made from the declarations of options.

A form sends each field twice: as it was first shown (`was.KEY`), and as it is now. So we can tell what this admin has
changed, and leave alone what someone else has changed meanwhile.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from labelsift import options
from labelsift.core import InputError, Options


@dataclass
class Input:
    key: str
    label: str
    help: str
    default: str
    stored: str
    choices: tuple[str, ...] = ()
    is_switch: bool = False
    value: str = ""
    error: str = ""
    overtaken: bool = False
    """Someone else has saved another value since this admin's page was shown."""

    def fill(self, typed: Mapping[str, str], kind: str) -> "Input":
        """With the checked value that the admin has `typed`, or else with what is stored."""
        was = typed.get(f"was.{self.key}")
        sent = typed.get(self.key, "false" if self.is_switch else "").strip() or self.default
        self.value = self.stored if was is None or sent == was.strip() else sent
        self.overtaken = self.value != self.stored and was != self.stored
        try:
            options.merge({}, self.changes)
            options.require_fit(self.changes, kind)
        except InputError as error:
            cause = str(error).partition(" is not valid: ")[2] or str(error)
            self.error = cause[0].upper() + cause[1:]
        return self

    @property
    def changes(self) -> dict[str, str]:
        """The default is saved as empty, so that only what an admin has chosen is stored."""
        return {} if self.value == self.stored else {self.key: "" if self.value == self.default else self.value}


def inputs(
    declared: type[Options], stored: Mapping[str, Any], *, prefix: str = "", only: Iterable[str] = ()
) -> list[Input]:
    """A field for each option, still to be filled."""
    found = []
    for name in only or declared.model_fields:
        field, key = declared.model_fields[name], prefix + name
        default = _text(field.get_default(call_default_factory=True))
        value = _text(stored[key]) if key in stored else default
        choices = tuple(map(str, get_args(field.annotation))) if get_origin(field.annotation) is Literal else ()
        label = field.title or name.replace("_", " ").capitalize()
        found.append(Input(key, label, field.description or "", default, value, choices, field.annotation is bool))
    return found


def _text(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
