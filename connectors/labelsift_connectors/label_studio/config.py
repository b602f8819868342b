"""Find the controls that we can serve in a label config."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from labelsift_connectors.errors import InputError
from labelsift_connectors.label_studio.controls import CODECS
from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.label_studio.inputs import Input

SERVED = (
    "labelsift serves <Choices> with fixed options (single-choice or multiple) on an <Image> or <Text>, <Labels> on a "
    "<Text> (entities, or answers to a question), and <Number> or <Rating> on an <Image>, <Text> or <Table>."
)


class Shows(NamedTuple):
    """A tag that shows an input, in lower case, and that input's medium."""

    tag: str
    medium: str
    by_url: bool


def warm_up() -> None:
    """Import the parser now, so that `/setup` need not."""
    import label_studio_sdk.label_interface  # noqa: F401


@lru_cache(maxsize=64)
def served_controls(label_config: str, media: tuple[Shows, ...], name: str | None = None) -> tuple[Control, ...]:
    """At least one; otherwise `InputError` says why not."""
    from label_studio_sdk.label_interface import LabelInterface  # a second to import

    try:
        interface = LabelInterface(label_config)
        inputs = {tag.name: _input(tag, media) for tag in interface.objects}
        found = {tag.name: _examine(tag, inputs, label_config) for tag in interface.controls}
    except Exception as error:  # the parser raises its own, lxml's and pydantic's errors
        raise InputError(f"The label config cannot be read ({type(error).__name__}). {SERVED}") from None
    if name is not None:
        if name not in found:
            raise InputError(f"The label config has no control {name!r}. It has: {', '.join(found) or 'none'}.")
        found = {name: found[name]}
    served = [control for control in found.values() if isinstance(control, Control)]
    if not served:
        causes = "; ".join(f"{tag!r} {cause}" for tag, cause in found.items()) or "it has no control tag"
        raise InputError(f"This label config cannot be served: {causes}. {SERVED}")
    return tuple(served)


def _input(tag: Any, media: tuple[Shows, ...]) -> Input:
    """One of a medium that we do not know is named by its tag."""
    own = _attributes(tag)
    shows = next((one for one in media if one.tag == tag.tag.lower()), Shows("", f"<{tag.tag}>", False))
    field = re.fullmatch(r"\$(\S+)", own.get("value", ""))
    return Input(shows.medium, field[1] if field else "", shows.by_url or own.get("valuetype") == "url")


def _examine(tag: Any, inputs: dict[str, Input], label_config: str) -> Control | str:
    """The control, or why it cannot be served."""
    own, others = _attributes(tag), dict(inputs)
    if (parse := CODECS.get(tag.tag.lower())) is None:
        return f"is a <{tag.tag}>"
    if own.get("perregion") == "true" or own.get("peritem") == "true":
        return "labels parts of a task"
    if tag.dynamic_value:
        return "takes its choices from each task's data"
    if len(tag.to_name) != 1 or (labelled := others.pop(tag.to_name[0], None)) is None:
        return "does not label exactly one tag"
    if labelled.medium.startswith("<"):
        return f"labels a {labelled.medium}"
    classes = {name: tag.labels_attrs[name].attr.get("value", name) for name in tag.labels or ()}
    if len(set(classes.values())) < len(classes):  # only their aliases tell them apart
        classes = {name: name for name in classes}
    return parse(Tag(tag.tag.lower(), tag.name, tag.to_name[0], own, labelled, classes, others, label_config))


def _attributes(tag: Any) -> dict[str, str]:
    return {name.lower(): value for name, value in tag.attr.items()}
