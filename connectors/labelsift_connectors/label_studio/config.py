"""A label config's layout: the inputs that annotators see, and the level of service that each control gets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from labelsift_connectors.errors import InputError
from labelsift_connectors.label_studio.controls import CODECS
from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.label_studio.controls.conditions import conditions_of
from labelsift_connectors.label_studio.controls.ordered import ordered
from labelsift_connectors.label_studio.inputs import VARIABLE, Input, is_within
from labelsift_connectors.label_studio.records import Fields, with_fields
from labelsift_connectors.label_studio.shown import Shows, Unread, shown_by
from labelsift_connectors.label_studio.tags import Node, accepts, options_of, parse_tags

READ = (
    "labelsift reads the fields that a config shows as text, HTML, pictures, dialogues, lists, tables, time series, "
    'PDFs, audio or video, as in <Text name="text" value="$text"/>.'
)
_UNSEEN = "Tasks that differ only there count as copies."
NO_CONTROL = "queue"
"""The name of the ordered control that stands in where a config has none."""


@dataclass(frozen=True)
class Layout:
    inputs: tuple[Input, ...]
    """What annotators see and we read, in the config's order."""
    controls: tuple[Control, ...]
    """At least one. Those that are learned come first."""
    unread: tuple[str, ...]
    """What annotators see and we cannot read, in words."""
    notes: tuple[str, ...]
    """All that an admin should know of what is left out, `unread` too, in sentences."""


@dataclass(frozen=True)
class Asked:
    """What a project asks of its layout, besides what its config says."""

    control: str | None = None
    """The only one to serve."""
    ignored: tuple[str, ...] = ()
    """Fields to leave out."""
    first: str | None = None
    """The control to keep at the front."""
    fields: Fields = Fields()  # noqa: RUF009, it is immutable


def warm_up() -> None:
    """Import the parser now, so that `/setup` need not."""
    import label_studio_sdk.label_interface  # noqa: F401


@lru_cache(maxsize=64)
def read_layout(label_config: str, media: tuple[Shows, ...], asked: Asked) -> Layout:
    """Raises `InputError` if no input can be read, or the config lacks the control that is asked for."""
    tags = _tags(label_config)
    found = {tag: shown_by(tag, tags, media) for tag in tags}
    marked = {name for tag in tags if tag.type == "labels" for name in tag.to_names}
    shown = {tag: list(_kept(found[tag], asked.ignored, is_marked=tag.name in marked)) for tag in tags}
    controls = _served([_examine(tag, tags, shown, found) for tag in tags if _is_control(tag)], asked)
    if asked.fields.named and controls[0].kind != "numbers":  # the option `fields` is for numbers only
        asked = replace(asked, fields=Fields())
    pointed = {one.name: _pointed_at(one, shown) for one in controls}
    labelled, own = [one for own in pointed.values() for one in own], next(iter(pointed[controls[0].name]), None)
    texts = [one for control in controls for one in control.inputs]
    distinct = _distinct([one for tag in tags for one in shown[tag]], labelled, texts)
    inputs = list(with_fields(distinct, own, asked.fields))
    inputs += [one for one in dict.fromkeys(texts) if one not in inputs]
    inputs = [_beside(one) if labelled and one not in (*labelled, *texts) else one for one in inputs]
    read = [name for one in inputs for name in one.fields]
    missed = (one for tag in tags for one in found[tag] if isinstance(one, Unread))
    unread = tuple(dict.fromkeys(str(one) for one in missed if not _all_within(one, [*read, *asked.ignored])))
    seen = [name for tag in tags for one in found[tag] for name in one.fields]
    left_out = [name for name in dict.fromkeys(seen) if not any(is_within(one, [name]) for one in read)]
    if not inputs:
        raise InputError(f"This label config cannot be served: {_no_input(unread, left_out)}. {READ}")
    learned = [one.name for one in controls if one.learned]
    controls = [
        replace(
            _with_prefill_tried(label_config, control),
            inputs=control.inputs or tuple(inputs),
            seen=tuple(inputs),
            labelled=control.inputs[0] if control.inputs else _holding(pointed[control.name], inputs),
            beside=tuple(name for name in learned if name != control.name),
            in_config=tuple(tag.name for tag in tags if _is_control(tag)),
            output=None if n else asked.fields.output,
        )
        for n, control in enumerate(controls)
    ]
    notes = dict.fromkeys(_notes(tags, controls, unread, left_out, asked))
    for name in asked.ignored:
        if not any(is_within(name, [one]) or is_within(one, [name]) for one in (*seen, *read)):
            notes[f"`ignore_fields` names ${name}, which the config does not show. Check its spelling."] = None
    return Layout(tuple(inputs), tuple(controls), unread, tuple(notes))


@lru_cache(maxsize=64)
def _tags(label_config: str) -> list[Node]:
    try:
        return parse_tags(label_config)
    except Exception as error:
        raise InputError(f"The label config cannot be read ({type(error).__name__}). {READ}") from None


def _with_prefill_tried(label_config: str, control: Control) -> Control:
    result = [item for answer in control.sample_answers() for item in control.write(answer)]
    if not result or accepts(label_config, result):
        return control
    note = f"{control.name!r} is learned but never pre-filled: Label Studio refuses predictions of its answers."
    return replace(control, prefills=False).noting(note)


def _kept(found: Sequence[Input | Unread], ignored: Sequence[str], *, is_marked: bool) -> Iterator[Input]:
    """Without the ignored fields. A text that is marked keeps any among other words, since offsets count them."""
    for one in found:
        if isinstance(one, Unread) or _all_within(one, ignored):
            continue
        if one.template and not (is_marked or one.by_url) and any(is_within(name, ignored) for name in one.fields):
            rest = VARIABLE.sub(
                lambda match: "" if is_within(match[1].rstrip("."), ignored) else match[0], one.template
            )
            yield replace(one, field=rest, template=rest)
        else:
            yield one


def _pointed_at(control: Control, shown: Mapping[Node, Sequence[Input]]) -> list[Input]:
    """What the tags of its toName show."""
    names = [name for tag in shown if tag.name == control.name for name in tag.to_names]
    return [one for name in names for tag, inputs in shown.items() if tag.name == name for one in inputs]


def _holding(pointed: Sequence[Input], inputs: Sequence[Input]) -> Input | None:
    """The first of `pointed`, or the input that has taken its place."""
    same = [one for one in inputs if one in pointed[:1]]
    alike = [one for own in pointed[:1] for one in inputs if any(is_within(name, own.fields) for name in one.fields)]
    return next(iter(same + alike), None)


def _distinct(inputs: Sequence[Input], labelled: Sequence[Input], texts: Sequence[Input]) -> list[Input]:
    """Each field is read once: as a video rather than its sound, a file rather than its address, or as it is labelled.

    `texts` are those that spans or regions are marked in. Each takes the place of its plain form, and of its question.
    """
    places = {replace(one, question=None): one for one in reversed(texts)}
    inputs = list(dict.fromkeys(places.get(one, one) for one in inputs))
    kept: list[Input] = []
    for one in sorted(inputs, key=lambda one: (one.medium != "video", not one.by_url, one not in (*texts, *labelled))):
        if one in texts or not any(_repeats(one, other) for other in kept):
            kept.append(one)
    return [one for one in inputs if one in kept]


def _repeats(one: Input, other: Input) -> bool:
    """Addresses that are built from the same fields may still be those of two files, and a list has many parts."""
    is_exact = (one.by_url and other.by_url) or "{" in one.field
    return one.field == other.field if is_exact else set(one.fields) <= set(other.fields)


def _beside(one: Input) -> Input:
    return replace(one, optional=True) if one.medium in ("text", "html", "dialogue") and not one.by_url else one


def _all_within(one: Input | Unread, names: Sequence[str]) -> bool:
    return all(is_within(name, names) for name in one.fields)


def _is_control(tag: Node) -> bool:
    return bool(tag.name and (tag.to_names or tag.type in (*CODECS, "textarea", "chat")) and tag.type != "filter")


def _examine(
    tag: Node, tags: list[Node], shown: Mapping[Node, Sequence[Input]], found: Mapping[Node, Sequence[Input | Unread]]
) -> Control:
    labelled = [one for name in tag.to_names for one in tags if one.name == name and one is not tag]
    options = options_of(tag, tags)
    if (parse := CODECS.get(tag.type)) is None:
        outcome: Control | str = f"is a <{tag.tag}>"
    elif not labelled or len(labelled) != len(tag.to_names):
        outcome = "has no toName that names another tag"
    elif any(found[one] and all(isinstance(part, Unread) for part in found[one]) for one in labelled):
        outcome = "labels something that cannot be read"
    elif not (outcome := _obstacle(tag, options)):
        conditions = conditions_of(tag, tags), conditions_of(labelled[0], tags)
        fellows = [one for one in tags if labelled[0].name in one.to_names]
        outcome = parse(Tag(tag, labelled, options, shown, *conditions, fellows))
    return ordered(tag.name, outcome, tag.type, ",".join(tag.to_names)) if isinstance(outcome, str) else outcome


def _obstacle(tag: Node, options: list[Node]) -> str:
    own = tag.attributes
    if "true" in (own.get("perregion"), own.get("peritem")):
        return "labels parts of a task"
    if tag.is_inside("repeater"):
        return "is asked once for each item of a <Repeater> (import each item as a task of its own)"
    if tag.value.startswith("$") or own.get("apiurl"):
        return "takes its choices from " + ("another server" if own.get("apiurl") else "each task's data")
    for option in options:  # a <Label> stores its value as it is written, and a <Choice> as it is shown
        if option.type == "choice" and not option.attributes.get("alias") and VARIABLE.search(option.value):
            return f"has the choice {option.value!r}, which is stored as each task's data fills it (give it an alias)"
    return ""


def _served(controls: list[Control], asked: Asked) -> list[Control]:
    wanted = [one for one in controls if asked.control in (None, one.name)]
    if asked.control is not None and not wanted:
        names = ", ".join(one.name for one in controls) or "none"
        raise InputError(f"The label config has no control {asked.control!r}. It has: {names}.")
    wanted.sort(key=lambda one: (not one.learned, one.name != asked.first))
    return wanted or [ordered(NO_CONTROL, "stands for a label config without any control")]


def _no_input(unread: Sequence[str], left_out: Sequence[str]) -> str:
    if unread:
        return f"none of its inputs can be read: {'; '.join(unread)}"
    return "`ignore_fields` leaves out all that it shows" if left_out else "it shows no field of the tasks' data"


def _notes(
    tags: list[Node], controls: list[Control], unread: Sequence[str], left_out: Sequence[str], asked: Asked
) -> Iterator[str]:
    served = [one.name for one in controls]
    if others := [f"{one.name!r} (<{one.tag}>)" for one in tags if _is_control(one) and one.name not in served]:
        yield f"Only {served[0]!r} is served, as `control` says. Other controls are ignored: {', '.join(others)}."
    if any(one.type == "relations" for one in tags):
        yield "Relations are ignored: they are neither learned nor pre-filled, and do not affect the order."
    if any(one.type == "chat" for one in tags):
        yield "A <Chat> is read as it was imported, without the messages that annotators add."
    for one in unread:
        yield f"Annotators see {one}, which cannot be read. {_UNSEEN}"
    if passed := ", ".join(f"${name}" for name in left_out if is_within(name, asked.ignored)):
        yield f"Annotators see {passed}, which `ignore_fields` leaves out. {_UNSEEN}"
    for name in left_out if asked.fields.named else ():
        if not is_within(name, [*asked.ignored, asked.fields.output or ""]):
            yield f"Annotators see ${name}, which `fields` leaves out."
    for control in controls:
        if control.conditions:
            yield f"{control.name!r} is not always shown. Where it may have been hidden, it gets no label."
        yield from control.notes
