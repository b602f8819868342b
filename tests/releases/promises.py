"""The names that this code promises: commands, routes, options and Python."""

import inspect

import typer

import labelsift
from labelsift.checks import CHECKS
from labelsift.cli.main import build
from labelsift.core.settings import Settings, load_settings
from labelsift.options import ProjectOptions
from labelsift.project import Installation
from labelsift.selectors import registry
from labelsift.server.app import create_app
from labelsift.server.scheduler import Scheduler
from labelsift.server.supervisor import Supervisor


def promises():
    """Everything public, a line each."""
    found = []
    for name, command in typer.main.get_command(build()).commands.items():
        found += [f"command {name}", *(f"command {name} {flag}" for part in command.params for flag in part.opts)]
    here = Installation(load_settings())
    schema = create_app(here, Scheduler(here), Supervisor(here)).openapi()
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
