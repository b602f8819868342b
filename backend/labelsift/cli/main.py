"""The `labelsift` command."""

import atexit
import io
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from labelsift.cli import annotators, files, finish, inspect, labels, models, projects, search, serve
from labelsift.cli.terminal import guarded, say
from labelsift.compute.threads import thread_limits
from labelsift.core import InputError, explain
from labelsift.core.garbage import collect_for_the_last_time, collect_seldom
from labelsift.core.logs import start_logging

COMMANDS = (
    serve.demo,
    serve.serve,
    projects.connect,
    projects.cycle,
    inspect.queue,
    search.search,
    search.send,
    inspect.status,
    inspect.doctor,
    projects.release,
    projects.pause,
    projects.resume,
    projects.disconnect,
    projects.forget,
    annotators.annotators,
    annotators.second_look,
    annotators.recheck,
    annotators.mark_checked,
    labels.labels,
    finish.finish,
    models.versions,
    models.pin,
    models.rollback,
    models.unpin,
    models.finetune,
    models.export,
    files.rank,
    files.simulate,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(version("labelsift"))
        raise typer.Exit


def _about(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Put the most useful Label Studio tasks first, and measure the gain."""


def build() -> typer.Typer:
    app = typer.Typer(callback=_about, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for command in COMMANDS:
        app.command()(guarded(command))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Bad input exits with 2, and any other failure with 1. LABELSIFT_DEBUG=1 shows the traceback."""
    start_logging()
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")  # or some of torch's CUDA kernels would need a C compiler
    if not {"serve", "demo"} & set(sys.argv[1:2]) and "numpy" not in sys.modules:
        os.environ.update(thread_limits(beside_server=False))
        collect_seldom()
        atexit.register(collect_for_the_last_time)
    try:
        build()(arguments, prog_name="labelsift")
    except Exception as error:
        if os.environ.get("LABELSIFT_DEBUG"):
            raise
        say(f"Error: {explain(error)}")
        sys.exit(2 if isinstance(error, InputError) else 1)
