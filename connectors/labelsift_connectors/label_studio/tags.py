"""The tags of a label config, as Label Studio's editor takes them. The SDK's own view leaves out much that it shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lxml import etree

from labelsift_connectors.label_studio.inputs import INDEX


@dataclass(frozen=True, eq=False)
class Node:
    tag: str
    """As it is written."""
    attributes: dict[str, str]
    """By name in lower case."""
    around: tuple["Node", ...]
    """The tags that it is inside."""

    @property
    def type(self) -> str:
        return self.tag.lower()

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    @property
    def value(self) -> str:
        return self.attributes.get("value", "")

    @property
    def to_names(self) -> list[str]:
        """The names of the tags that it labels."""
        return list(filter(None, self.attributes.get("toname", "").split(",")))

    def is_inside(self, tag_type: str) -> bool:
        return any(one.type == tag_type for one in self.around)


def parse_tags(label_config: str) -> list[Node]:
    """In the order in which they are written. Raises the parser's own errors, lxml's and pydantic's."""
    from label_studio_sdk.label_interface import LabelInterface  # a second to import

    *_, root = LabelInterface(label_config).parse(label_config)
    return list(_walk(root, ()))


def accepts(label_config: str, result: list[dict[str, Any]]) -> bool:
    """Whether Label Studio would store a prediction with this result. It drops the whole row for one faulty item."""
    from label_studio_sdk.label_interface import LabelInterface

    return LabelInterface(label_config).validate_prediction({"result": result}) is True


def options_of(control: Node, tags: list[Node]) -> list[Node]:
    """Its <Choice> or <Label> tags."""
    return [one for one in tags if one.type in ("choice", "label") and control in one.around and stored_as(one)]


def stored_as(option: Node) -> str:
    """The name that results hold for a <Choice> or <Label>."""
    return option.attributes.get("alias") or option.value


def _walk(element: Any, around: tuple[Node, ...]) -> Iterator[Node]:
    attributes = {name.lower(): value for name, value in element.attrib.items()}
    children = element.findall("*")
    content = " ".join(element.xpath("text()"))
    if element.tag.lower() == "hypertext":
        content = (element.text or "") + "".join(etree.tostring(one, encoding="unicode") for one in element)
        children = []
    if not children and content.strip():
        attributes["value"] = content.strip()  # what a tag encloses takes the place of its value
    for flag in filter(None, (one.attributes.get("indexflag") for one in around)):
        attributes = {name: value.replace(flag, INDEX) for name, value in attributes.items()}
    yield (node := Node(element.tag, attributes, around))
    for child in children:
        yield from _walk(child, (*around, node))
