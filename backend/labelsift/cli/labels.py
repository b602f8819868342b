"""The command that hands over a project's labels."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from labelsift import service
from labelsift.cli.arguments import ControlName, ProjectId, open_installation
from labelsift.cli.terminal import say
from labelsift.core import InputError
from labelsift.core.label_formats import Format, format_of

_FORMAT = "`json` is Label Studio's, and `card` the data card. Unless given, by the end of FILE's name, or else csv."


def labels(
    project: ProjectId,
    form: Annotated[Format | None, typer.Option("--format", case_sensitive=False, help=_FORMAT)] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, and not to standard output.")] = None,
    control: ControlName = None,
) -> None:
    """Print every task with its label, who gave it, and the model's confidence."""
    form = form or (format_of(out.name) if out and out.suffix else "csv")
    if form is None:
        raise InputError(f"The name {out} does not tell its format. Add --format csv, json, parquet, coco or card.")
    if form == "parquet" and not out and sys.stdout.isatty():
        raise InputError("A terminal cannot show Parquet. Add --out labels.parquet.")
    stale = service.labels.catch_up(installation := open_installation(), project)
    found = service.labels.label_set(installation, project, control)
    content = service.label_files.label_file(found, form, marked=bool(out))
    if out:
        service.label_files.save(content, out)
    elif form == "parquet":
        sys.stdout.buffer.write(content)
    else:
        print(content.decode(), end="")
    say(f"{found.in_words} {found.bound}")
    if (now := service.finish.progress(installation, project)) and now.phase == "withheld":
        say(f"{now.message} Run: labelsift cycle {project}")
    if stale:
        say(stale)
