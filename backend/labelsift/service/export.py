"""Write the serving model to a folder, with a model card."""

import json
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from labelsift.core.errors import InputError
from labelsift.core.types import no_progress
from labelsift.evaluation.report import Report
from labelsift.networks import user_network
from labelsift.networks.encoders import PretrainedEncoder
from labelsift.offline.load import ABOUT, FORMAT
from labelsift.project import versions
from labelsift.project.context import ProjectContext
from labelsift.project.installation import Installation
from labelsift.store.tables import ModelVersion
from labelsift_connectors.fields import plain


def export(installation: Installation, project_id: int, out: Path) -> int:
    """Returns the version. The folder appears whole or not at all."""
    context = ProjectContext(installation, installation.store.project(project_id), no_progress)
    known = versions.all_versions(context) if context.project.model_id else []
    if not (version := next((one for one in known if one.id == context.project.model_id), None)):
        raise InputError(
            f"Project {project_id} has no model yet. Label some tasks, then run: labelsift cycle {project_id}"
        )
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. Give --out a new folder.")
    try:
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.resolve().parent) as scratch:
            (folder := Path(scratch) / "model").mkdir()
            _write(context, version, folder)
            folder.replace(out.resolve())
    except OSError as error:
        raise InputError(f"{out} cannot be written ({error.strerror}). Give --out another folder.") from None
    return version.id


def _write(context: ProjectContext, version: ModelVersion, folder: Path) -> None:
    from safetensors.torch import save_model

    from labelsift.models.finetune.trainable import save_pretrained
    from labelsift.networks.encoder_networks import load_encoder

    settings = version.settings
    about: dict[str, Any] = {
        "format": FORMAT,
        "kind": context.control.kind,
        "modality": context.control.modality,
        "look": vars(context.look),
    }
    about["fields"] = [plain(name) for name in context.control.inputs]
    about |= {"classes": settings["classes"], "class_map": context.options.class_map}
    if source := context.options.model:
        network = context.own_model_with(settings.get("tuned")).network
        about |= {
            "model": "factory" if user_network.runs_code(source) else "folder",
            "classes": list(context.kind.classes),
        }
        about["outputs"] = context.reference.data.class_names if context.reference else None
        if network.folder:
            save_pretrained(network.body, network.folder, folder)
        else:
            save_model(network.body, str(folder / "model.safetensors"))
    else:
        encoder = context.encoder_named(settings["encoder"], settings["image_size"], settings.get("tuned"))
        about |= {"encoder": encoder.name, "image_size": encoder.size}
        shutil.copyfile(context.version_folder(version.id) / "head.safetensors", folder / "head.safetensors")
        if isinstance(encoder, PretrainedEncoder):
            save_pretrained(load_encoder(encoder).body, encoder.folder, folder / "encoder")
            about["encoder"] = "encoder"
    (folder / ABOUT).write_text(json.dumps(about, indent=2) + "\n")
    (folder / "README.md").write_text(_card(context, version), encoding="utf-8")


def _card(context: ProjectContext, version: ModelVersion) -> str:
    report, settings = Report.model_validate(context.project.report or {}), version.settings
    base = Path(settings.get("model") or settings["encoder"]).name
    tuned = "fine-tuned" if settings.get("tuned") else "unchanged"
    quality = "not measured, for want of audit labels"
    if report.quality:
        quality = f"{report.quality.metric} {report.quality.level()} on {report.quality.n:,} {report.measured_on} tasks"
    given = f"{context.control.modality}s=[...]" + ", questions=[...]" * (context.kind.reads == "answers")
    if context.control.inputs:
        given = f"records=[{{{', '.join(f'{name!r}: ...' for name in context.control.inputs)}}}]"
    factory = ', model="model.py:build"' if user_network.runs_code(settings.get("model", "")) else ""
    return f"""# {context.project.title}, version {version.id}

Made by labelsift on {datetime.fromtimestamp(version.at, UTC):%Y-%m-%d} from {version.label_count:,} labels.

- Input: {context.control.modality}s. Classes: {", ".join(context.kind.classes) or "none"}.
- Network: `{base}`, {tuned}{"" if context.options.model else ", under a trained head"}. Its licence applies.
- Quality, with its 95% interval: {quality}. That holds for tasks like the project's, and for no others.

```python
import labelsift

model = labelsift.load("."{factory})
for prediction in model.predict(labelsift.Data({given})):
    print(prediction.answer, prediction.confidence)
```
"""
