"""Tags that say of each token whether it is in an entity, such as `B-PER`, in the ways that people spell them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

OUTSIDE = frozenset(("O", "o", "0", ""))
MARKS = tuple("BIMESLU")  # begin; inside, or middle; end; single; and last and unit, which mean the same as those two
UNNAMED = "entity"  # the class, where the tags are only B, I and O
_FILLER = re.compile(r"X|PAD|\[\w+\]|<.+>")  # for padding, and for the later tokens of a word
_BEFORE = re.compile(r"(?P<mark>[A-Z](?=-)|[BIMESLU])[-_:](?P<name>.+)", re.IGNORECASE)
_AFTER = re.compile(r"(?:(?P<name>.+)[-_:])?(?P<mark>[BIMESLU])", re.IGNORECASE)


class Tag(NamedTuple):
    name: str
    """Its class; empty outside all entities."""
    mark: str = ""
    """The letter for the token's place in its entity, as a capital."""

    @property
    def opens(self) -> bool:
        return self.mark in ("B", "S", "U")

    @property
    def closes(self) -> bool:
        return self.mark in ("E", "L", "S", "U")


def read_tags(tags: Iterable[str]) -> dict[str, Tag]:
    """What each means. They are judged together, since `E-MAIL` or `TYPE_B` may be just the name of a class."""
    inner = (every := set(tags)) - OUTSIDE
    telling = {tag for tag in inner if not _FILLER.fullmatch(tag)}
    before, after = _marked(telling, _BEFORE), _marked(telling, _AFTER)
    if joints := {tag[1] for tag in before if tag[0] in "BI"}:  # beside `B-PER`, `E_MAIL` is a name
        before = {written: tag for written, tag in before.items() if written[1] in joints}
    begun, continued = ({tag.name for tag in after.values() if tag.mark in marks} for marks in ("B", "IM"))
    is_usual = len(before) == len(telling) and all(tag.mark in "BI" for tag in before.values())  # as is `B-TYPE_I`
    if len(after) == len(telling) and begun & continued and not is_usual:
        marked = after
    elif joints or (len(before) == len(telling) and any(tag.mark not in "ELM" for tag in before.values())):
        marked = before
    else:
        marked = {}
    return {tag: marked.get(tag, Tag(tag if tag in inner else "")) for tag in every}


def _marked(tags: Iterable[str], spelling: re.Pattern[str]) -> dict[str, Tag]:
    found = filter(None, map(spelling.fullmatch, tags))
    return {one[0]: Tag(one["name"] or UNNAMED, one["mark"].upper()) for one in found}


def tags_in(rows: Iterable[object]) -> dict[str, Tag]:
    """`read_tags` for all the lists among them."""
    return read_tags(str(tag) for row in rows if isinstance(row, list | tuple) for tag in row)


def are_tags(rows: Iterable[object]) -> bool:
    """Whether the lists among them can only be tags, and not the classes of a multi-label task."""
    found = tags_in(rows)
    inner = {written: tag for written, tag in found.items() if tag.name}
    has_scheme = "O" in found or {"B", "I"} <= {tag.mark for tag in inner.values()}
    are_letters = all(len(written) == 1 for written in inner) and not has_scheme  # such as the sizes S, M and L
    return 0 < len(inner) < len(found) and all(tag.mark in MARKS for tag in inner.values()) and not are_letters


def spans_of(tokens: Sequence[str], tags: Sequence[str], meanings: Mapping[str, Tag]) -> list[tuple[int, int, str]]:
    """The entities, as spans of the tokens joined by spaces."""
    spans: list[tuple[int, int, str]] = []
    start, before = 0, Tag("")
    for token, written in zip(tokens, tags, strict=True):
        tag = meanings[written]
        if tag.name and tag.name == before.name and not (tag.opens or before.closes):
            spans[-1] = (spans[-1][0], start + len(token), tag.name)
        elif tag.name:
            spans.append((start, start + len(token), tag.name))
        start, before = start + len(token) + 1, tag
    return spans
