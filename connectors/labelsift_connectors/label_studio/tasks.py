"""Read tasks and their annotations."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from typing import Any

from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.controls.base import Control, inputs_of
from labelsift_connectors.labels import Vote

PAGE = 1000
IDS_PER_REQUEST = 150  # keeps the address under the 4 kB that common proxies allow
# The same list trims the annotations inside each task, so their fields are in it too.
_FIELDS = "id,data,annotations,is_labeled,result,was_cancelled,ground_truth,completed_by,updated_at"


@dataclass(frozen=True)
class RemoteTask:
    id: int
    inputs: list[str | None]
    votes: dict[str, list[Vote]]
    """By target."""
    answered: bool
    """Someone has submitted it, if only with an empty result."""
    skips: int
    output: float | None


def where(column: str, operator: str, kind: str, value: Any) -> dict[str, Any]:
    """One Data Manager filter."""
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}


def scan(client: Client, project_id: int, fields: str, *filters: dict[str, Any]) -> Iterator[list[dict[str, Any]]]:
    """Pages of matching tasks. Paging by id skips none when tasks change meanwhile."""
    last = 0
    while True:
        items = [where("id", "greater", "Number", last), *filters]
        client.traffic.await_lull()
        body = client.get(
            "api/tasks/",
            project=project_id,
            fields="all",
            include=fields,
            resolve_uri="false",
            page_size=PAGE,
            query=json.dumps({"filters": {"conjunction": "and", "items": items}, "ordering": ["tasks:id"]}),
        )
        if page := body["tasks"]:
            yield page
            last = max(task["id"] for task in page)
        if not page or len(page) >= body["total"]:  # a short page alone is not the end: servers cap its size
            return


def scan_ids(client: Client, project_id: int, fields: str, ids: Sequence[int]) -> Iterator[list[dict[str, Any]]]:
    for start in range(0, len(ids), IDS_PER_REQUEST):
        part = list(ids[start : start + IDS_PER_REQUEST])
        yield from scan(client, project_id, fields, where("id", "in_list", "List", part))


def changed_tasks(
    client: Client, project_id: int, controls: Sequence[Control], since: datetime | None
) -> Iterator[list[RemoteTask]]:
    """Pages of the tasks whose data or annotations changed after `since`; all of them without it."""
    filters = []
    if since is not None:  # without fractional seconds, Label Studio answers 500
        filters.append(where("updated_at", "greater", "Datetime", f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"))
    for page in scan(client, project_id, _FIELDS, *filters):
        yield [parse_task(task, controls) for task in page]


def tasks_by_id(
    client: Client, project_id: int, controls: Sequence[Control], ids: Sequence[int]
) -> Iterator[list[RemoteTask]]:
    for page in scan_ids(client, project_id, _FIELDS, ids):
        yield [parse_task(task, controls) for task in page]


def first_data(client: Client, project_id: int) -> list[Any]:
    body = client.get("api/tasks/", project=project_id, include="id,data", resolve_uri="false", page_size=50)
    return [task.get("data") for task in body["tasks"]]


def task_ids(client: Client, project_id: int) -> set[int]:
    """The ids of all the project's tasks. Comparing them with ours is the only way to see deletions."""
    return {task["id"] for page in scan(client, project_id, "id") for task in page}


def parse_task(task: dict[str, Any], controls: Sequence[Control]) -> RemoteTask:
    annotations = sorted(task.get("annotations") or [], key=lambda annotation: annotation.get("id") or 0)
    submitted = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    data, votes = task.get("data"), dict[str, list[Vote]]()
    for control, annotation in product(controls, submitted):
        if (label := control.read(annotation.get("result"), data)) is not None:
            truth = bool(annotation.get("ground_truth"))
            vote = Vote(label=label, annotator=_annotator(annotation), ground_truth=truth, at=_time(annotation))
            votes.setdefault(control.target, []).append(vote)
    inputs, answered = [one.value(data) for one in inputs_of(controls)], bool(submitted or task.get("is_labeled"))
    skips = len(annotations) - len(submitted)
    return RemoteTask(task["id"], inputs, votes, answered, skips, controls[0].output_of(data))


def _annotator(annotation: dict[str, Any]) -> int | None:
    user = annotation.get("completed_by")
    user = user.get("id") if isinstance(user, dict) else user
    return user if isinstance(user, int) else None


def _time(annotation: dict[str, Any]) -> float:
    try:
        return datetime.fromisoformat(annotation["updated_at"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return 0.0
