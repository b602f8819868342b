"""Other models' predictions: which one a task shows, what it says, and its copy for our row. We only read theirs."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from labelsift_connectors.fields import number
from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.projects import VERSION
from labelsift_connectors.label_studio.results import items_of


class Said(NamedTuple):
    """What a prediction says of one target."""

    answer: str | None
    """In the form of a label. It is empty for a `stray`."""
    score: float | None
    stated: bool
    """The result holds something from the control, so that an empty one elsewhere means that nothing applies."""
    stray: bool
    """It names something, and none of the classes."""


class Choice(NamedTuple):
    """Whose predictions count. A task shows that of the `preferred` model version, or else its newest."""

    versions: frozenset[str]
    preferred: str


def stored_versions(client: Client, project_id: int) -> dict[str, list[float]]:
    """For each model version but ours: how many predictions it has, and when the last was made."""
    found = client.get(f"api/projects/{project_id}/model-versions/", extended="true")["static"]
    return {
        one["model_version"]: [one["count"], _time(one["latest"])]
        for one in found
        if one["model_version"] not in (None, VERSION)
    }


def prelabel_of(task: Mapping[str, Any], choice: Choice | None) -> dict[str, Any] | None:
    """The prediction that the task shows. `count` and `latest` are of all that count, as in `stored_versions`."""
    rows = [row for row in task.get("predictions") or () if choice and row.get("model_version") in choice.versions]
    if not (rows and choice):
        return None
    shown = max(rows, key=lambda row: (row["model_version"] == choice.preferred, row["id"]))
    result = [item for item in shown["result"] if isinstance(item, dict)] if isinstance(shown["result"], list) else []
    latest = max(_time(row["created_at"]) for row in rows)
    return {"result": result, "score": number(shown.get("score")), "count": len(rows), "latest": latest}


def said_by(prelabel: Mapping[str, Any], controls: Sequence[Control], data: Any) -> dict[str, list[Any]]:
    """By target, the fields of a `Said`."""
    return {control.target: list(_said(prelabel, control, data)) for control in controls}


def _said(prelabel: Mapping[str, Any], control: Control, data: Any) -> Said:
    """An ordered control stands for the whole task. The least sure item gives the score, if items have any."""
    result = prelabel["result"]
    items = [item for item in result if not control.learned or item.get("from_name") == control.name]
    if control.kind == "classes" and len(items) > 1:  # one for each class: the surest, or else the last, as the editor
        best = max(reversed(items), key=lambda item: -math.inf if (own := number(item.get("score"))) is None else own)
        result, items = [*(item for item in result if item.get("from_name") != control.name), best], [best]
    scores = [score for item in items if (score := number(item.get("score"))) is not None]
    answer = control.read_prediction(result, data)
    is_foreign = control.kind == "classes" or any(control.strays(item["value"]) for item in items_of(items))
    stray = answer is None and bool(items) and control.learned and is_foreign and not control.is_hidden(result)
    return Said("" if stray else answer, min(scores, default=prelabel["score"]), bool(items), stray)


def filled(
    prelabel: Mapping[str, Any] | None, controls: Sequence[Control], answers: Mapping[str, str]
) -> list[dict[str, Any]]:
    """A result: the pre-label, whole, and then our `answers` by target for the controls that it leaves out.

    A control that the other answers hide gets none, since the editor could submit it unseen.
    """
    theirs = prelabel["result"] if prelabel else []
    ours = [one for one in controls if one.target in answers and not one.is_answered(theirs)]
    result = [*theirs, *(item for one in ours for item in one.write(answers[one.target]))]
    shown = {one.target: answers[one.target] for one in ours if not one.is_hidden(result)}
    return result if len(shown) == len(ours) else filled(prelabel, controls, shown)


def _time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
