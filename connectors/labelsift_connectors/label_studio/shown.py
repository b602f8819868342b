"""What each tag of a label config shows of a task, found as Label Studio's editor finds it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from labelsift_connectors.label_studio.inputs import ENCODINGS, INDEX, VARIABLE, Input, fields_in
from labelsift_connectors.label_studio.structures import parse_html
from labelsift_connectors.label_studio.tags import Node

_TEXTS = ("header", "markdown", "panel", "textarea", "choice", "label")
_LIKE = {"audioplus": "audio", "chat": "paragraphs", "dialog": "paragraphs", "list": "paragraphs"}
"""Tags that show the same medium as another."""
_TURNS = {"chat": ("role", "content"), "dialog": ("name", "text"), "list": ("title", "body", "html")}
_EMBEDS = {"img": "image", "video": "video", "audio": "audio", "embed": "pdf"}


class Shows(NamedTuple):
    """A tag that shows an input, in lower case, and that input's medium."""

    tag: str
    medium: str
    by_url: bool


class Unread(NamedTuple):
    """Something of a task that annotators see, and we cannot read."""

    fields: list[str]
    cause: str

    def __str__(self) -> str:
        return f"{', '.join(f'${name}' for name in self.fields)} ({self.cause})"


def shown_by(tag: Node, tags: Sequence[Node], media: Sequence[Shows]) -> list[Input | Unread]:
    """Nothing, if the tag looks the same in every task."""
    return [_repeatable(one) for one in _shown_by(tag, tags, media) if one.fields]


def _shown_by(tag: Node, tags: Sequence[Node], media: Sequence[Shows]) -> Iterator[Input | Unread]:
    own = tag.attributes
    like = "text" if tag.type in _TEXTS else _LIKE.get(tag.type)
    if shows := next((one for name in (tag.type, like) for one in media if one.tag == name), None):
        yield from _object(tag, tags, shows)
    elif tag.type in ("choices", "taxonomy") or tag.type.endswith("labels"):
        yield replace(_input("text", tag.value), form="options")
        yield Unread(fields_in(own.get("apiurl", "")), f"the choices that a <{tag.tag}> fetches")
    elif tag.type not in ("style", "view"):
        yield Unread(fields_in(f"{tag.value} {own.get('data', '')}"), f"in a <{tag.tag}>")


def _object(tag: Node, tags: Sequence[Node], shows: Shows) -> Iterator[Input | Unread]:
    own = tag.attributes
    value_type = own.get("valuetype", "url" if shows.medium == "series" else "")
    by_url = shows.by_url or "url" in re.split(r"\W", value_type)  # a <Table> may have "csv|url"
    encoding = own.get("encoding") if own.get("encoding") in ENCODINGS else None
    found = replace(_input(shows.medium, tag.value, by_url), encoding=encoding)
    if odd := "resolver" if "resolver" in own else "encoding" if encoding and by_url else None:
        yield Unread(found.fields, f'in a <{tag.tag}> with {odd}="{own[odd]}"; put what it shows in the tasks\' data')
    elif shows.medium == "image" and own.get("valuelist"):
        yield replace(_input("images", own["valuelist"], by_url), many=True)
    elif shows.medium == "html" and found.template and not (by_url or encoding):
        yield from _inline_html(found.template)
    elif shows.medium == "dialogue":
        yield replace(found, keys=_TURNS.get(tag.type, (own.get("namekey", "author"), own.get("textkey", "text"))))
        yield _input("audio", own.get("audiourl", ""), by_url=True)
    elif shows.medium == "record" and (value_type not in ("", "json") or found.template or INDEX in found.field):
        yield replace(found, medium="text", form=None if by_url else "table")
    elif shows.medium == "series" and not (tag.value or by_url):  # its columns are fields of the task
        columns = [own.get("timecolumn"), *(one.attributes.get("column") for one in tags if tag in one.around)]
        yield replace(found, cells=tuple(filter(None, columns)))
    else:
        yield found


def _input(medium: str, value: str, by_url: bool = False) -> Input:
    """It has no `fields` if the value names none."""
    if VARIABLE.fullmatch(value) or not fields_in(value):
        return Input(medium, value[1:] if VARIABLE.fullmatch(value) and not _is_price(value) else "", by_url)
    field = value[1:] if re.fullmatch(r"\$\S+", value) else value  # a field may be called `my-text`
    return Input(medium, field, by_url, template=value)


def _is_price(value: str) -> bool:
    return bool(re.fullmatch(r"\$\d+\.\d+", value))


def _inline_html(markup: str) -> Iterator[Input | Unread]:
    """HTML in the config itself. A field that it embeds as a picture, a sound, a video or a PDF is read as that."""
    page = parse_html(markup)
    for element in page.xpath("//*[@src | @data]"):
        name = "src" if "src" in element.attrib else "data"
        if medium := _embedded(element):
            yield _input(medium, element.attrib.pop(name).partition("#")[0], by_url=True)
    written = fields_in(" ".join(page.xpath("//text()")))
    if written:
        yield _input("html", markup)
    linked = [name for name in fields_in(" ".join(page.xpath("//@*"))) if name not in written]
    yield Unread(linked, "a link or another attribute in a <HyperText>")


def _embedded(element: Any) -> str | None:
    tag = element.getparent().tag if element.tag == "source" else element.tag
    is_pdf = tag in ("iframe", "object") and "pdf" in " ".join(element.attrib.values()).lower()
    stated = element.get("type", "").partition("/")[0]
    return stated if stated in ("image", "audio", "video") else "pdf" if is_pdf else _EMBEDS.get(tag)


def _repeatable(one: Input | Unread) -> Input | Unread:
    """The items of a <Repeater> are one input: their texts joined, or their pictures as a list."""
    if isinstance(one, Unread) or INDEX not in one.field:
        return one
    if one.medium in ("image", "images"):
        return replace(one, medium="images", many=True)
    if one.by_url or one.encoding or one.medium == "series":
        return Unread(one.fields, "a file for each item of a <Repeater>; import each item as a task of its own")
    return one
