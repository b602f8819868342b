"""Load a model that `labelsift export` wrote, without a server."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from labelsift.core import InputError
from labelsift.kinds import KINDS
from labelsift.media import MEDIA, joined
from labelsift.options import RankOptions
from labelsift.pipeline.readable import readable, require_complete
from labelsift.pipeline.select import answers_by_id
from labelsift.sources import source_for
from labelsift_connectors.fields import plain
from labelsift_connectors.files import Data
from labelsift_connectors.files.addresses import file_given
from labelsift_connectors.files.containers import by_position
from labelsift_connectors.files.contents import cell_for
from labelsift_connectors.files.data import holding
from labelsift_connectors.files.parts import Part
from labelsift_connectors.label_studio.inputs import Input, at, cells_of, with_tables
from labelsift_connectors.labels import Box, as_boxes

FORMAT = 2
ABOUT = "labelsift.json"


@dataclass(frozen=True)
class Prediction:
    """The first two are None for a task that cannot be read."""

    answer: str | None
    confidence: float | None
    boxes: tuple[Box, ...] = ()
    """Of a detector: the answer's boxes, in fractions of the upright picture, each with its `name` and `score`."""


@dataclass(frozen=True)
class ExportedModel:
    _folder: Path
    _about: dict[str, Any]
    _factory: str | None
    _device: str

    @property
    def classes(self) -> list[str]:
        return list(self._about["classes"])

    def predict(self, data: Data | Sequence[Any]) -> list[Prediction]:
        """One for each task. A plain list holds what the model reads: an input, or a tuple or a dict of several."""
        about, folder = self._about, self._folder
        inputs = about.get("inputs") or [{"field": "", "medium": about["modality"], "profile": about["look"]}]
        medium = joined([MEDIA[one["medium"]].restored(one["profile"]) for one in inputs])
        kind = KINDS[about["kind"]](tuple(self.classes))
        if not len(data := by_position(data)):
            return []
        like = [Part(one["field"], one["medium"], ()) for one in inputs]
        reading = [Input(one["medium"], one["field"], **one.get("reading", {})) for one in inputs]
        given = data if isinstance(data, Data) else _as_data(data, reading)
        if given.records is not None and (known := about["fields"]):  # any other field would sway a head's answer
            own = [{name: row[name] for name in row if plain(str(name)) in known} for row in given.records]
            given = given.with_parts([Part("", "record", own)])
        tasks = readable(given.arranged(like, "This model"), kind.reads)
        require_complete(tasks.data, type(kind), set(about["fields"]))
        if not len(tasks):
            return [Prediction(None, None)] * len(tasks.data)
        chosen = {"model": self._factory or str(folder), "class_map": about["class_map"]} if "model" in about else {}
        source = source_for(type(kind), medium, RankOptions(**chosen), self._device, about.get("outputs"))
        weights = load_file(folder / "head.safetensors") if source.learns else {}
        network = folder if self._factory else folder / "encoder" if about.get("encoder") == "encoder" else None
        with tempfile.TemporaryDirectory() as cache:
            corpus = medium.corpus(tasks.keys, tasks.load, source.encoder, Path(cache), self._device)
            model = source.restore(corpus, kind, about, weights, network)
            answers = answers_by_id(model, np.arange(len(tasks)), tasks.positions)
        said = (answers.get(position, (None, None)) for position in range(len(tasks.data)))
        return [Prediction(one, sure, tuple(as_boxes(one)) if kind.has_boxes and one else ()) for one, sure in said]


def _as_data(tasks: Sequence[Any], inputs: list[Input]) -> Data:
    """A dict is taken for a task's data, as the project had it, with a path in place of each address."""
    media, first = [one.medium for one in inputs], next(iter(tasks))
    if isinstance(tasks, str | Mapping):
        raise InputError("Give a list with an item for each task, also for one task.")
    if inputs[1:] and not all(isinstance(task, Mapping) for task in tasks):
        return Data(inputs=tasks, media=media)
    if isinstance(first, Mapping) and media == ["record"]:
        return Data(records=[_with_cells(task, inputs[0]) for task in tasks])
    if not isinstance(first, Mapping) or (media == ["series"] and not _has(first, inputs[0])):
        return Data(**holding([Part("", media[0], tasks)]))
    records, parts = [{plain(str(name)): cell for name, cell in task.items()} for task in tasks], []
    for one in inputs:
        cells = [cell_for(one, record) for record in records]
        if all(cell is None for cell in cells) and not one.optional:
            raise InputError(f"This model reads `{one.field or one.medium}`, which no task has. Add it.")
        paths = [partial(file_given, own) if one.by_url and isinstance(own, str) and own else own for own in cells]
        parts.append(Part(one.field, one.medium, paths))
    return Data(**holding(parts))


def _with_cells(task: Mapping[str, Any], one: Input) -> dict[str, Any]:
    """A table's cells may come within it, as in the project, or as fields called `table.cell`."""
    tables = with_tables(dict(task))
    cells = {name: at(tables, name) for name in one.cells or cells_of(tables, one.field)}
    beside = {name: cell for name, cell in tables.items() if not isinstance(cell, dict)}
    return beside | {name: cell for name, cell in cells.items() if cell is not None}


def _has(task: Mapping[str, Any], one: Input) -> bool:
    return any(name in task for name in one.fields)


def load(folder: str | Path, *, model: str | None = None, device: str = "auto") -> ExportedModel:
    """A folder from `labelsift export`.

    Code never comes from it: for your own module, give `model="file.py:factory"`.
    """
    try:
        about = json.loads((Path(folder) / ABOUT).read_text())
        newer = about["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} has no readable {ABOUT}. Give a folder that `labelsift export` wrote.") from None
    if newer:
        raise InputError(f"{folder} was written by a newer labelsift. Upgrade to load it.")
    if (about.get("model") == "factory") != (model is not None):
        raise InputError('Give model="file.py:factory" if the project used your own module, and only then.')
    return ExportedModel(Path(folder).resolve(), about, model, device)
