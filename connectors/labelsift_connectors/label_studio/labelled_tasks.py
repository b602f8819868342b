"""A project's tasks with their annotations, read for handing on. A model's label is always a prediction."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from labelsift_connectors.label_studio import votes
from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.controls.base import Control, items_of
from labelsift_connectors.label_studio.projects import VERSION
from labelsift_connectors.label_studio.tasks import scan, scan_ids

CERTIFIED = "certified by labelsift"
"""The model version of such predictions. It is not that of our rows, so a project that imports them keeps them."""
_FIELDS = f"id,data,meta,annotations,predictions,{votes.FIELDS}"
Task = dict[str, Any]


def tasks_by_people(client: Client, project_id: int, ids: Sequence[int] | None = None) -> Iterator[Task]:
    """Each task, or each of `ids`, without its predictions, and without annotations that are copies of our rows."""
    for page in scan(client, project_id, _FIELDS) if ids is None else scan_ids(client, project_id, _FIELDS, ids):
        for task in page:
            ours = [row["id"] for row in task.get("predictions") or () if row.get("model_version") == VERSION]
            made = [one for one in task.get("annotations") or () if not votes.is_our_copy(one, ours)]
            # Label Studio would take an imported `parent_prediction` for an id of its own.
            kept = [{name: one[name] for name in one if name != "parent_prediction"} for one in made]
            yield {"id": task["id"], "data": task["data"], "meta": task.get("meta") or {}, "annotations": kept}


def with_labels(task: Task, about: Mapping[str, Any], answers: Mapping[Control, str], score: float) -> Task:
    """As in Label Studio's export. `about` goes into its `meta`, and a model's `answers` into one prediction."""
    result = [item for control, answer in answers.items() for item in control.result_of(answer)]
    predictions = [{"model_version": CERTIFIED, "score": score, "result": result}] if answers else []
    meta = task["meta"] if isinstance(task["meta"], dict) else {"meta": task["meta"]}
    return task | {"meta": meta | {"labelsift": dict(about)}, "predictions": predictions}


def said_of(task: Task, control: Control) -> str | None:
    """For a control that has no codec: the JSON of its values in the annotation that was saved last.

    Ground truth goes first. None if nobody has submitted the task.
    """
    if not (submitted := [one for one in task["annotations"] if not one.get("was_cancelled")]):
        return None
    last = max(submitted, key=lambda one: (bool(one.get("ground_truth")), votes.time_of(one)))
    values = [item["value"] for item in items_of(last.get("result")) if item.get("from_name") == control.name]
    return json.dumps(values, ensure_ascii=False)
