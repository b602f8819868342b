"""The command that has a model label the rest of the pool."""

from typing import Annotated

import typer

from labelsift import service
from labelsift.cli.arguments import AsJson, EveryControl, ProjectId, open_installation
from labelsift.cli.projects import take_effect
from labelsift.cli.terminal import say
from labelsift.core import InputError
from labelsift.core.printable import printable

MaxError = Annotated[float, typer.Option(metavar="SHARE", help="The share of the model's labels that may be wrong.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Estimate the work that is left, and change nothing.")]
Cancel = Annotated[bool, typer.Option("--cancel", help="Stop finishing, and withdraw the model's labels.")]


def finish(
    project: ProjectId,
    max_error: MaxError = 0.05,
    dry_run: DryRun = False,
    cancel: Cancel = False,
    control: EveryControl = None,
    as_json: AsJson = False,
) -> None:
    """Have a model label the rest of the pool, within a certified share of errors."""
    installation = open_installation()
    if cancel and dry_run:
        raise InputError("Give either --cancel or --dry-run.")
    if cancel and control:
        raise InputError("--cancel stops the finish of the whole project. Leave out --control.")
    if cancel:
        service.finish.cancel(installation, project)
        take_effect(installation, project, "Finishing is cancelled. People's labels stay.")
        return
    now = service.finish.estimate(installation, project, max_error, control)
    if not dry_run:
        if now.phase == "estimate" and not installation.store.is_held("server"):  # before the wait for a cycle
            say(f"Estimate: {now.message}")
        now = service.finish.start(installation, project, max_error, control)
        take_effect(installation, project, f"Finishing has started; follow it with `labelsift status {project}`.")
        now = service.finish.progress(installation, project) or now
    print(now.model_dump_json(indent=2) if as_json else "\n".join(map(printable, [now.message, *now.notes])))
    if dry_run:
        say("Nothing was changed.")
