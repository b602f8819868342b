"""Load a model that `labelsift export` wrote, without a server."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from labelsift.core import InputError
from labelsift.kinds import KINDS
from labelsift.media import MEDIA
from labelsift.options import RankOptions
from labelsift.pipeline.readable import readable, require_complete
from labelsift.pipeline.select import answers_by_id
from labelsift.sources import source_for
from labelsift_connectors.files import Data

FORMAT = 1
ABOUT = "labelsift.json"


@dataclass(frozen=True)
class Prediction:
    """Both are None for a task that cannot be read."""

    answer: str | None
    confidence: float | None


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
        """One for each task. A plain list is taken for texts or images, whichever the model reads."""
        about, folder, medium = self._about, self._folder, MEDIA[self._about["modality"]].restored(self._about["look"])
        kind = KINDS[about["kind"]](tuple(self.classes))
        contents: dict[str, Any] = {f"{medium.name}s": data}
        tasks = readable(data if isinstance(data, Data) else Data(**contents), kind.reads)
        if tasks.data.medium != medium.name:
            raise InputError(f"This model reads {medium.name}s, and {tasks.data.name} has none.")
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
        return [Prediction(*answers.get(position, (None, None))) for position in range(len(tasks.data))]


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
