"""A set of tasks, from a file or from a program."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain, record
from labelsift_connectors.files import shapes
from labelsift_connectors.labels import Vote, with_question

CONTENTS = ("images", "texts", "records")
ARRAYS = ("probs", "activations", "embeddings")
_FETCHING = threading.RLock()  # a program's own sequences and functions may not bear threads; only decoding gets them


class Origin(NamedTuple):
    """Where in a table a set of tasks was found."""

    columns: list[str]
    """All that it has."""
    taken: dict[str, list[str]]
    """By role, such as input or label."""


@dataclass(kw_only=True, eq=False)
class Data:
    """Give `images`, `texts` or `records`, or arrays from your own model, or both. All have one row for each task."""

    images: Sequence[Any] | NDArray[Any] | None = None
    """Arrays of uint8 (H×W or H×W×3), Pillow images, encoded bytes, or functions that return such bytes."""
    texts: Sequence[str | Callable[[], bytes]] | None = None
    """Strings, or functions that return a text file's bytes."""
    questions: Sequence[str] | None = None
    """Each asks about its text."""
    records: Sequence[Mapping[str, Any]] | None = None
    """Named fields: numbers, categories and None."""
    outputs: Sequence[float | None] | NDArray[Any] | None = None
    """The numbers that a program under test gave."""
    kind: str | None = None
    """Found from the labels unless given."""
    labels: Sequence[Any] | NDArray[Any] | None = None
    """Class names, or positions in `class_names`. None and −1 mean no label.

    For other kinds: lists of class names, lists of `(start, end, class)`, answers as text or spans, or numbers.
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
    disputed: Mapping[int, Sequence[Vote]] = field(default_factory=dict)
    """By position, the votes of an export's tasks on which they differ, each with the JSON of a label.

    These tasks have no label until `agreed` gives them one.
    """

    def __post_init__(self) -> None:
        for name in ARRAYS:
            if (array := getattr(self, name)) is not None:
                setattr(self, name, self._matrix(name, array))
        parts = (*CONTENTS, *ARRAYS, "questions", "outputs", "labels", "ids")
        sizes = {name: len(part) for name in parts if (part := getattr(self, name)) is not None}
        if not sizes.keys() & {*CONTENTS, *ARRAYS} or len(sizes.keys() & CONTENTS) > 1:
            raise InputError(
                f"{self.name} must hold images, texts or records, or else probs, activations or embeddings."
            )
        if len(set(sizes.values())) > 1:
            found = ", ".join(f"{size} {name}" for name, size in sizes.items())
            raise InputError(f"{self.name} has {found}. Give one of each for every task.")
        if self.probs is not None:
            self._check_probs(self.probs)
        if self.labels is not None and self.kind in (None, "classes", "multi-label"):
            self.labels = self._by_name(self.labels)
        if self.kind is None and self.questions is not None:
            self.kind = "answers"
        elif self.kind is None and self.outputs is not None and self.records is not None:
            self.kind = "numbers"
        elif self.kind is None and self.labels is not None:
            self.kind = shapes.kind_shown(list(self.labels))

    def __len__(self) -> int:
        return next(len(part) for name in (*CONTENTS, *ARRAYS) if (part := getattr(self, name)) is not None)

    @property
    def medium(self) -> str:
        return next((name.removesuffix("s") for name in CONTENTS if getattr(self, name) is not None), "arrays")

    @property
    def field_names(self) -> set[str]:
        return {plain(name) for fields in self.records or () for name in fields}

    def raw(self, position: int) -> Any:
        """A task's input, for its medium to decode."""
        if self.texts is not None:
            with _FETCHING:
                text = text() if callable(text := self.texts[position]) else str(text)
            if self.questions is None:
                return text
            return with_question(
                self.questions[position], text if isinstance(text, str) else text.decode("utf-8-sig", "replace")
            )
        if self.records is not None:
            return record(self.records[position])
        if self.images is not None:
            return self._image(self.images, position)
        vectors = [array[position].tobytes() for array in (self.activations, self.embeddings) if array is not None]
        probs = b"" if self.probs is None else self.probs[position].tobytes()
        return b"".join(vectors or [str(position).encode()]) + probs  # equal probabilities alone make no copy

    def _image(self, images: Any, position: int) -> bytes | Image.Image:
        with _FETCHING:
            image = image() if callable(image := images[position]) else image
            if isinstance(image, Image.Image):
                with suppress(OSError):  # decoding reports it
                    image.load()
        if isinstance(image, np.ndarray):
            if image.dtype != np.uint8:
                raise InputError(f"The images of {self.name} are {image.dtype}. Give uint8 pixels from 0 to 255.")
            return Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image)
        if not isinstance(image, bytes | Image.Image):
            raise InputError(
                f"{self.name} has a {type(image).__name__} among its images. Give arrays, Pillow images or bytes."
            )
        return image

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
        text = None if self.texts is None or callable(self.texts[position]) else str(self.texts[position])
        try:
            return shapes.as_label(label, kind, text)
        except (ValueError, TypeError, OverflowError):
            task = position if self.ids is None else self.ids[position]
            raise InputError(
                f"Task {task} of {self.name}{f' ({text[:40]!r})' if text else ''} has the label {str(label)[:60]},"
                f" which does not suit the kind `{kind}` or lies outside its text. Mend it, or add --set kind=KIND."
            ) from None

    def _by_name(self, labels: Any) -> Any:
        if not len(labels) or not isinstance(next(iter(labels)), list | tuple | np.ndarray):
            return labels
        named = shapes.by_name(list(labels), self.class_names)
        if not isinstance(named[0], int) or self.kind != "multi-label":
            return named
        return [[self._name(label)] for label in named]

    def _name(self, label: Any) -> str | None:
        if label is None or isinstance(label, str):
            return str(label) if label else None
        if np.ndim(label) or not (np.isnan(label) or float(label).is_integer()):
            raise InputError(f"The labels of {self.name} must be one class name or number for each task.")
        if not label >= 0:
            return None
        if self.class_names is not None and label >= len(self.class_names):
            raise InputError(
                f"{self.name} has the label {label} but {len(self.class_names)} class names. Count from 0."
            )
        return str(int(label) if self.class_names is None else self.class_names[int(label)])

    def _matrix(self, name: str, values: Any) -> NDArray[Any]:
        array = np.asarray(values)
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
