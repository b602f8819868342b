"""A Label Studio export as a record for each task, with the votes for one of its controls."""

import logging
from pathlib import Path
from typing import NamedTuple

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files.columns import LABEL, Columns
from labelsift_connectors.files.rows import Records
from labelsift_connectors.label_studio.export import controls_in, is_export, votes_for, with_damaged_regions
from labelsift_connectors.label_studio.flat_export import USUAL_CONTROLS, FlatExport, is_flat_export
from labelsift_connectors.labels import Vote

log = logging.getLogger("labelsift.files")


class Export(NamedTuple):
    records: Records
    """The tasks' data and ids."""
    control: str | None
    """None if nothing is annotated, or the user wants a field of the data for the label."""
    votes: list[list[Vote]]
    """For each record. Each label is the JSON of a cell."""


def as_export(records: Records, path: Path, columns: Columns) -> Export | None:
    """None for any other table."""
    if is_export(records):
        tasks, sure, possible = records, controls_in(records), list[str]()
    elif records and is_flat_export(list(records[0])):
        shown = [name for given in columns.content_names for name in _named(list(records[0]), given)]
        flat = FlatExport(records, shown[0] if shown else columns.content)
        sure, possible = flat.controls()
        possible = [name for name in possible if name not in shown]
        sure += [name for name in _named(flat.annotated_columns(), columns.label) if name not in sure]
        tasks = flat.tasks(sure or possible)
    else:
        return None
    rows = [task["data"] | {"id": task.get("id")} for task in tasks]
    if named := _named(sure, columns.label):
        control = named[0]
    elif columns.label and any(_named(list(row), columns.label) for row in rows):
        control = None
    else:  # labels of a pool are not read, and only show its kind
        control = next(iter(sure), None) if columns.pool else _choose(sure, possible, path)
    votes = votes_for(control, tasks) if control else []
    if control and not columns.pool and (damaged := with_damaged_regions(control, tasks)):
        log.warning("In %d tasks of %s, a region whose place is not all numbers is left out.", len(damaged), path)
    if tasks is not records and not columns.pool:
        _warn_of_losses(votes, path, unsure=bool(sure and possible))
    return Export(rows, control, votes)


def _warn_of_losses(votes: list[list[Vote]], path: Path, *, unsure: bool) -> None:
    """Where a flat format may give other labels than the full JSON. `unsure`: some columns may be other controls."""
    by_time = sorted((vote for own in votes for vote in own), key=lambda vote: (vote["at"], vote["label"] == "[]"))
    if unsure and by_time and by_time[0]["label"] == "[]":
        log.warning("The first annotations in %s are read as empty. If the control was added later, export JSON.", path)
    if any(len({vote["label"] for vote in own}) > 1 for own in votes):
        log.warning("Annotations in %s disagree. If some are ground truth, export JSON: only that marks them.", path)
    if any(vote.get("imported") and vote["label"] == "[]" for vote in by_time):
        log.warning(
            "%s has empty annotations that were not made in the editor. If they were created from labelsift's"
            " predictions, export JSON: only that marks them, so that they are left out.",
            path,
        )


def _named(names: list[str], given: str | None) -> list[str]:
    """Those of that name, the exact spelling first."""
    return sorted((name for name in names if given and plain(name) == plain(given)), key=lambda name: name != given)


def _choose(sure: list[str], possible: list[str], path: Path) -> str | None:
    """The only control. Of several, one that has a usual name is taken, with a warning."""
    usual = [name for name in possible if plain(name) in USUAL_CONTROLS]
    likely = [name for one in LABEL for name in _named(sure, one)][:1] if sure else usual
    names = sure + ([] if likely else usual) if sure else possible
    if len(names) < 2:
        return next(iter(names), None)
    listed = ", ".join(f"`{name}`" for name in names[:12])
    if possible and names != sure:
        cause = f"{path} does not show which of {listed} annotators filled in, as Label Studio's full JSON does."
    else:
        cause = f"{path} has labels from several controls: {listed}."
    if len(likely) != 1:
        raise InputError(f"{cause} Name one with --set label_column=NAME.")
    log.warning("%s `%s` is taken; for another, add --set label_column=NAME.", cause, likely[0])
    return likely[0]
