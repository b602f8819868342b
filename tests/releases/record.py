"""Record what this release writes and promises, in a folder named for its version: python -m tests.releases.record"""

import inspect
import json
import os
import shutil
import sqlite3
import tempfile
from importlib.metadata import version
from pathlib import Path

import typer

import labelsift
from labelsift.checks import CHECKS
from labelsift.cli.main import build
from labelsift.core.settings import Settings, load_settings
from labelsift.options import ProjectOptions
from labelsift.project.installation import Installation
from labelsift.selectors import registry
from labelsift.server.app import create_app
from labelsift.server.scheduler import Scheduler
from labelsift.server.supervisor import Supervisor
from labelsift.service import export, noise, projects, status
from tests.support import samples
from tests.support.studio import Studio


def promises():
    """Everything public, a line each."""
    found = []
    for name, command in typer.main.get_command(build()).commands.items():
        found += [f"command {name}", *(f"command {name} {flag}" for part in command.params for flag in part.opts)]
    installation = Installation(load_settings())
    schema = create_app(installation, Scheduler(installation), Supervisor(installation)).openapi()
    for path, methods in schema["paths"].items():
        found += [f"route {method} {path}" for method in methods]
        found += [
            f"route {method} {path} {part['name']}"
            for method, one in methods.items()
            for part in one.get("parameters", ())
        ]
    found += [
        f"body {name}.{field}"
        for name, body in schema["components"]["schemas"].items()
        for field in body.get("properties", ())
    ]
    for name in labelsift.__all__:
        thing = getattr(labelsift, name)
        arguments = (
            () if isinstance(thing, type) and issubclass(thing, Exception) else inspect.signature(thing).parameters
        )
        found += [f"python {name}", *(f"python {name}({argument})" for argument in arguments)]
    found += [f"option {name}" for name in ProjectOptions.model_fields] + [
        f"setting {name}" for name in Settings.model_fields
    ]
    for name, part in {**registry(), **CHECKS}.items():
        found += [f"selector or check {name}", *(f"option {name}.{option}" for option in part.options.model_fields)]
    return sorted(found)


def record(out, scratch):
    studio = Studio(scratch / "studio")
    studio.start()
    try:
        os.environ.update(
            LABEL_STUDIO_URL=studio.url, LABEL_STUDIO_API_KEY=studio.token, LABELSIFT_HOME=str(scratch / "home")
        )
        installation, project = Installation(load_settings()), studio.image_project(50)
        copies = project.add(samples.digit_uris(2))
        chosen = {"encoder": "gradients", "selector": "nns", "nns.k": 3, "audit_share": 0.3, "window": 20}
        projects.connect(installation, projects.plan_connect(installation, project.id, chosen))
        projects.cycle_to_end(installation, project.id)
        project.label_next(20)
        noise.release(installation, project.id, copies[:1])
        projects.cycle_to_end(installation, project.id)
    finally:
        studio.stop()
    export.export(installation, project.id, out / "export")
    shutil.copytree(scratch / "home/models", out / "home/models")
    (out / "home/labelsift.sql").write_text("\n".join(sqlite3.connect(scratch / "home/labelsift.db").iterdump()) + "\n")
    seen = {
        "status": status.status(installation, project.id).model_dump(mode="json"),
        "queue": [vars(line) for line in status.queue(installation, project.id)],
    }
    (out / "seen.json").write_text(json.dumps(seen) + "\n")
    (out / "promises.txt").write_text("\n".join(promises()) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        record(Path(__file__).with_name(version("labelsift")), Path(folder))
