"""Store the list of labels worth a second look: disputes between annotators, then those that the rest contradict."""

from collections.abc import Mapping
from itertools import islice

import numpy as np
from sqlalchemy import delete

from labelsift.evaluation.label_issues import LabelIssue
from labelsift.kinds import by_voter
from labelsift.project import ProjectTarget, Snapshot
from labelsift.store import attempts
from labelsift.store.tables import SecondLook

LONGEST = 2000


def store_second_look(data: Snapshot, target: ProjectTarget, issues: Mapping[int, LabelIssue]) -> None:
    """`issues` are by row, in the order in which they are listed."""
    tied, entries = data.tied[target], {}
    settled_audit = data.audit & (data.labels[target][: len(data.ids)] >= 0)
    for row in np.flatnonzero(np.isin(data.ids, list(tied)) & ~settled_audit).tolist():
        weighed = "; the label is the likeliest of these" if data.labels[target][row] >= 0 else ""
        entries[row] = SecondLook(score=1.0, reason=f"annotators disagree: {tied[data.ids[row]]}{weighed}")
    # Looking again only at the checks that a model disputes would make a frozen model seem better than it is.
    is_check = np.isin(data.ids, attempts.possible_checks(target.store, target.project_id))
    for row, issue in islice((one for one in issues.items() if not is_check[one[0]]), LONGEST):
        entries.setdefault(row, SecondLook(score=issue.score, suggested=issue.suggested, reason=issue.reason))
    labelled = np.array([row for row in entries if data.labels[target][row] >= 0], int)
    labels = dict(zip(labelled.tolist(), data.names(target, labelled), strict=True))
    for rank, (row, entry) in enumerate(entries.items(), 1):
        entry.project_id, entry.target, entry.rank = target.project_id, target.name, rank
        entry.task_id, entry.label = int(data.ids[row]), labels.get(row)
        votes = by_voter(data.counted[target][row])
        behind = [voter for voter, vote in votes.items() if vote["label"] == entry.label and entry.task_id not in tied]
        entry.annotators = [votes[voter].get("editor", voter) for voter in behind or votes if voter > 0]
    with target.store.session() as session:
        session.execute(delete(SecondLook).filter_by(project_id=target.project_id, target=target.name))
        session.add_all(entries.values())
