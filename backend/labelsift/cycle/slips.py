"""Gather a target's votes, and have them judged by a model of today's labels.

Audit labels are never judged: mending only those that the model disputes would flatter its accuracy.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from labelsift.core import Array
from labelsift.evaluation.intervals import clearly_worse
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.evaluation.slips import SlipRate
from labelsift.kinds import by_voter
from labelsift.models.base import Model
from labelsift.pipeline.slips import Cast, judge
from labelsift.pipeline.train import train
from labelsift.project import ProjectTarget, Snapshot, versions
from labelsift.store.tables import ModelVersion, Task

FEWEST = 20
FEWEST_OF_A_CLASS = 10
LATEST = 20_000


class Findings(NamedTuple):
    issues: dict[int, LabelIssue]
    """By row, the likeliest to be wrong first."""
    rates: Mapping[int, SlipRate]
    unchecked: str | None
    """In words, the labels that are too few to check."""


def find_slips(data: Snapshot, target: ProjectTarget, serving: Model, checked: Mapping[int, str | None]) -> Findings:
    """`checked` has the labels that were marked as such, by task."""
    rows = data.training(target)[-LATEST:]
    if len(rows) < FEWEST:
        return Findings({}, {}, f"Labels are checked once there are {FEWEST} to train on. So far: {len(rows)}.")
    model, spoiled = _judging_model(data, target, serving)
    if "model" not in model.offers:
        return Findings({}, {}, "Labels are checked once there is a model, and there is none yet.")
    ties = np.flatnonzero(np.isin(data.ids, list(data.tied[target])) & ~data.audit)
    rows = np.concatenate([ties[data.labels[target][ties] < 0][-LATEST:], rows])
    reached = data.in_reach(model, rows)
    rows, unseen = rows[reached], int((~reached).sum())
    issues, rates = judge(data, target, model, rows, list(_votes(data, target, rows, checked)), spoiled=spoiled)
    part = f"The model looks at a part of the labels at a time, so {unseen:,} were not checked in this cycle."
    unchecked = part if unseen else _thin_classes(data, target, rows)
    return Findings({int(rows[one.position]): one for one in issues}, rates, unchecked)


def _judging_model(data: Snapshot, target: ProjectTarget, serving: Model) -> tuple[Model, bool]:
    """A model of today's labels, or else, with True, the serving one because today's labels would teach a worse one.

    A pinned version knows too few of the labels, and a fine-tuned classifier has learned even the wrong ones.
    """
    if not target.source.learns or not (version := versions.serving_version(target)):
        return serving, False
    if not target.state.pinned_id and versions.all_versions(target)[-1].refused and not target.state.tuned_id:
        return serving, True
    unfit = target.state.pinned_id or (target.state.tuned_id and "probs" in serving.offers)
    if not unfit or "model" not in (fresh := train(data, target)).offers:
        return serving, False
    if target.state.pinned_id and _is_worse(data, target, fresh, version):
        return serving, True
    return fresh, False


def _is_worse(data: Snapshot, target: ProjectTarget, fresh: Model, version: ModelVersion) -> bool:
    """On the labels that the version had, with both answering out of fold."""
    theirs, rows = versions.stored(target, version, ModelVersion.held_back), data.training(target)
    rows = rows[data.in_reach(fresh, rows)]
    tasks, ours = list(map(str, data.ids[rows].tolist())), fresh.held_back(rows, data.labels[target][rows])
    if not (both := [n for n, task in enumerate(tasks) if task in theirs]):
        return False
    labels, before, after = data.names(target, rows[both]), [theirs[tasks[n]] for n in both], [ours[n] for n in both]
    return clearly_worse(target.kind.credit(before, labels), target.kind.credit(after, labels))


def _votes(data: Snapshot, target: ProjectTarget, rows: Array, checked: Mapping[int, str | None]) -> Iterator[Cast]:
    """Where someone else has edited an annotation, its annotator answers for what it said before.

    The edit itself is no evidence, or whoever's work is reviewed would be flagged for it.
    """
    edited = select(Task.id, Task.overwritten).filter_by(project_id=target.project_id)
    edited = edited.where(Task.overwritten.is_not(None))
    with target.store.session() as session:
        earlier = {task: (said or {}).get(target.name, []) for task, said in session.execute(edited)}
    for position, row in enumerate(rows.tolist()):
        task = int(data.ids[row])
        originals = {vote["annotator"]: vote["label"] for vote in earlier.get(task, ())}
        for voter, vote in by_voter(data.counted[target][row]).items():
            is_starred = vote["ground_truth"] and not vote.get("imported")  # an import is ground truth by default
            label, is_right = vote["label"], is_starred or checked.get(task) == vote["label"]
            if "editor" in vote and (original := originals.get(voter)) is not None:
                yield Cast(position, voter, original)
            else:
                yield Cast(position, vote.get("editor", voter), label, is_right)


def _thin_classes(data: Snapshot, target: ProjectTarget, rows: Array) -> str | None:
    members = target.kind.members(data.names(target, rows[data.labels[target][rows] >= 0]))
    if not (count := int(members[:, members.sum(0) < FEWEST_OF_A_CLASS].any(1).sum())):
        return None
    return (
        f"Too few labels for a full check: classes with fewer than {FEWEST_OF_A_CLASS} labels have {count:,} of the "
        f"{len(members):,}. A wrong one among those may not be listed."
    )
