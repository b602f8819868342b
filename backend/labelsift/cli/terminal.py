"""Results go to standard output; progress and messages go to standard error."""

import io
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from functools import wraps
from typing import TYPE_CHECKING, Any, TextIO

import typer
from rich import progress as bars
from rich.console import Console

from labelsift.core import InputError
from labelsift.core.printable import printable

if TYPE_CHECKING:  # it imports NumPy, which must wait until `main` has set the thread limits
    from labelsift.core import Progress

PLAIN_SECONDS = 10


def say(message: str) -> None:
    """One line on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def show(line: str) -> None:
    """One line of a result that is in words."""
    print(printable(line), flush=True)


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Whatever it prints to a terminal has no control characters but line breaks. A pipe gets its data unchanged."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        with redirect_stdout(_Printable(sys.stdout)) if sys.stdout.isatty() else nullcontext():
            command(**arguments)

    return run


class _Printable(io.StringIO):
    def __init__(self, terminal: TextIO) -> None:
        super().__init__()
        self._terminal = terminal

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        self._terminal.write(printable(text, keep="\n"))
        self._terminal.flush()
        return len(text)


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

        def report(phase: str, done: int, total: int) -> None:
            if not bar.tasks or (bar.tasks[0].description, bar.tasks[0].total) != (phase, total or None):
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(phase, total=total or None, completed=done)
            bar.update(bar.task_ids[0], completed=done)

        yield report


def _plain_lines() -> "Progress":
    last = time.monotonic()

    def report(phase: str, done: int, total: int) -> None:
        nonlocal last
        if total and time.monotonic() - last > PLAIN_SECONDS:
            say(f"{phase}: {done:,} of {total:,}")
            last = time.monotonic()

    return report
