"""`visibleWhen`: whether the editor asked a control's question at all."""

from dataclasses import dataclass
from typing import Any

from labelsift_connectors.label_studio.tags import Node, options_of, stored_as

_HEEDING = ("view", "choices", "taxonomy")


@dataclass(frozen=True)
class Condition:
    when: str
    """`choice-selected`, `choice-unselected` or `region-selected`."""
    control: str | None
    """The one whose choices count; None for any."""
    choices: tuple[str, ...]
    """As results hold them; empty for any."""

    def holds(self, items: list[dict[str, Any]]) -> bool:
        """For the items of a result. They do not show whether a region was ever selected, so that never holds."""
        if self.when == "region-selected":
            return False
        values = [item["value"] for item in items if self.control in (None, item.get("from_name"))]
        lists = [found for value in values if isinstance(found := value.get("choices", value.get("taxonomy")), list)]
        chosen = [one[-1] if one and isinstance(one, list) else one for found in lists for one in found]
        selected = any(not self.choices or one in self.choices for one in chosen)
        return selected == (self.when == "choice-selected")


def conditions_of(tag: Node, tags: list[Node]) -> tuple[Condition, ...]:
    """Those of the tag and of the views around it. The editor heeds none on <Labels>, <Number> or <Rating> itself."""
    found = (_condition(one.attributes, tags) for one in (*tag.around, tag) if one.type in _HEEDING)
    return tuple(filter(None, found))


def _condition(attributes: dict[str, str], tags: list[Node]) -> Condition | None:
    when, name, value = (attributes.get(key) or None for key in ("visiblewhen", "whentagname", "whenchoicevalue"))
    if when is None:
        return Condition("choice-selected", None, (value,)) if value else None
    if when not in ("choice-selected", "choice-unselected", "region-selected"):
        return None
    aliases = {one.value: stored_as(one) for tag in tags if tag.name == name for one in options_of(tag, tags)}
    return Condition(when, name, tuple(aliases.get(one, one) for one in value.split(",")) if name and value else ())
