"""What a task's annotations say: which of them are labels, and whose."""

import math
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, TypedDict

from labelsift_connectors.fields import number
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.labels import Vote

Annotation = dict[str, Any]
FIELDS = "result,was_cancelled,ground_truth,completed_by,created_at,updated_at,updated_by,lead_time,parent_prediction"

# Label Studio makes each imported annotation ground truth, unless the file has `"ground_truth": false`.
OUTRANKED = "an imported annotation is marked as ground truth, so later ones that differ do not count"


class Submission(TypedDict):
    """One annotation or skip, whatever it says."""

    annotator: int
    skipped: bool
    seconds: float | None
    """How long it was open in the editor."""


def read_votes(annotations: Sequence[Annotation], control: Control, data: Any) -> list[Vote]:
    """In the order in which the annotations were made."""
    votes = []
    for one in sorted(annotations, key=lambda annotation: annotation.get("id") or 0):
        if one.get("was_cancelled") or is_our_copy(one) or (label := control.read(one.get("result"), data)) is None:
            continue
        vote = vote_of(one, label)
        if _untouched(one):
            vote["imported"] = True
        if _items(one) and not control.is_answered(one["result"]):
            vote["unstated"] = True
        if (editor := _user(one, "updated_by")) not in (None, vote["annotator"]) and _was_edited(one):
            vote["editor"] = editor
        votes.append(vote)
    return votes


def vote_of(annotation: Annotation, label: str) -> Vote:
    is_truth = bool(annotation.get("ground_truth"))
    return Vote(label=label, annotator=_user(annotation), ground_truth=is_truth, at=time_of(annotation))


def remark_on(annotations: Sequence[Annotation], votes: Sequence[Vote], control: Control, data: Any) -> str:
    """In words, why the label that these annotations give may not be what their authors meant; mostly empty."""
    results = (one.get("result") for one in annotations if not one.get("was_cancelled"))
    if control.learned and (flaw := next(filter(None, (control.remark(result, data) for result in results)), "")):
        return flaw
    truths = [vote for vote in votes if vote["ground_truth"]]
    corrections = {vote["label"] for vote in votes if not vote.get("imported") and not vote.get("unstated")}
    if truths and all(vote.get("imported") for vote in truths) and corrections:
        return "" if corrections & {vote["label"] for vote in truths} else OUTRANKED
    return ""


def read_submissions(annotations: Sequence[Annotation]) -> list[Submission]:
    """Those that have an annotator, in the order in which they were made."""
    return [
        Submission(annotator=annotator, skipped=bool(one.get("was_cancelled")), seconds=number(one.get("lead_time")))
        for one in sorted(annotations, key=lambda annotation: annotation.get("id") or 0)
        if (annotator := _user(one)) is not None
    ]


def is_our_copy(annotation: Annotation, our_rows: Collection[int] = ()) -> bool:
    """Made by "Create Annotations From Predictions" out of a row of ours: empty, our model's answer, or a pre-label.

    An empty one does not show whose row it was, and a pre-label only by the ids of `our_rows`. One that was accepted
    in the editor has a `lead_time`.
    """
    marks = list(map(is_our_item, _items(annotation)))
    parent = annotation.get("parent_prediction")
    ours = any(marks) or parent in our_rows if marks else bool(parent)
    return ours and _untouched(annotation) and annotation.get("lead_time") is None


def is_our_item(item: dict[str, Any]) -> bool:
    return str(item.get("id")).startswith("labelsift-")


def only_asked(tasks: list[list[Vote]], asked_since: float | None = None) -> list[list[Vote]]:
    """Each task's votes, less those from annotators who may never have been shown the control.

    Label Studio stores nothing for a control where nothing applies, nor for one that was added later. So silence
    counts as "none" only after `asked_since`, or once someone has answered the control. An import has no order of
    its own: there, it counts if any imported annotation answers the control.
    """
    if not any(vote.get("unstated") for votes in tasks for vote in votes):
        return tasks
    stated = [vote for votes in tasks for vote in votes if not vote.get("unstated") and vote["label"] != "[]"]
    since = min([asked_since or math.inf, *(vote["at"] for vote in stated)])
    in_imports = any(vote.get("imported") for vote in stated)

    def asked(vote: Vote) -> bool:
        return not vote.get("unstated") or (in_imports if vote.get("imported") else vote["at"] >= since)

    return [list(filter(asked, votes)) for votes in tasks]


def time_of(record: dict[str, Any], event: str = "updated_at") -> float:
    """When a task or an annotation last changed."""
    try:
        return datetime.fromisoformat(record[event]).timestamp()
    except (KeyError, TypeError, ValueError):
        return 0.0


def _untouched(annotation: Annotation) -> bool:
    """Nobody has saved it: a save sets `updated_by`. A flat export lacks that, but the editor also times its work."""
    return annotation.get("updated_by", annotation.get("lead_time")) is None


def _was_edited(annotation: Annotation) -> bool:
    """Making one in another's name, through the API, sets `updated_by` too. Its two times then all but agree."""
    return time_of(annotation) - time_of(annotation, "created_at") > 0.1


def _items(annotation: Annotation) -> list[dict[str, Any]]:
    result = annotation.get("result")
    return [item for item in result if isinstance(item, dict)] if isinstance(result, list) else []


def _user(annotation: Annotation, role: str = "completed_by") -> int | None:
    user = annotation.get(role)
    user = user.get("id") if isinstance(user, dict) else user
    return user if isinstance(user, int) else None
