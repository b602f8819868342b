"""Write the serving model to a folder, with a model card."""

import html
import json
import re
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from labelsift.core import InputError
from labelsift.evaluation.report import Report
from labelsift.networks.hub import runs_code
from labelsift.offline.load import ABOUT, FORMAT
from labelsift.project import Installation, ProjectContext, versions
from labelsift.store.tables import ModelVersion
from labelsift_connectors.fields import plain


def export(installation: Installation, project_id: int, out: Path) -> int:
    """Export the serving version, and return its id. The folder appears whole or not at all."""
    context = ProjectContext(installation, installation.store.project(project_id))
    has_model = installation.store.targets(project_id)[0].model_id
    if not has_model or not (version := versions.serving_version(context.targets[0])):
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
    target, head = context.targets[0], context.targets[0].version_folder(version.id) / "head.safetensors"
    versions.weights_of(target, version)  # a damaged file is not copied
    settings = versions.present_settings(target, version)
    about = {
        "format": FORMAT,
        "kind": target.kind.name,
        "modality": context.medium.name,
        "look": {"width": 0, "height": 0, "grey": False} | vars(context.medium),  # as format 1 has it for any medium
        "fields": [plain(name) for name in context.reader.inputs[0].cells],
        "classes": list(target.kind.classes),
        "class_map": target.options.class_map,
        **target.source.export(settings, head, target.tuned_folder(settings.get("tuned")), folder),
    }
    (folder / ABOUT).write_text(json.dumps(about, indent=2) + "\n")
    (folder / "README.md").write_text(_card(context, version), encoding="utf-8")


def _as_text(words: str) -> str:
    """On one line, and so that Markdown shows it as written."""
    printable = "".join(letter if letter.isprintable() else " " for letter in words)
    return re.sub(r"[\\`*_\[\]~#|$]", r"\\\g<0>", html.escape(printable, quote=False))


def _card(context: ProjectContext, version: ModelVersion) -> str:
    target, cells = context.targets[0], context.reader.inputs[0].cells
    report, settings = Report.model_validate(target.state.report or {}), version.settings
    base = Path(settings.get("model") or settings.get("record", {}).get("encoder") or settings["encoder"]).name
    classes = versions.present_settings(target, version)["classes"]
    tuned = "fine-tuned" if settings.get("tuned") else "unchanged"
    quality = "not measured, for want of audit labels"
    if report.quality:
        quality = f"{report.quality.metric} {report.quality.level()} on {report.quality.n:,} {report.measured_on} tasks"
    given = f"{context.medium.name}s=[...]" + ", questions=[...]" * (target.kind.reads == "answers")
    if cells:
        given = f"records=[{{{', '.join(f'{name!r}: ...' for name in cells)}}}]"
    factory = ', model="model.py:build"' if runs_code(settings.get("model", "")) else ""
    return f"""# {_as_text(context.project.title)}, version {version.id}

Made by labelsift on {datetime.fromtimestamp(version.at, UTC):%Y-%m-%d} from {version.label_count:,} labels.

- Input: {context.medium.name}s. Classes: {", ".join(map(_as_text, classes)) or "none"}.
- Network: {_as_text(base)}, {tuned}{", under a trained head" * target.source.learns}. Its licence applies.
- Quality, with its 95% interval: {quality}. That holds for tasks like the project's, and for no others.

```python
import labelsift

model = labelsift.load("."{factory})
for prediction in model.predict(labelsift.Data({given})):
    print(prediction.answer, prediction.confidence)
```
"""
