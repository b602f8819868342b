"""Settle disputed labels, and store them so that every snapshot has the same ones."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import select

from labelsift.core import digest
from labelsift.kinds import by_voter
from labelsift.pipeline.votes import Said, settle
from labelsift.project import ProjectTarget, Snapshot, take_snapshot
from labelsift.project.snapshot import fingerprint
from labelsift.store.tables import Recheck
from labelsift_connectors.labels import Vote


def with_disputes_settled(data: Snapshot, waiting: Collection[int]) -> Snapshot:
    """The snapshot itself, or a new one if that has changed a label."""
    changed = [_settle(data, target) for target in data.context.targets]
    return take_snapshot(data.context, waiting) if any(changed) else data


def _settle(data: Snapshot, target: ProjectTarget) -> bool:
    votes = {row: own for row, own in enumerate(data.counted[target]) if len(own) > 1 and _is_open_to_dispute(own)}
    shared = {row: said for row, own in votes.items() if len(said := _said(own)) > 1}
    stored = target.state.settled or {"labels": {}}
    if not shared and not stored["labels"]:
        return False
    majority = data.labels[target].copy()
    majority[list(shared)] = target.kind.codes([target.kind.agree(votes[row]) for row in shared])
    rechecked = _rechecked(data, target, {row: votes[row] for row in shared})
    training = [(data.corpus.keys[row], label) for row, label in _training(data, target) if row not in shared]
    inputs = digest(data.ids[list(shared)].tolist(), list(shared.values()), rechecked, training, target.kind.classes)
    if stored.get("from") == inputs:
        return False
    found = settle(replace(data, labels={target: majority}), target, shared, data.audit) | rechecked
    labels = {
        str(data.ids[row]): [fingerprint(votes[row]), label]
        for (row, label), code in zip(found.items(), target.kind.codes(list(found.values())), strict=True)
        if code != majority[row]
    }
    with target.changing() as state:
        state.settled = {"from": inputs, "labels": labels}
    return bool(labels != stored["labels"])


def _training(data: Snapshot, target: ProjectTarget) -> list[tuple[int, str]]:
    rows = data.labelled[data.labels[target][data.labelled] >= 0]
    return list(zip(rows.tolist(), data.names(target, rows), strict=True))


def _is_open_to_dispute(votes: Sequence[Vote]) -> bool:
    return not any(vote["ground_truth"] for vote in votes)


def _said(votes: Sequence[Vote]) -> Said:
    return {voter: vote["label"] for voter, vote in by_voter(votes).items()}


def _rechecked(data: Snapshot, target: ProjectTarget, shared: Mapping[int, Sequence[Vote]]) -> dict[int, str]:
    """Whoever rechecks a label has seen it, so their word wins."""
    asked = select(Recheck.task_id, Recheck.voted_at).filter_by(project_id=target.project_id, target=target.name)
    since, found = dict(target.store.rows(asked)), {}
    for row, votes in shared.items():
        later = [vote for vote in votes if vote["at"] > since.get(data.ids[row], float("inf"))]
        if later and (label := target.kind.agree(later)) is not None:
            found[row] = label
    return found
