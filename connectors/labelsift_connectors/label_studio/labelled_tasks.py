"""A project's tasks with their annotations, read for handing on. A model's label is always a prediction."""

import json
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from labelsift_connectors.errors import LabelsiftError
from labelsift_connectors.label_studio import votes
from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.inputs import is_called, with_tables
from labelsift_connectors.label_studio.pages import UNSENT, Task, scan, scan_ids
from labelsift_connectors.label_studio.projects import VERSION
from labelsift_connectors.label_studio.results import items_of
from labelsift_connectors.labels import Vote

CERTIFIED = "certified by labelsift"
"""The model version of such predictions. It is not that of our rows, so a project that imports them keeps them."""
_FIELDS = f"id,data,meta,annotations,predictions,{votes.FIELDS}"
log = logging.getLogger("labelsift.label_studio")


def tasks_by_people(
    client: Client, project_id: int, ids: Sequence[int] | None = None, unsent: Collection[int] = ()
) -> Iterator[Task]:
    """Each task, or each of `ids`, without its predictions, and without annotations that are copies of our rows.

    Of the tasks that Label Studio fails to send, only those that are known as `unsent` may be left out.
    """
    for page in scan(client, project_id, _FIELDS) if ids is None else scan_ids(client, project_id, _FIELDS, ids):
        for task in page:
            if UNSENT in task and task["id"] not in unsent:
                raise LabelsiftError(f"Task {task['id']}: {task[UNSENT]}. Try again, or mend or delete it.")
            if UNSENT in task:
                log.warning("Task %d is left out: %s. Mend or delete it.", task["id"], task[UNSENT])
                continue
            ours = [row["id"] for row in task.get("predictions") or () if row.get("model_version") == VERSION]
            made = [one for one in task.get("annotations") or () if not votes.is_our_copy(one, ours)]
            # Label Studio would take an imported `parent_prediction` for an id of its own.
            kept = [{name: one[name] for name in one if name != "parent_prediction"} for one in made]
            yield {"id": task["id"], "data": task["data"], "meta": task.get("meta") or {}, "annotations": kept}


def data_by_id(client: Client, project_id: int) -> dict[int, dict[str, Any]]:
    """Each task's data, with its tables opened."""
    tasks = (task for page in scan(client, project_id, "id,data") for task in page)
    return {task["id"]: with_tables(task["data"]) for task in tasks if UNSENT not in task}


def with_labels(task: Task, about: Mapping[str, Any], answers: Mapping[Control, str], score: float) -> Task:
    """As in Label Studio's export. `about` goes into its `meta`, and a model's `answers` into one prediction."""
    result = [item for control, answer in answers.items() for item in control.result_of(answer)]
    predictions = [{"model_version": CERTIFIED, "score": score, "result": result}] if answers else []
    meta = task["meta"] if isinstance(task["meta"], dict) else {"meta": task["meta"]}
    return task | {"meta": meta | {"labelsift": dict(about)}, "predictions": predictions}


def said_of(task: Task, control: Control) -> list[Vote]:
    """For a control that has no codec: a vote for each submitted annotation, with the JSON of the control's values."""
    submitted = (one for one in task["annotations"] if not one.get("was_cancelled"))
    return [votes.vote_of(one, json.dumps(_values(one, control), ensure_ascii=False)) for one in submitted]


def _values(annotation: votes.Annotation, control: Control) -> list[dict[str, Any]]:
    """Each says which part of the task it is about, if the control is asked for several."""
    found = []
    for item in items_of(annotation.get("result")):
        if is_called(name := str(item.get("from_name")), control.name):
            part = {"from_name": name} if name != control.name else {}
            part |= {"item_index": item["item_index"]} if item.get("item_index") is not None else {}
            found.append(item["value"] | part)
    return found
