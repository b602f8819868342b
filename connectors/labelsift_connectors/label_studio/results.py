"""The items of an annotation's or a prediction's result, as the editor would have stored them."""

from typing import Any

from labelsift_connectors.label_studio.regions import NAMES

LISTS = frozenset(("choices", "taxonomy", *NAMES))
"""The keys under which a value has its classes."""


def items_of(result: Any) -> list[dict[str, Any]]:
    items = result if isinstance(result, list) else []
    return [_listed(item) for item in items if isinstance(item, dict) and isinstance(item.get("value"), dict)]


def _listed(item: dict[str, Any]) -> dict[str, Any]:
    """Label Studio imports a script's lone class where the editor would store a list."""
    value = item["value"]
    if not (lone := [key for key in LISTS & value.keys() if not isinstance(value[key], list)]):
        return item
    return item | {"value": value | {key: [] if value[key] in (None, "") else [value[key]] for key in lone}}


def all_of(values: list[dict[str, Any]], key: str) -> list[Any]:
    """The classes of all the values. The editor stores one item for them, but a script may store one for each.

    A value that holds something else in place of `key` gives None, which is no class of any config.
    """
    return [name for value in values if value for name in value.get(key, [None])]
