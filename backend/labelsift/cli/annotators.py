"""Commands about a project's labels and who gave them."""

import sys
from typing import Annotated

import typer

from labelsift import service
from labelsift.cli.arguments import ControlName, Limit, ProjectId, open_installation
from labelsift.cli.projects import take_effect
from labelsift.cli.terminal import say
from labelsift.core.ranking_csv import write_table


def annotators(project: ProjectId, control: ControlName = None) -> None:
    """Print each annotator's count, pace, agreement and slip rate, as CSV."""
    installation = open_installation()
    print(service.downloads.as_csv(installation, project, "annotators", control), end="")
    if not (people := service.annotators.annotators(installation, project, control)):
        say(f"The last cycle found nobody's annotations. To look again, run: labelsift cycle {project}")
    for one in people:
        if one.note:
            say(f"{one.name} is flagged. {one.note}")


def second_look(
    project: ProjectId,
    limit: Limit = None,
    control: ControlName = None,
    annotator: Annotated[int | None, typer.Option(min=1, max=2**53, metavar="ID", help="Only this user's.")] = None,
) -> None:
    """Print the labels most likely to be wrong, as CSV."""
    installation = open_installation()
    found = service.second_look.second_look(installation, project, limit, control=control, annotator=annotator)
    write_table(*service.downloads.second_look_sheet(installation, project, control, found), sys.stdout)
    if unchecked := service.status.status(installation, project, control).unchecked:
        say(unchecked)


def recheck(project: ProjectId, control: ControlName = None) -> None:
    """Print the audit labels that someone should look at again, as CSV."""
    installation = open_installation()
    print(service.downloads.as_csv(installation, project, "recheck", control), end="")
    say((counts := service.rechecks.recheck_counts(installation, project, control)).in_words)
    if counts.waiting:
        say(
            "Have someone other than its annotator open each link. They correct a wrong label and press Update. "
            f"For a right one, run: labelsift mark-checked {project} TASK"
        )


def mark_checked(
    project: ProjectId,
    tasks: Annotated[list[int], typer.Argument(min=1, max=2**53, help="Ids from `second-look` or `recheck`.")],
    undo: Annotated[bool, typer.Option("--undo", help="List them again.")] = False,
    control: ControlName = None,
) -> None:
    """Mark labels as looked at and right, which takes them off the second look and the recheck."""
    installation, change = open_installation(), service.second_look.unmark if undo else service.second_look.mark_checked
    count = change(installation, project, tasks, control)
    take_effect(installation, project, f"Labels {'unmarked' if undo else 'marked as checked'}: {count:,}.")
