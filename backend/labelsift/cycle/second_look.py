"""Store the list of labels worth a second look: ties between annotators, then those that the rest contradict.

Audit labels are never doubted: mending only those that the model disputes would flatter its accuracy.
"""

from sqlalchemy import delete

from labelsift.models.base import Model
from labelsift.project import ProjectTarget, Snapshot
from labelsift.store.tables import SecondLook

FEWEST = 20
LATEST = 20_000
LONGEST = 2000


def list_label_issues(data: Snapshot, target: ProjectTarget, model: Model) -> int:
    rows = data.training(target)[-LATEST:]
    rows = rows[data.in_reach(model, rows)]
    entries = [
        SecondLook(task_id=task, score=1.0, reason=f"annotators disagree: {votes}")
        for task, votes in data.tied[target].items()
    ]
    if "model" in model.offers and len(rows) >= FEWEST:
        ids, labels = data.ids[rows].tolist(), data.names(target, rows)
        issues = sorted(target.kind.label_issues(model, rows, data.labels[target][rows]), key=lambda one: -one.score)
        entries += [
            SecondLook(task_id=ids[n], score=score, label=labels[n], suggested=suggested, reason=reason)
            for n, score, suggested, reason in issues[:LONGEST]
        ]
    with target.store.session() as session:
        session.execute(delete(SecondLook).filter_by(project_id=target.project_id, target=target.name))
        for rank, entry in enumerate(entries, 1):
            entry.project_id, entry.target, entry.rank = target.project_id, target.name, rank
        session.add_all(entries)
    return len(entries)
