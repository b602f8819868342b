"""Read tasks and their annotations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from labelsift_connectors.label_studio import votes
from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.controls.base import Control, inputs_of
from labelsift_connectors.label_studio.pages import UNSENT, scan, scan_ids, where
from labelsift_connectors.label_studio.prelabels import Choice, prelabel_of, said_by
from labelsift_connectors.label_studio.projects import VERSION
from labelsift_connectors.label_studio.votes import Submission
from labelsift_connectors.labels import Vote

# The same list trims the annotations inside each task, so their fields are in it too.
_FIELDS = f"id,data,annotations,is_labeled,{votes.FIELDS}"


@dataclass(frozen=True)
class RemoteTask:
    id: int
    inputs: list[str | None]
    votes: dict[str, list[Vote]]
    """By target."""
    answered: bool
    """Someone has submitted it, if only with an empty result."""
    unfinished: bool
    """It is answered, but Label Studio wants more annotations of it."""
    skips: int
    submissions: list[Submission] | None
    output: float | None
    copied: bool
    stamp: float
    prelabel: dict[str, Any] | None
    predicted: dict[str, list[Any]] | None
    """By target, what the pre-label says."""
    remarks: dict[str, str] | None = None
    """By target, what of its annotations is left out of its label. Under `UNSENT`, why nothing could be read."""


def changed_tasks(
    client: Client,
    project_id: int,
    controls: Sequence[Control],
    since: datetime | None,
    choice: Choice | None = None,
    first: int = 0,
) -> Iterator[list[RemoteTask]]:
    """Pages of the tasks that were stamped after `since`, or of all without it; from the id `first` on."""
    filters = [where("id", "greater_or_equal", "Number", first)] if first else []
    if since is not None:  # without fractional seconds, Label Studio answers 500
        filters.append(where("updated_at", "greater", "Datetime", f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"))
    for page in scan(client, project_id, _fields(choice), *filters):
        yield [parse_task(task, controls, choice) for task in page]


def tasks_by_id(
    client: Client, project_id: int, controls: Sequence[Control], ids: Sequence[int], choice: Choice | None = None
) -> Iterator[list[RemoteTask]]:
    for page in scan_ids(client, project_id, _fields(choice), ids):
        yield [parse_task(task, controls, choice) for task in page]


def _fields(choice: Choice | None) -> str:
    return f"{_FIELDS},predictions" if choice else _FIELDS


def first_data(client: Client, project_id: int) -> list[Any]:
    return [task["data"] for task in next(scan(client, project_id, "id,data", size=50), ()) if "data" in task]


def task_ids(client: Client, project_id: int, *filters: dict[str, Any]) -> set[int]:
    """The ids of all the project's tasks. Comparing them with ours is the only way to see deletions."""
    return {task["id"] for page in scan(client, project_id, "id", *filters) for task in page}


def cohort_ids(client: Client, project_id: int) -> set[int]:
    """The tasks that need more than one annotation. Label Studio changes that without stamping them."""
    return task_ids(client, project_id, where("overlap", "greater", "Number", 1))


def parse_task(task: dict[str, Any], controls: Sequence[Control], choice: Choice | None = None) -> RemoteTask:
    annotations, data = task.get("annotations") or [], task.get("data")
    skips = sum(bool(annotation.get("was_cancelled")) for annotation in annotations)
    our_rows = [row["id"] for row in task.get("predictions") or () if row.get("model_version") == VERSION]
    made = [annotation for annotation in annotations if not votes.is_our_copy(annotation, our_rows)]
    prelabel = prelabel_of(task, choice)
    said = {control.target: votes.read_votes(made, control, data) for control in controls}
    remarks = {UNSENT: task.get(UNSENT, "")}
    remarks |= {one.target: votes.remark_on(made, said[one.target], one, data) for one in controls if made}
    return RemoteTask(
        id=task["id"],
        inputs=[one.value(data) for one in inputs_of(controls)],
        votes={target: own for target, own in said.items() if own},
        answered=bool(len(annotations) > skips or task.get("is_labeled")),
        unfinished=len(annotations) > skips and task.get("is_labeled") is False,
        skips=skips,
        submissions=votes.read_submissions(made) or None,
        output=controls[0].output_of(data),
        copied=len(made) < len(annotations),
        stamp=votes.time_of(task),
        prelabel=prelabel,
        predicted=said_by(prelabel, controls, data) if prelabel else None,
        remarks={target: remark for target, remark in remarks.items() if remark} or None,
    )
