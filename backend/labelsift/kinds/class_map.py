"""Match the outputs of a user's model, and the labels in a file, to a target's classes."""

import re
from collections.abc import Sequence

import numpy as np

from labelsift.core import Array, InputError, listed


def are_unnamed(outputs: Sequence[str]) -> bool:
    """Whether they are what Hugging Face calls the outputs of a model that was saved without their names."""
    return all(re.fullmatch(r"LABEL_\d+", name) for name in outputs)


def output_names(own: Sequence[str] | None, count: int, ordered: Sequence[str] | None) -> list[str]:
    """The model's own class names; else the data's, if they have an order and fit; else numbers."""
    if own and len(own) == count and not are_unnamed(own):
        return list(own)
    return list(ordered) if ordered and len(ordered) == count else [str(n) for n in range(count)]


def pairs_in(class_map: str) -> list[tuple[str, str]]:
    pairs = (pair.partition(":") for pair in class_map.split(","))
    return [(output.strip(), wanted.strip()) for output, _, wanted in pairs]


def parse_map(names: Sequence[str], class_map: str | None) -> list[str | None]:
    """What each output is called under `OUTPUT:CLASS,…`, which drops the outputs that it leaves out."""
    if not class_map:
        return list(names)
    mapped: list[str | None] = [None] * len(names)
    for pair, (output, wanted) in zip(class_map.split(","), pairs_in(class_map), strict=True):
        numbers = [n for n, name in enumerate(names) if output == name]  # its case may tell two outputs apart
        numbers = numbers or [n for n, name in enumerate(names) if output.casefold() == name.casefold()]
        numbers = numbers or [n for n in range(len(names)) if output in (str(n), f"LABEL_{n}")]
        if not numbers or not wanted:
            raise InputError(
                f"class_map has {pair.strip()!r}, which is not OUTPUT:CLASS. The model's outputs are {listed(names)}."
            )
        mapped[numbers[0]] = wanted
    return mapped


def class_matrix(names: Sequence[str], classes: Sequence[str], class_map: str | None, *, fewest: int = 2) -> Array:
    """Outputs × classes, with a one where an output counts for a class."""
    mapped = parse_map(names, class_map)
    columns = match(mapped, classes)
    strays = [name for name, column in zip(mapped, columns, strict=True) if name is not None and column < 0]
    absent = [] if class_map else [name for n, name in enumerate(classes) if n not in columns]
    if strays or absent or len(set(columns) - {-1}) < fewest:
        raise InputError(
            f"The model's classes ({listed(list(filter(None, mapped)))}) do not match the data's ({listed(classes)}). "
            "Map them with --set class_map=OUTPUT:CLASS,OUTPUT:CLASS; an output is a name or a number from 0."
        )
    return np.asarray(columns[:, None] == np.arange(len(classes)), np.float64)


def loose(name: str) -> str:
    """The name without case and separators. A single letter keeps its case, which may tell two classes apart."""
    return " ".join(name.casefold().replace("_", " ").split()) if len(name) > 1 else name


def match(names: Sequence[str | None], classes: Sequence[str]) -> Array:
    """Each name's position in `classes`, ignoring case and separators if it must; −1 for none."""
    exact, near = {name: n for n, name in enumerate(classes)}, {loose(name): n for n, name in enumerate(classes)}
    number = {name: exact.get(name, near.get(loose(name), -1)) for name in set(names) if name is not None}
    return np.array([-1 if name is None else number[name] for name in names], int)
