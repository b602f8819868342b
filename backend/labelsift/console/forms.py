"""Form fields, made from the declarations of options."""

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
    value: str
    choices: tuple[str, ...]
    is_switch: bool
    error: str = ""

    @property
    def change(self) -> str:
        """Empty for the default, so that only what an admin has chosen is stored."""
        return "" if self.value == self.default else self.value


def inputs(
    declared: type[Options],
    stored: Mapping[str, Any],
    typed: Mapping[str, str] | None,
    *,
    prefix: str = "",
    only: Iterable[str] = (),
) -> list[Input]:
    """A checked field for each option, with what a browser sent (`typed`), else what is stored, else the default."""
    found = []
    for name in only or declared.model_fields:
        field, key = declared.model_fields[name], prefix + name
        switch, default = field.annotation is bool, _text(field.get_default(call_default_factory=True))
        value = _text(stored[key]) if key in stored else default
        if typed is not None:
            value = typed.get(key, "false" if switch else value).strip()
        choices = tuple(map(str, get_args(field.annotation))) if get_origin(field.annotation) is Literal else ()
        label = field.title or name.replace("_", " ").capitalize()
        one = Input(key, label, field.description or "", default, value, choices, switch)
        try:
            options.merge({}, {key: one.change})
        except InputError as error:
            cause = str(error).partition(" is not valid: ")[2] or str(error)
            one.error = cause[0].upper() + cause[1:]
        found.append(one)
    return found


def _text(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
