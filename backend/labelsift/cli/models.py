"""Commands about a project's model."""

import json
from pathlib import Path
from typing import Annotated

import typer

from labelsift import service
from labelsift.cli.arguments import AsJson, ControlName, EveryControl, Limit, ProjectId, open_installation
from labelsift.cli.projects import take_effect
from labelsift.cli.terminal import progress_bar, say


def versions(project: ProjectId, limit: Limit = 30, as_json: AsJson = False, control: ControlName = None) -> None:
    """List model versions, newest first."""
    found = service.versions.list_versions(open_installation(), project, limit or 30, control=control)
    if as_json:
        print(json.dumps([one.model_dump(mode="json") for one in found], indent=2))
        return
    for one in found:
        made = f"{one.at.astimezone():%Y-%m-%d %H:%M}"
        quality = f"{one.quality.title} {one.quality.level()}" if one.quality else None
        about = "  ".join(filter(None, (one.state, one.refused, quality)))
        print(f"{one.id:>5}  {made}  {one.label_count:>7,} labels  {about}".rstrip())


def pin(
    project: ProjectId,
    version: Annotated[int | None, typer.Argument(min=1, max=2**53, help="The serving one unless given.")] = None,
    control: ControlName = None,
) -> None:
    """Serve one model version until `unpin`."""
    installation = open_installation()
    pinned = service.versions.pin(installation, project, version, control)
    take_effect(installation, project, f"Version {pinned} is pinned.")


def rollback(project: ProjectId, control: ControlName = None) -> None:
    """Pin the version that served before this one."""
    installation = open_installation()
    pinned = service.versions.roll_back(installation, project, control)
    take_effect(installation, project, f"Version {pinned} is pinned.")


def unpin(project: ProjectId, control: EveryControl = None) -> None:
    """Let new labels train the model again."""
    service.versions.unpin(installation := open_installation(), project, control)
    take_effect(installation, project, f"No version of {control!r} is pinned." if control else "No version is pinned.")


def finetune(project: ProjectId, control: EveryControl = None) -> None:
    """Fine-tune your model, or our encoder, now."""
    from labelsift.cycle.tune import tune

    installation = open_installation()
    service.layout.learned_target(installation, project, control)
    with progress_bar() as progress:
        service.projects.cycle_to_end(installation, project, progress)
        outcome = tune(installation, project, progress, control)
    take_effect(installation, project, outcome)


def export(
    project: ProjectId,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    control: ControlName = None,
    onnx: Annotated[bool, typer.Option(help="Also write it as ONNX, which runs without labelsift.")] = True,
) -> None:
    """Write the serving model, with a model card."""
    version = service.export.export(open_installation(), project, out, control, onnx=onnx)
    say(f"Version {version} is in {out}. Its README.md shows how to load it.")
