"""Commands that change a project."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from labelsift import service
from labelsift.cli.arguments import AsJson, Model, Pairs, ProjectId, Reference, SelectorName, Yes, open_installation
from labelsift.cli.report import describe, describe_plan
from labelsift.cli.terminal import confirm, progress_bar, say

if TYPE_CHECKING:
    from labelsift.project import Installation

RemoveRows = Annotated[bool, typer.Option("--remove-rows", help="Also delete our predictions, one by one.")]
ReadAll = Annotated[bool, typer.Option("--read-all", help="Read every task from Label Studio again.")]


def connect(
    project: ProjectId,
    selector: SelectorName = None,
    model: Model = None,
    reference: Reference = None,
    pairs: Pairs = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Take over a project's queue, or change its settings."""
    from labelsift import options

    installation = open_installation()
    changes = options.from_pairs(pairs or [], selector=selector, model=model, reference=reference)
    plan = service.projects.plan_connect(installation, project, changes, dry_run=dry_run)
    service.preflight.try_plan(installation, plan)
    planned = service.dry_run.DryRun.of(plan)
    print(json.dumps(planned.model_dump(mode="json"), indent=2) if as_json else describe_plan(planned, dry_run=dry_run))
    if dry_run:
        return
    if planned.warning:
        confirm(planned.warning, yes=yes)
    service.projects.connect(installation, plan)
    if installation.store.project(project).state == "paused":
        say(f"Saved. The project is paused; run `labelsift resume {project}`.")
    elif installation.store.is_held("server"):
        say(f"Connected. The server is ranking it; follow with `labelsift status {project}`.")
    else:
        _run_cycle(installation, project)
        for line in service.status.status(installation, project).encoders:
            say(f"Encoder: {line}")
        say("Connected, and the queue is live. Run `labelsift serve` to keep it refilled and rescored.")


def cycle(project: ProjectId, read_all: ReadAll = False) -> None:
    """Run one cycle now, to its end, with or without a server."""
    installation = open_installation()
    _run_cycle(installation, project, read_all=read_all, switch=True)
    print(describe(service.status.status(installation, project)))


def release(
    project: ProjectId, tasks: Annotated[list[int], typer.Argument(min=1, max=2**53, help="Ids of flagged tasks.")]
) -> None:
    """Let flagged or skipped tasks back into the queue, for good."""
    installation = open_installation()
    take_effect(installation, project, service.noise.release(installation, project, tasks).message)


def take_effect(installation: "Installation", project: int, message: str) -> None:
    """Report a change. If no server will run the cycle that applies it to the queue, run that cycle now."""
    if installation.store.project(project).state != "active" or installation.store.is_held("server"):
        say(f"{message} The queue follows at the next cycle.")
    else:
        _run_cycle(installation, project)
        say(message)


def _run_cycle(installation: "Installation", project: int, *, read_all: bool = False, switch: bool = False) -> None:
    with progress_bar() as progress:
        service.projects.cycle_to_end(installation, project, progress, read_all=read_all, switch=switch)


def pause(project: ProjectId) -> None:
    """Hand the queue back for a while, keeping all state."""
    service.projects.pause(installation := open_installation(), project)
    say(_handed_back(installation, project))


def resume(project: ProjectId) -> None:
    """Take the queue again after a pause."""
    service.projects.resume(open_installation(), project)
    say(f"Project {project} is active again.")


def disconnect(project: ProjectId, remove_rows: RemoveRows = False, yes: Yes = False) -> None:
    """Give the project back as it was."""
    installation = open_installation()
    installation.store.project(project)
    if remove_rows:
        risk = "Removing the row of a task that someone has open can lose their Submit."
        confirm(f"{risk} Wait until nobody is labelling.", yes=yes)
    with progress_bar() as progress:
        removed = service.projects.disconnect(installation, project, remove_rows=remove_rows, progress=progress)
    kept = "Our predictions stay, unused; --remove-rows deletes them."
    rows = f"{removed:,} rows were removed." if remove_rows else kept
    say(f"{_handed_back(installation, project)} {rows}")


def forget(project: ProjectId, yes: Yes = False) -> None:
    """Disconnect a project, and delete our history and models of it."""
    installation = open_installation()
    installation.store.project(project)
    confirm(f"Our history, models and audit set of project {project} will be deleted. Its annotations stay.", yes=yes)
    service.projects.forget(installation, project)
    say(f"Project {project} is forgotten.")


def _handed_back(installation: "Installation", project: int) -> str:
    stored = installation.store.project(project)
    ending = f". {' '.join(stored.warnings)}" if stored.warnings else ", and has its own settings again."
    return f"Project {project} is {stored.state}{ending}"
