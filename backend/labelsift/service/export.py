"""Write the serving model to a folder, and load such a folder without a server."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from labelsift.content import Look
from labelsift.cycle import versions
from labelsift.cycle.inputs import read_part
from labelsift.cycle.job import Job
from labelsift.cycle.study import require_complete
from labelsift.errors import InputError
from labelsift.evaluation.report import Report
from labelsift.installation import Installation
from labelsift.kinds import KINDS
from labelsift.models import own
from labelsift.models.corpus import Corpus
from labelsift.models.encoders import PretrainedEncoder, choose_encoder
from labelsift.store.tables import ModelVersion
from labelsift.types import no_progress
from labelsift_connectors.files import Data

FORMAT = 1
ABOUT = "labelsift.json"


def export(here: Installation, project_id: int, out: Path) -> int:
    """Returns the version. The folder appears whole or not at all."""
    job = Job(here, here.store.project(project_id), no_progress)
    known = versions.all_versions(job) if job.project.model_id else []
    if not (version := next((one for one in known if one.id == job.project.model_id), None)):
        raise InputError(
            f"Project {project_id} has no model yet. Label some tasks, then run: labelsift cycle {project_id}"
        )
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. Give --out a new folder.")
    try:
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.resolve().parent) as scratch:
            (folder := Path(scratch) / "model").mkdir()
            _write(job, version, folder)
            folder.replace(out.resolve())
    except OSError as error:
        raise InputError(f"{out} cannot be written ({error.strerror}). Give --out another folder.") from None
    return version.id


def _write(job: Job, version: ModelVersion, folder: Path) -> None:
    from safetensors.torch import save_model

    from labelsift.models.networks import load_encoder
    from labelsift.models.students import save_pretrained

    settings = version.settings
    about: dict[str, Any] = {
        "format": FORMAT,
        "kind": job.control.kind,
        "modality": job.control.modality,
        "look": vars(job.look),
    }
    about["fields"] = ["_".join(name.casefold().split()) for name in job.control.inputs]
    about |= {"classes": settings["classes"], "class_map": job.options.class_map}
    if source := job.options.model:
        network = job.own_model_with(settings.get("tuned")).network
        about |= {"model": "factory" if own.runs_code(source) else "folder", "classes": list(job.kind.classes)}
        about["outputs"] = job.reference.data.class_names if job.reference else None
        if network.folder:
            save_pretrained(network.body, network.folder, folder)
        else:
            save_model(network.body, str(folder / "model.safetensors"))
    else:
        encoder = job.encoder_named(settings["encoder"], settings["image_size"], settings.get("tuned"))
        about |= {"encoder": encoder.name, "image_size": encoder.size}
        shutil.copyfile(job.version_folder(version.id) / "head.safetensors", folder / "head.safetensors")
        if isinstance(encoder, PretrainedEncoder):
            save_pretrained(load_encoder(encoder).body, encoder.folder, folder / "encoder")
            about["encoder"] = "encoder"
    (folder / ABOUT).write_text(json.dumps(about, indent=2) + "\n")
    (folder / "README.md").write_text(_card(job, version), encoding="utf-8")


def _card(job: Job, version: ModelVersion) -> str:
    report, settings = Report.model_validate(job.project.report or {}), version.settings
    base = Path(settings.get("model") or settings["encoder"]).name
    tuned = "fine-tuned" if settings.get("tuned") else "unchanged"
    quality = "not measured, for want of audit labels"
    if report.quality:
        quality = f"{report.quality.metric} {report.quality.level()} on {report.quality.n:,} {report.measured_on} tasks"
    given = f"{job.control.modality}s=[...]" + ", questions=[...]" * (job.kind.reads == "answers")
    if job.control.inputs:
        given = f"records=[{{{', '.join(f'{name!r}: ...' for name in job.control.inputs)}}}]"
    factory = ', model="model.py:build"' if own.runs_code(settings.get("model", "")) else ""
    return f"""# {job.project.title}, version {version.id}

Made by labelsift on {datetime.fromtimestamp(version.at, UTC):%Y-%m-%d} from {version.label_count:,} labels.

- Input: {job.control.modality}s. Classes: {", ".join(job.kind.classes) or "none"}.
- Network: `{base}`, {tuned}{"" if job.options.model else ", under a trained head"}. Its licence applies.
- Quality, with its 95% interval: {quality}. That holds for tasks like the project's, and for no others.

```python
import labelsift

model = labelsift.load("."{factory})
for prediction in model.predict(labelsift.Data({given})):
    print(prediction.answer, prediction.confidence)
```
"""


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
        predictions, look = [Prediction(None, None)] * len(part.data), Look(**about["look"])
        name = str(folder / "encoder") if about.get("encoder") == "encoder" else about.get("encoder")
        encoder = choose_encoder(
            name, modality, look=look, size=about.get("image_size"), device=self._device, reads=kind.reads
        )
        if not len(part):
            return predictions
        with tempfile.TemporaryDirectory() as cache:
            corpus = Corpus(modality, part.keys, part.load, encoder, Path(cache), look, self._device)
            if "model" in about:
                network = own.OwnModel(self._factory or str(folder), modality, (), look, self._device, kind.reads)
                network = replace(network, weights=folder / "model.safetensors") if self._factory else network
                model = kind.users_model(corpus, network, about["outputs"], about["class_map"])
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
