"""Find the controls that we can serve in a label config. Each is read as annotators see it, or refused."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from labelsift_connectors.errors import InputError
from labelsift_connectors.label_studio.controls import CODECS
from labelsift_connectors.label_studio.controls.base import Control, Tag, second_input
from labelsift_connectors.label_studio.controls.conditions import conditions_of
from labelsift_connectors.label_studio.inputs import ENCODINGS, VARIABLE, Input, fields_in, is_within
from labelsift_connectors.label_studio.tags import Node, options_of, parse_tags, stored_as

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


def control_names(label_config: str) -> list[str]:
    """Of all its controls, whether we can serve them or not."""
    return [tag.name for tag in _controls(_tags(label_config))]


@lru_cache(maxsize=64)
def served_controls(
    label_config: str, media: tuple[Shows, ...], name: str | None = None, ignored: tuple[str, ...] = ()
) -> tuple[Control, ...]:
    """At least one; otherwise `InputError` says why not. `ignored` are the fields that an admin lets us pass over."""
    tags = _tags(label_config)
    found = {tag.name: _examine(tag, tags, media, ignored) for tag in _controls(tags)}
    if name is not None and name not in found:
        raise InputError(f"The label config has no control {name!r}. It has: {', '.join(found) or 'none'}.")
    served = {control.name: control for control in found.values() if isinstance(control, Control)}
    if wanted := tuple(control for control in served.values() if name in (None, control.name)):
        return wanted
    causes = "; ".join(f"{tag!r} {cause}" for tag, cause in found.items() if name in (None, tag))
    other = f" To serve another control, add --set control={next(iter(served))}." if served else ""
    raise InputError(f"This label config cannot be served: {causes or 'it has no control tag'}.{other} {SERVED}")


@lru_cache(maxsize=64)
def _tags(label_config: str) -> list[Node]:
    try:
        return parse_tags(label_config)
    except Exception as error:
        raise InputError(f"The label config cannot be read ({type(error).__name__}). {SERVED}") from None


def _controls(tags: list[Node]) -> list[Node]:
    return [tag for tag in tags if tag.name and tag.attributes.get("toname") and tag.type != "filter"]


def _examine(tag: Node, tags: list[Node], media: tuple[Shows, ...], ignored: tuple[str, ...]) -> Control | str:
    """The control, or why it cannot be served."""
    if (parse := CODECS.get(tag.type)) is None:
        return f"is a <{tag.tag}>"
    if cause := _obstacle(tag, options_of(tag, tags)):
        return cause
    labelled = next((one for one in tags if one.name == tag.attributes["toname"] and one is not tag), None)
    if labelled is None:
        return "does not label exactly one tag"
    if isinstance(own := _input(labelled, media), str):
        return own
    shown = [(field, one) for one in tags for field in one.fields if not is_within(field, ignored)]
    conditions = conditions_of(tag, tags), conditions_of(labelled, tags)
    control = parse(Tag(tag, own, _classes(options_of(tag, tags)), shown, *conditions))
    if isinstance(control, str):
        return control
    if unread := control.unread([field for field, _ in shown]):
        return second_input(unread) + control.hint
    return control.noting(*_notes(tag, tags, control, ignored))


def _obstacle(tag: Node, options: list[Node]) -> str | None:
    own = tag.attributes
    if "true" in (own.get("perregion"), own.get("peritem")):
        return "labels parts of a task"
    if tag.is_inside("repeater"):
        return "is asked once for each item of a <Repeater> (import each item as a task of its own)"
    if tag.value.startswith("$") or own.get("apiurl"):
        return "takes its choices from each task's data"
    if own.get("allownested") == "true":
        return "has nested choices (list them on one level, and remove allowNested)"
    for option in options:  # a <Label> stores its value as it is written, and a <Choice> as it is shown
        if option.type == "choice" and not option.attributes.get("alias") and VARIABLE.search(option.value):
            return f"has the choice {option.value!r}, which is stored as each task's data fills it (give it an alias)"
    return None


def _input(tag: Node, media: tuple[Shows, ...]) -> Input | str:
    """What the tag shows, or why we cannot read it. Its `field` is empty if its value names none."""
    own = tag.attributes
    if (shows := next((one for one in media if one.tag == tag.type), None)) is None:
        return f"labels a <{tag.tag}>"
    by_url = shows.by_url or own.get("valuetype") == "url"
    encoding = own.get("encoding") if own.get("encoding") in ENCODINGS else None
    for name, is_odd in (
        ("resolver", "resolver" in own),
        ("encoding", encoding and by_url),
        ("valueType", shows.medium == "record" and own.get("valuetype", "json") != "json"),
    ):
        if is_odd:
            return f'labels a <{tag.tag}> with {name}="{own[name.lower()]}" (put what it shows in the tasks\' data)'
    value = "" if "valuelist" in own else tag.value
    if VARIABLE.fullmatch(value) or not fields_in(value):
        return Input(shows.medium, value[1:] if VARIABLE.fullmatch(value) else "", by_url, encoding=encoding)
    field = value[1:] if re.fullmatch(r"\$\S+", value) else value  # a field may be called `my-text`
    return Input(shows.medium, field, by_url, template=value, encoding=encoding)


def _classes(options: list[Node]) -> dict[str, str]:
    classes = {stored_as(one): one.value or stored_as(one) for one in options if not one.is_inside("choice")}
    is_unclear = len(set(classes.values())) < len(classes)  # only their aliases tell them apart
    return {name: name for name in classes} if is_unclear else classes


def _notes(tag: Node, tags: list[Node], control: Control, ignored: tuple[str, ...]) -> Iterator[str]:
    others = [f"{one.name!r} (<{one.tag}>)" for one in _controls(tags) if one is not tag and one.type != "relations"]
    if others:
        yield f"Only {tag.name!r} is learned and orders the queue. Other controls are ignored: {', '.join(others)}."
    if any(one.type == "relations" for one in tags):
        yield "Relations are ignored: they are neither learned nor pre-filled, and do not affect the order."
    read = control.inputs[0].fields
    passed = [field for one in tags for field in one.fields if is_within(field, ignored) and not is_within(field, read)]
    if passed:
        names = ", ".join(f"${field}" for field in dict.fromkeys(passed))
        yield f"Annotators see {names}, which `ignore_fields` leaves out. Tasks that differ only there count as copies."
    if control.conditions:
        yield f"{tag.name!r} is not always shown. An annotation in which it may have been hidden gives it no label."
    if any(one.is_inside("choice") for one in options_of(tag, tags)):
        yield "Choices inside other choices are ignored, as the editor hides them without allowNested."
