"""A set of tasks, from a file or from a program."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files import containers, sets, shapes
from labelsift_connectors.files.columns import CODES
from labelsift_connectors.files.parts import Part, parts_of
from labelsift_connectors.label_studio.inputs import Input
from labelsift_connectors.labels import Vote, with_question
from labelsift_connectors.strings import text_in
from labelsift_connectors.tags import are_tags, spans_of, tags_in

CONTENTS = ("images", "texts", "records")
ARRAYS = ("probs", "activations", "embeddings")
_SHAPES = {
    "boxes": ": each is (left, top, right, bottom, class name), in fractions of the picture from 0 to 1",
    "multi-label": ": give a list of class names, or a row of zeros and ones",
}


class Origin(NamedTuple):
    """Where in a table a set of tasks was found."""

    columns: list[str]
    """All that it has."""
    taken: dict[str, list[str]]
    """By role, such as input or label."""
    main: str | None = None
    """Of inputs that were joined unasked, the one that has a usual name, such as `text`."""
    unread_labels: int = 0
    """How many tasks of a pool have a label."""


@dataclass(kw_only=True, eq=False)
class Data:
    """Give `images`, `texts`, `records` or `inputs`, or arrays from your own model, or both: a row for each task."""

    images: Sequence[Any] | NDArray[Any] | None = None
    """Arrays of uint8 (H×W or H×W×3), Pillow images, paths, encoded bytes, or functions that return such bytes."""
    texts: Sequence[str | Callable[[], bytes]] | None = None
    """Strings, or functions that return a text file's bytes."""
    questions: Sequence[str] | None = None
    """Each asks about its text."""
    records: Sequence[Mapping[str, Any]] | None = None
    """Named fields: numbers, categories and None."""
    inputs: Any = None
    """Any media, and several for a task: a value, a tuple or a dict for each task, or a column for each name."""
    media: Sequence[str] | None = None
    """For each of the `inputs`, such as `text` or `audio`. Found from the values and files' suffixes unless given."""
    outputs: Sequence[float | None] | NDArray[Any] | None = None
    """The numbers that a program under test gave."""
    kind: str | None = None
    """Found from the labels unless given."""
    labels: Sequence[Any] | NDArray[Any] | None = None
    """Class names, or positions in `class_names`. None and −1 mean no label.

    For other kinds: lists of class names, lists of `(start, end, class)`, answers as text or spans, numbers, or lists
    of `(left, top, right, bottom, class)` in fractions of the upright picture.
    """
    class_names: Sequence[str] | None = None
    """In the order of a model's outputs."""
    probs: NDArray[Any] | None = None
    activations: NDArray[Any] | None = None
    embeddings: NDArray[Any] | None = None
    """Stand in for the pretrained encoder."""
    ids: Sequence[int | str] | None = None
    name: str = "the data"
    """What messages call it."""
    origin: Origin | None = None
    notes: Sequence[str] = ()
    """What its reader joined or left out, in sentences."""
    disputed: Mapping[int, Sequence[Vote]] = field(default_factory=dict)
    """By position, the votes of an export's tasks on which they differ, each with the JSON of a label.

    These tasks have no label until `agreed` gives them one.
    """
    _inputs: list[Part] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self._leave_containers()
        first: Any = None if self.texts is None else next(iter(self.texts), None)
        if isinstance(first, tuple):
            self.texts, self.inputs, self.media = None, self.texts, ["text"] * len(first)
        elif isinstance(first, list):
            self._join_tokens()
        given = [name for name in CONTENTS if getattr(self, name) is not None]
        self._inputs = [] if self.inputs is None else parts_of(self.inputs, self.media, self.name)
        for name in ARRAYS:
            if (array := getattr(self, name)) is not None:
                setattr(self, name, self._matrix(name, array))
        parts = (*CONTENTS, *ARRAYS, "questions", "outputs", "labels", "ids")
        sizes = {name: len(part) for name in parts if (part := getattr(self, name)) is not None}
        if not (self.parts or sizes.keys() & ARRAYS) or len(given) + (self.inputs is not None) > 1:
            raise InputError(
                f"{self.name} must hold one of images, texts, records and inputs, or else probs, activations or"
                " embeddings. Tasks with several inputs go in `inputs`."
            )
        sizes |= {} if given else {part.name or "inputs": len(part.values) for part in self.parts}
        if len(set(sizes.values())) > 1:
            found = ", ".join(f"{size} {name}" for name, size in sizes.items())
            raise InputError(f"{self.name} has {found}. Give one of each for every task.")
        if self.probs is not None:
            self._check_probs(self.probs)
        named = self.kind is None and self.labels is not None and any(map(shapes.is_list_of_names, self.labels))
        if self.labels is not None and self.kind in (None, "classes", "multi-label"):
            self.labels = self._by_name(self.labels)
        if self.kind is None and self.questions is not None:
            self.kind = "answers"
        elif self.kind is None and self.records is not None and (self.outputs is not None or self._has_measures()):
            self.kind = "numbers"
        elif self.kind is None and self.labels is not None:
            self.kind = shapes.kind_shown(list(self.labels)) or ("multi-label" if named else None)

    def __len__(self) -> int:
        columns = (*(part.values for part in self.parts), *(getattr(self, name) for name in ARRAYS))
        return next(len(column) for column in columns if column is not None)

    @property
    def parts(self) -> list[Part]:
        """Each input, however it was given. There is none if the tasks are only arrays."""
        given = ((name, getattr(self, name)) for name in CONTENTS)
        return self._inputs or [Part("", name.removesuffix("s"), own) for name, own in given if own is not None]

    @property
    def medium_names(self) -> tuple[str, ...]:
        return tuple(part.medium for part in self.parts) or ("arrays",)

    @property
    def medium(self) -> str:
        """In a word, for one input or several."""
        return "joint" if self.parts[1:] else self.medium_names[0]

    @property
    def wanted(self) -> tuple[Input, ...]:
        """Its inputs, as `Columns.wanted` asks another file for them. One text or image may have any name there."""
        if self.medium in ("text", "image", "record"):
            return () if self.medium == "record" else (Input(self.medium, ""),)
        names = self.origin.taken["input"] if self.origin else [part.name for part in self.parts]
        return tuple(Input(part.medium, name) for part, name in zip(self.parts, names, strict=False))

    @property
    def field_names(self) -> set[str]:
        return {plain(name) for fields in self.records or () for name in fields}

    def raw(self, position: int) -> Any:
        """A task's input, or a tuple of several, for its medium to decode."""
        if self.questions is None and type(self.texts) is list and type(text := self.texts[position]) is str:
            return text  # the commonest case, in which all the rest would cost as much as tokenising
        parts = self.parts
        own = tuple(part.raw(position, self.name, alone=not parts[1:]) for part in parts)
        if self.questions is not None and self.medium == "text":
            text = own[0] if isinstance(own[0], str) else text_in(own[0])
            return with_question(self.questions[position], text)
        if own:
            return own if own[1:] else own[0]
        vectors = [array[position].tobytes() for array in (self.activations, self.embeddings) if array is not None]
        probs = b"" if self.probs is None else self.probs[position].tobytes()
        return b"".join(vectors or [str(position).encode()]) + probs  # equal probabilities alone make no copy

    def with_parts(self, parts: Sequence[Part]) -> "Data":
        """The same tasks, with these inputs in place of its own."""
        emptied: dict[str, Any] = dict.fromkeys((*CONTENTS, "inputs", "media"))
        return replace(self, **emptied | holding(parts))

    def arranged(self, like: Sequence[Part], whose: str) -> "Data":
        """With its inputs in the order of another set's, or a model's. Those without names go by their places."""
        own, names = self.parts, [plain(part.name) for part in like]
        by_name = {plain(part.name): part for part in own}
        if like[1:] and all(names) and all(by_name):
            own = [by_name[name] for name in names] if by_name.keys() == set(names) else []
        if [part.medium for part in own] != [part.medium for part in like]:
            theirs, ours = (" and ".join(part.in_words for part in one) or "only arrays" for one in (like, self.parts))
            fix = ", under the same names, or choose some with --set content_column=A,B" * bool(
                like[1:] or self.parts[1:]
            )
            raise InputError(f"{whose} has {theirs}, and {self.name} has {ours}. Give the same inputs in both{fix}.")
        return self if all(a is b for a, b in zip(own, self.parts, strict=True)) else self.with_parts(own)

    def label_names(self, kind: str | None = None) -> list[str | None]:
        """The labels as the strings that answers are compared with."""
        kind = kind or self.kind or "classes"
        if self.labels is None:
            return [None] * len(self)
        return [self._label(label, kind, position) for position, label in enumerate(self.labels)]

    def agreed(self, kind: str, agree: Callable[[Sequence[Vote]], str | None]) -> "Data":
        """With the labels that a kind's rule of agreement gives to the `disputed` tasks."""
        if not self.disputed or self.labels is None:
            return self
        labels = list(self.labels)
        for position, votes in self.disputed.items():
            said = [(vote, self._label(json.loads(vote["label"]), kind, position)) for vote in votes]
            label = agree([vote | {"label": label} for vote, label in said if label is not None])
            labels[position] = label if label is None or kind == "classes" else json.loads(label)
        return replace(self, labels=labels, disputed={})

    def _label(self, label: Any, kind: str, position: int) -> str | None:
        if kind == "classes":
            return self._name(label)
        if kind == "multi-label" and isinstance(label, Real):
            label = (name := self._name(label)) and [name]
        value = self.parts[0].values[position] if self.medium == "text" else None
        text = value if isinstance(value, str) else None
        try:
            return shapes.as_label(label, kind, text)
        except (ValueError, TypeError, OverflowError):
            task = position if self.ids is None else self.ids[position]
            fault = _SHAPES.get(kind, " or lies outside its text")
            raise InputError(
                f"Task {task} of {self.name}{f' ({text[:40]!r})' if text else ''} has the label {str(label)[:60]},"
                f" which does not suit the kind `{kind}`{fault}. Mend it, or add --set kind=KIND."
            ) from None

    def _leave_containers(self) -> None:
        table: Any = self.labels
        names = None if self.class_names is None else containers.numbered(self.class_names)
        if containers.is_table(table) and table.shape[1] > 1:
            table = table.rename(columns=names or {})
            names = names or containers.numbered(table.columns)
            self.labels = containers.from_ticks(table, self.name, as_sets=self.kind == "multi-label")
        for name in (*CONTENTS, "questions", "outputs", "labels", "ids"):
            setattr(self, name, containers.column(getattr(self, name), name, self.name))
        self.labels = None if self.labels is None else containers.plain_labels(self.labels)
        if names and self.labels is not None and list(names) != list(range(len(names))):
            self.labels = containers.called(self.labels, names)
        self.class_names = None if names is None else list(names.values())
        table = self.probs
        if containers.is_table(table) and sorted(map(str, table.columns)) == sorted(self.class_names or ()):
            self.probs = table.rename(columns=str)[self.class_names]

    def _join_tokens(self) -> None:
        rows: Any = self.texts
        tokens = [list(map(str, row)) if isinstance(row, list) else [row or ""] for row in rows]
        self.texts = list(map(" ".join, tokens))
        tags = [] if self.labels is None else containers.called(self.labels, dict(enumerate(self.class_names or ())))
        if are_tags(tags) or any(row.count("O") > 1 for row in tags if isinstance(row, list)):
            try:
                pairs, meanings = zip(tokens, tags, strict=True), tags_in(tags)
                self.labels = [None if row is None else spans_of(own, row, meanings) for own, row in pairs]
            except (ValueError, TypeError, KeyError):
                raise InputError(f"{self.name} needs one tag such as B-PER for each token.") from None
            self.kind, self.class_names = self.kind or "entities", None

    def _has_measures(self) -> bool:
        """Whether its labels are whole numbers of which most differ, and that lie too far apart for classes."""
        given = [] if self.labels is None or self.class_names or self.probs is not None else list(self.labels)
        numbers = [label for label in given if isinstance(label, Real) and label == label]
        return max(CODES, len(numbers) / 2) < len(set(numbers)) < np.ptp(np.array(numbers, float)) / 4

    def _by_name(self, labels: Any) -> Any:
        return sets.by_name(list(labels), self.class_names) if any(map(sets.is_row, labels)) else labels

    def _name(self, label: Any) -> str | None:
        if label is None or isinstance(label, str):
            return str(label) if label else None
        if sets.is_row(label) or isinstance(label, dict) or not (label != label or float(label).is_integer()):
            raise InputError(f"The labels of {self.name} must be one class name or number for each task.")
        if not label >= 0:
            return None
        if self.class_names is not None and label >= len(self.class_names):
            raise InputError(
                f"{self.name} has the label {label} but {len(self.class_names)} class names. Count from 0."
            )
        return str(int(label) if self.class_names is None else self.class_names[int(label)])

    def _matrix(self, name: str, values: Any) -> NDArray[Any]:
        try:
            array = np.asarray(values if containers.is_table(values) else containers.by_position(values))
        except (ValueError, TypeError, RuntimeError):  # such as batches of different sizes
            array = np.zeros(0)
        if array.ndim < 2 or array.dtype.kind not in "fiub" or 0 in array.shape[1:]:
            raise InputError(f"`{name}` of {self.name} must have a row of numbers for each task.")
        dtype = float if name == "probs" else np.float32
        array = array.reshape(len(array), int(np.prod(array.shape[1:]))).astype(dtype, copy=False)
        if len(bad := np.flatnonzero(~np.isfinite(array).all(1))):
            raise InputError(f"Row {bad[0]} of `{name}` in {self.name} holds NaN or infinity. Mend or drop that row.")
        return array

    def _check_probs(self, probs: NDArray[Any]) -> None:
        if probs.shape[1] < 2 or (probs < 0).any() or (abs(probs.sum(1) - 1) > 0.02).any():
            raise InputError(
                f"Each row of `probs` in {self.name} must sum to 1 over two or more classes. Apply softmax to logits."
            )
        if self.class_names is not None and len(self.class_names) != probs.shape[1]:
            raise InputError(
                f"{self.name} has {probs.shape[1]} columns of `probs` but {len(self.class_names)} class names."
            )


def holding(parts: Sequence[Part]) -> dict[str, Any]:
    """The arguments of a `Data` that has these inputs."""
    if len(parts) == 1 and parts[0].medium in ("image", "text", "record"):
        return {f"{parts[0].medium}s": parts[0].values}
    named = {part.name: part.values for part in parts}
    inputs = named if len(named) == len(parts) else list(zip(*(part.values for part in parts), strict=True))
    return {"inputs": inputs, "media": [part.medium for part in parts]}
