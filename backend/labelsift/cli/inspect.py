"""Commands that only look."""

import json
import sys

import typer

from labelsift import service
from labelsift.cli.arguments import AnyProject, AsJson, ControlName, Limit, ProjectId, open_installation
from labelsift.cli.report import describe
from labelsift.cli.terminal import say, show
from labelsift.core import InputError, LabelsiftError
from labelsift.core.ranking_csv import write_ranking


def queue(project: ProjectId, limit: Limit = None, control: ControlName = None) -> None:
    """Print what annotators will get next, as CSV."""
    from labelsift.project.sync import sync

    installation = open_installation()
    known = installation.store.project(project)
    if known.ranked_from is None:
        say(f"There is no queue yet. Run: labelsift cycle {project}")
    elif known.own_settings is None:
        say("Label Studio's own order applies at the moment; this is our last ranking.")
    else:
        try:
            if sync(installation, project).reshaped:
                installation.store.request_cycle(project)
        except LabelsiftError as error:
            say(f"This may list tasks that have been labelled since. {error}")
    write_ranking(service.status.queue(installation, project, limit, control=control), sys.stdout)


def status(project: AnyProject = None, as_json: AsJson = False, control: ControlName = None) -> None:
    """Show phase, counts, last error and gain."""
    if control and not project:
        raise InputError(f"A control belongs to one project. Run: labelsift status PROJECT --control {control}")
    installation = open_installation()
    numbers = [project] if project else service.status.project_ids(installation)
    found = [service.status.status(installation, number, control) for number in numbers]
    if as_json:
        data = [one.model_dump(mode="json") for one in found]
        print(json.dumps(data[0] if project else data, indent=2))
    else:
        print("\n\n".join(map(describe, found)) or "No project is connected. Run: labelsift connect PROJECT")


def doctor(project: AnyProject = None) -> None:
    """Check the set-up, and name each fix."""
    failed = False
    for finding in service.doctor.examine(open_installation(), project):
        show(f"{finding.level:<8} {finding.subject}: {finding.message}")
        failed |= finding.level == "problem"
    if failed:
        raise typer.Exit(2)
