"""The user's own model, described without loading it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from labelsift.core.errors import InputError
from labelsift.core.types import Array, Content, Modality, Reads
from labelsift.media.content import ImageProfile
from labelsift.networks.hub import fingerprint, locate
from labelsift_connectors.labels import KindName

if TYPE_CHECKING:
    from labelsift.networks.classifier import Classifier


def runs_code(source: str) -> bool:
    return ".py:" in source.lower() or source.lower().endswith(".py")


@dataclass(frozen=True)
class UserNetwork:
    """Gives `logits`, `activations`, and `layer/…` for each watched layer."""

    source: str
    modality: Modality
    layers: tuple[str, ...]
    look: ImageProfile
    device: str
    reads: Reads = "whole"
    weights: Path | None = None
    """Fine-tuned ones, in place of its own."""

    @cached_property
    def network(self) -> "Classifier":
        from labelsift.networks.loading import load_classifier, with_weights

        original = load_classifier(self.source, self.modality, self.look, self.device, self.reads)
        return with_weights(original, self.weights, fingerprint(self.weights)) if self.weights else original

    @cached_property
    def identity(self) -> str:
        return f"classifier 1 {self.network.identity} {self.layers} {self.look}"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        return self.network.run(contents, self.layers)


@dataclass(frozen=True)
class DropoutPasses:
    model: UserNetwork
    samples: int
    seed: int

    @property
    def identity(self) -> str:
        return f"{self.model.identity} dropout {self.samples} {self.seed}"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        return {"logits": self.model.network.sample(contents, self.samples, self.seed)}


def folder_of(source: str) -> Path:
    """A bare name with a dot in it is one of timm's."""
    return locate(f"timm/{source}" if "/" not in source and "." in source and not Path(source).exists() else source)


def made_for(source: str) -> KindName | None:
    """The kind of task that a Hugging Face model says it is for, if that is not single choices."""
    try:
        config = {} if runs_code(source) else dict(json.loads((folder_of(source) / "config.json").read_bytes()))
    except (ValueError, TypeError):  # loading it will say what is wrong
        return None
    heads = str(config.get("architectures"))
    if "ForTokenClassification" in heads or "ForQuestionAnswering" in heads:
        return "entities" if "ForTokenClassification" in heads else "answers"
    return "multi-label" if config.get("problem_type") == "multi_label_classification" else None


def absolute(source: str) -> str:
    """A path, or a `file.py:factory`, that means the same from any folder. A hub name stays as it is."""
    file, factory = source.rsplit(":", 1) if ".py:" in source else (source, "")
    try:
        return str(Path(file).expanduser().resolve(strict=True)) + (factory and f":{factory}")
    except (OSError, ValueError, RuntimeError):
        return source


def output_names(own: Sequence[str] | None, count: int, ordered: Sequence[str] | None) -> list[str]:
    """The model's own class names; else the data's, if they have an order and fit; else numbers."""
    if own and len(own) == count and not all(re.fullmatch(r"LABEL_\d+", name) for name in own):
        return list(own)
    return list(ordered) if ordered and len(ordered) == count else [str(n) for n in range(count)]


def parse_map(names: Sequence[str], class_map: str | None) -> list[str | None]:
    """What each output is called under `OUTPUT:CLASS,…`, which drops the outputs that it leaves out."""
    if not class_map:
        return list(names)
    mapped: list[str | None] = [None] * len(names)
    for pair in class_map.split(","):
        output, _, target = (part.strip() for part in pair.partition(":"))
        numbers = [n for n, name in enumerate(names) if output.casefold() == name.casefold()]
        numbers = numbers or [n for n in range(len(names)) if output in (str(n), f"LABEL_{n}")]
        if not numbers or not target:
            raise InputError(
                f"class_map has {pair.strip()!r}, which is not OUTPUT:CLASS. The model's outputs are {listed(names)}."
            )
        mapped[numbers[0]] = target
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
    """Single letters keep their case, which may be all that tells two classes apart."""
    return " ".join(name.casefold().replace("_", " ").split()) if len(name) > 1 else name


def one_spelling(names: Sequence[str]) -> list[str]:
    return list({loose(name): name for name in names}.values())


def match(names: Sequence[str | None], classes: Sequence[str]) -> Array:
    """Each name's position in `classes`, ignoring case and separators if it must; −1 for none."""
    exact, near = {name: n for n, name in enumerate(classes)}, {loose(name): n for n, name in enumerate(classes)}
    number = {name: exact.get(name, near.get(loose(name), -1)) for name in set(names) if name is not None}
    return np.array([-1 if name is None else number[name] for name in names], int)


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
