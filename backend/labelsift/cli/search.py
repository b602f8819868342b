"""Commands that find tasks in the pool and send them to the front."""

import sys
from typing import Annotated

import typer

from labelsift import service
from labelsift.cli.arguments import ControlName, ProjectId, open_installation
from labelsift.cli.projects import take_effect
from labelsift.cli.terminal import say
from labelsift.core import InputError
from labelsift.core.ranking_csv import write_ranking


def search(
    project: ProjectId,
    words: Annotated[list[str] | None, typer.Argument(help="What the tasks say or show.")] = None,
    like: Annotated[int | None, typer.Option(min=1, max=10**15, metavar="TASK", help="Find tasks like this.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=200, metavar="N", help="Only the first N.")] = 25,
    to_front: Annotated[bool, typer.Option("--send", help="Also send them to the front of the queue.")] = False,
    control: ControlName = None,
) -> None:
    """Print the unlabelled tasks that best match some words or an example, as CSV."""
    installation, query = open_installation(), service.search.Query(words=" ".join(words or ()), like=like)
    hits = service.search.search_now(installation, project, query, control)[:limit]
    write_ranking(hits, sys.stdout)
    if not hits:
        say("No task of the pool matches.")
    elif to_front:
        sent = service.front.send(installation, project, [int(hit.id) for hit in hits])
        take_effect(installation, project, sent.message)


def send(
    project: ProjectId,
    tasks: Annotated[list[int] | None, typer.Argument(min=1, max=2**53, help="Ids, as `search` prints them.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take these back, or all if none is given.")] = False,
) -> None:
    """Send tasks to the front of the queue, in this order."""
    if not tasks and not undo:
        raise InputError(f"Name the tasks to send. To find some, run: labelsift search {project} WORDS")
    installation = open_installation()
    if undo:
        take_effect(installation, project, service.front.take_back(installation, project, tasks or None))
    else:
        take_effect(installation, project, service.front.send(installation, project, tasks or []).message)
