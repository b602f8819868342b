"""Write the serving model to a folder, with a model card."""

import json
import logging
import re
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from labelsift.core import InputError
from labelsift.core.markdown import as_text
from labelsift.evaluation.report import Report
from labelsift.media import Medium
from labelsift.networks.hub import runs_code
from labelsift.offline.load import ABOUT, FORMAT
from labelsift.project import Installation, ProjectContext, ProjectTarget, versions
from labelsift.service.layout import data_fields, learned_target
from labelsift.service.targets import control_name
from labelsift.store.tables import ModelVersion
from labelsift_connectors.fields import plain
from labelsift_connectors.label_studio.inputs import Input

log = logging.getLogger(__name__)
LOOK = {"width": 0, "height": 0, "grey": False}  # all that release 0.1.0 takes as a profile
NO_ONNX = "This model has no ONNX file"
NEWER = {"landmarks", "sizes"}  # weights that release 0.1.0 does not know


def export(
    installation: Installation, project_id: int, out: Path, control: str | None = None, *, onnx: bool = True
) -> int:
    """Export the control's serving version, and return its id. The folder appears whole or not at all."""
    state = learned_target(installation, project_id, control)
    context = ProjectContext(installation, installation.store.project(project_id))
    target = next((one for one in context.targets if one.name == state.name), None) if state.model_id else None
    if not target or not (version := versions.serving_version(target)):
        fix = f"Label some tasks, then run: labelsift cycle {project_id}"
        raise InputError(f"Project {project_id} has no model yet for {control_name(state)!r}. {fix}")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. Give --out a new folder.")
    try:
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.resolve().parent) as scratch:
            (folder := Path(scratch) / "model").mkdir()
            _write(trained := versions.as_trained(target, version), version, folder)
            alone, why = _write_onnx(trained, version, folder) if onnx else ("", "it was exported with `--no-onnx`")
            card = _card(context.project.title, trained, version, alone or f"{NO_ONNX}, since {why}.\n")
            (folder / "README.md").write_text(card, encoding="utf-8")
            _share(folder)
            folder.replace(out.resolve())
    except OSError as error:
        raise InputError(f"{out} cannot be written ({error.strerror}). Give --out another folder.") from None
    if onnx and why:
        log.warning("%s, since %s.", NO_ONNX, why)
    return version.id


def _write(target: ProjectTarget, version: ModelVersion, folder: Path) -> None:
    head, medium = target.version_folder(version.id) / "head.safetensors", target.source.medium
    weights = versions.weights_of(target, version)  # so a damaged file is not copied
    settings = versions.present_settings(target, version)
    inputs = [_about(one, part) for one, part in zip(target.inputs, medium.parts, strict=True)]
    alone = len(inputs) == 1
    about = {
        "format": 1 if alone and NEWER.isdisjoint(weights) else FORMAT,  # release 0.1.0 reads only 1
        "control": target.title,
        "kind": target.kind.name,
        "modality": medium.name,
        "look": {name: vars(medium).get(name, unset) for name, unset in LOOK.items()},
        "fields": inputs[0]["fields"] if alone else [],
        "inputs": inputs,
        "classes": list(target.kind.classes),
        "class_map": target.options.class_map,
        **target.source.export(settings, head, target.tuned_folder(settings.get("tuned")), folder),
    }
    (folder / ABOUT).write_text(json.dumps(about, indent=2) + "\n")


def _write_onnx(target: ProjectTarget, version: ModelVersion, folder: Path) -> tuple[str, str]:
    """What the card says of the ONNX file; or else why there is none."""
    from labelsift.standalone.onnx_file import NoOnnxError, write_onnx

    if not (source := target.source).learns:
        return "", "only labelsift's own heads are written so, and this is your network"
    settings, weights = versions.present_settings(target, version), versions.weights_of(target, version)
    kind, tuned = type(target.kind)(tuple(settings["classes"])), target.tuned_folder(settings.get("tuned"))
    no_tasks = source.medium.corpus([], [].__getitem__, source.encoder, folder)
    try:
        return write_onnx(source.restore(no_tasks, kind, settings, weights, tuned), source.medium.name, folder), ""
    except NoOnnxError as error:
        return "", str(error)


def _share(folder: Path) -> None:
    """Give all within it the permissions of any new file, as the umask has them. safetensors writes for the owner."""
    mode = folder.stat().st_mode
    for path in folder.rglob("*"):
        path.chmod(mode & (0o7777 if path.is_dir() else 0o666))


def _about(one: Input, medium: Medium) -> dict[str, Any]:
    """All that `load` needs to read this input from a task's data, as the project did."""
    reading = {name: value for name, value in asdict(one).items() if name not in ("medium", "field", "question")}
    fields = list(map(plain, one.cells))
    return {"field": one.field, "medium": medium.name, "profile": vars(medium), "fields": fields, "reading": reading}


def _example(inputs: Sequence[Input]) -> str:
    """How a program gives the model such tasks."""
    if inputs[0].question:
        return "labelsift.Data(texts=[...], questions=[...])"
    if len(inputs) == 1 and inputs[0].medium != "record":
        return "[...]"
    fields = dict.fromkeys(name for one in inputs for name in one.fields)
    return f"[{{{', '.join(f'{name!r}: ...' for name in fields)}}}, ...]"


def _card(title: str, target: ProjectTarget, version: ModelVersion, alone: str) -> str:
    report, settings = Report.model_validate(target.state.report or {}), version.settings
    encoders = settings.get("record", {}).get("encoder") or settings.get("encoder", "")
    networks = [settings["model"]] if settings.get("model") else re.split("[,+]", encoders)
    base = ", ".join(dict.fromkeys(Path(name).name for name in networks))
    classes = versions.present_settings(target, version)["classes"]
    tuned = "fine-tuned" if settings.get("tuned") else "unchanged"
    quality = "not measured, for want of audit labels"
    if report.quality:
        quality = f"{report.quality.title} {report.quality.level()} on {report.quality.n:,} {report.measured_on} tasks"
        if report.counted is not None:
            quality += f", helped by the model's confidence; counted alone, they give {report.counted:.1%}"
    reads = ", ".join(f"{as_text(', '.join(data_fields(one)))} ({one.medium})" for one in target.inputs)
    factory = ', model="model.py:build"' if runs_code(settings.get("model", "")) else ""
    return f"""# {as_text(title)}, version {version.id}

Made by labelsift on {datetime.fromtimestamp(version.at, UTC):%Y-%m-%d} from {version.label_count:,} labels.

- Control: {as_text(target.title)}. Inputs: {reads}.
- Classes: {", ".join(map(as_text, classes)) or "none"}.
- Network: {as_text(base)}, {tuned}{", under a trained head" * target.source.learns}. Its licence applies.
- Quality, with its 95% interval: {quality}. That holds for tasks like the project's, and for no others.

## Without labelsift

{alone}
## With labelsift

```python
import labelsift

model = labelsift.load("."{factory})
tasks = {_example(target.inputs)}  # an item for each task; a file is given by its path
for prediction in model.predict(tasks):
    print(prediction.answer, prediction.confidence)
```
"""
