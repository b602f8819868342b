"""Labels and answers are strings, so that equal ones compare equal wherever they came from.

A class is its name; a set of classes, a sorted JSON list; a number, its digits; spans, a sorted JSON list of
`[start, end, class, text]` with offsets in code points; and boxes, a sorted JSON list of `[left, top, right, bottom,
class]`, to which a detection adds its score and whether it is faint.
"""

import json
import math
import re
import unicodedata
from array import array
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, NotRequired, TypedDict

from labelsift_connectors.strings import without_surrogates

ASKS = "\x1e"  # a task with a question is the question, this, and then the passage
PATH = " / "  # between the steps of the name of a class in a tree
PLACES = 5  # of a box's edges, which is less than a pixel in any photo


class Vote(TypedDict):
    """One annotation that holds a label."""

    label: str
    annotator: int | None
    ground_truth: bool
    at: float
    imported: NotRequired[bool]
    """It came with its task. Label Studio puts such annotations down to the importer, whoever made them."""
    unstated: NotRequired[bool]
    """The annotation answers other controls, and says nothing of this one."""
    editor: NotRequired[int]
    """Who last saved it, if that was not its annotator."""


class Span(NamedTuple):
    start: int
    end: int
    name: str
    text: str


class Box(NamedTuple):
    """Its edges are fractions of the width and height of the picture, once EXIF has turned that upright."""

    left: float
    top: float
    right: float
    bottom: float
    name: str
    score: float | None = None
    """From 0 to 1, if a model found it. That of a pre-label may be on any scale."""
    faint: bool = False
    """The model does not stand by it. It counts for average precision, and is never shown or pre-filled."""

    @property
    def confidence(self) -> float:
        """A box without a score is taken for certain."""
        return 1.0 if self.score is None else self.score


def of_set(names: Iterable[str]) -> str:
    return json.dumps(sorted(set(names)), ensure_ascii=False)


def of_number(value: float) -> str:
    return f"{value:.15g}"


def of_spans(spans: Iterable[Span]) -> str:
    return without_surrogates(json.dumps(sorted(set(spans)), ensure_ascii=False))


def of_boxes(boxes: Iterable[Box]) -> str:
    """Boxes are cut off at the picture's edge, and left out if nothing remains of them."""
    rows = set()
    for box in boxes:
        if not all(map(math.isfinite, box[:4])):
            raise ValueError(f"A box has the edges {box[:4]}, which are not all numbers.")
        left, top, right, bottom = (round(min(max(0.0, float(edge)), 1.0), PLACES) for edge in box[:4])
        if left < right and top < bottom:
            found = () if box.score is None else (round(float(box.score), 4), bool(box.faint))
            rows.add((left, top, right, bottom, box.name, *found))
    return without_surrogates(json.dumps(sorted(rows), ensure_ascii=False))


def box_around(points: Iterable[tuple[float, float]], name: str) -> Box:
    across, down = zip(*points, strict=True)
    return Box(min(across), min(down), max(across), max(down), name)


def as_set(label: str) -> list[str]:
    return list(json.loads(label or "[]"))


def as_spans(label: str) -> list[Span]:
    return [Span(*span) for span in json.loads(label or "[]")]


def as_boxes(label: str, *, faint: bool = False) -> list[Box]:
    """The boxes of a label, or those that an answer stands by. With `faint`, the rest of its detections too."""
    boxes = (Box(*box) for box in json.loads(label or "[]"))
    return [box for box in boxes if faint or not box.faint]


def path_ends(paths: Collection[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Those paths in a tree that no other continues."""
    parents = {path[:depth] for path in paths for depth in range(len(path))}
    return [path for path in paths if path not in parents]


def with_question(question: str, passage: str) -> str:
    return question.replace(ASKS, " ") + ASKS + passage


def placed(start: int, end: int, name: str, quoted: str | None, text: str | None) -> Span | None:
    """The span, with its text.

    Offsets that were counted in UTF-16 units, or without carriage returns, are mended. If they still miss the quoted
    words, as after an edit of the text, the span moves to the nearest place that has those.
    """
    if text is None:
        return Span(start, end, name, quoted or "") if 0 <= start < end else None
    if quoted and squeezed(text[start:end]) != squeezed(quoted):
        for places in _other_counts(text):
            fits = 0 <= start < end <= len(places)
            if fits and squeezed(text[places[start] : places[end - 1] + 1]) == squeezed(quoted):
                start, end = places[start], places[end - 1] + 1
                break
        else:
            forms = (quoted, unicodedata.normalize("NFC", quoted), unicodedata.normalize("NFD", quoted))
            moved = (match.span() for match in re.finditer("|".join(map(re.escape, forms)), text))
            start, end = min(moved, key=lambda span: abs(span[0] - start), default=(start, end))
    if not 0 <= start < end <= len(text) or not (inside := text[start:end]).strip():
        return None
    start += len(inside) - len(inside.lstrip())
    return Span(start, start + len(inside.strip()), name, inside.strip())


@lru_cache(maxsize=1)  # all the spans of a text come together
def _other_counts(text: str) -> list[Sequence[int]]:
    """For each other way of counting, the code point at each offset."""
    found: list[Sequence[int]] = []
    for wide, carriage in ((2, 1), (1, 0), (2, 0)):
        widths = (wide if letter > "\uffff" else carriage if letter == "\r" else 1 for letter in text)
        found.append(array("i", (n for n, width in enumerate(widths) for _ in range(width))))
    return found


def squeezed(text: str) -> str:
    """Without spacing, and with accents composed, for comparing a span's quote with its text."""
    text = unicodedata.normalize("NFC", text)
    return "".join(text.replace("\\n", "").split())  # Label Studio writes a line break as backslash and n
