"""Load a model that `labelsift export` wrote, without a server."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from labelsift.core.errors import InputError
from labelsift.kinds import KINDS
from labelsift.media.content import ImageProfile
from labelsift.media.corpus import Corpus
from labelsift.networks import user_network
from labelsift.networks.encoders import choose_encoder
from labelsift.offline.file_run import require_complete
from labelsift.pipeline.readable import read_part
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
        about, folder, modality = self._about, self._folder, self._about["modality"]
        kind = KINDS[about["kind"]](tuple(self.classes))
        part = read_part(data if isinstance(data, Data) else Data(**{f"{modality}s": data}), kind.reads)  # type: ignore[arg-type]
        if getattr(part.data, f"{modality}s") is None:
            raise InputError(f"This model reads {modality}s, and {part.data.name} has none.")
        require_complete(part.data, type(kind), about["fields"])
        predictions, look = [Prediction(None, None)] * len(part.data), ImageProfile(**about["look"])
        name = str(folder / "encoder") if about.get("encoder") == "encoder" else about.get("encoder")
        encoder = choose_encoder(
            name, modality, look=look, size=about.get("image_size"), device=self._device, reads=kind.reads
        )
        if not len(part):
            return predictions
        with tempfile.TemporaryDirectory() as cache:
            corpus = Corpus(modality, part.keys, part.load, encoder, Path(cache), look, self._device)
            if "model" in about:
                network = user_network.UserNetwork(
                    self._factory or str(folder), modality, (), look, self._device, kind.reads
                )
                network = replace(network, weights=folder / "model.safetensors") if self._factory else network
                model = kind.user_model(corpus, network, about["outputs"], about["class_map"])
            else:
                model = kind.restore(corpus, load_file(folder / "head.safetensors"), self.classes, encoder)
            for position, answer, confidence in zip(part.positions, *model.answers(np.arange(len(part))), strict=True):
                predictions[position] = Prediction(answer, float(confidence))
        return predictions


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
