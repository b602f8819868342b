"""Results go to standard output; progress and messages go to standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer
from rich import progress as bars
from rich.console import Console

from labelsift.core import InputError

if TYPE_CHECKING:  # it imports NumPy, which must wait until `main` has set the thread limits
    from labelsift.core import Progress

PLAIN_SECONDS = 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def confirm(warning: str, *, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise InputError(f"{warning} Add --yes to go ahead.")
    say(warning)
    if not yes:
        typer.confirm("Go ahead?", abort=True, err=True)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A bar on a terminal; elsewhere, a line now and then."""
    if not sys.stderr.isatty():
        yield _plain_lines()
        return
    with bars.Progress(console=Console(stderr=True), transient=True) as bar:

        def show(phase: str, done: int, total: int) -> None:
            if not bar.tasks or (bar.tasks[0].description, bar.tasks[0].total) != (phase, total or None):
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(phase, total=total or None, completed=done)
            bar.update(bar.task_ids[0], completed=done)

        yield show


def _plain_lines() -> "Progress":
    last = time.monotonic()

    def show(phase: str, done: int, total: int) -> None:
        nonlocal last
        if total and time.monotonic() - last > PLAIN_SECONDS:
            say(f"{phase}: {done:,} of {total:,}")
            last = time.monotonic()

    return show
