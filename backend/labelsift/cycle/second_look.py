"""Store the list of labels worth a second look: ties between annotators, then those that the rest contradict.

Audit labels are never doubted: mending only those that the model disputes would flatter its accuracy.
"""

from sqlalchemy import delete, insert

from labelsift.models.base import Model
from labelsift.project.context import ProjectContext
from labelsift.project.snapshot import Snapshot
from labelsift.store.tables import SecondLook

FEWEST = 20
LATEST = 20_000
LONGEST = 2000


def list_label_issues(context: ProjectContext, data: Snapshot, model: Model) -> int:
    rows = data.training[-LATEST:]
    entries: list[tuple[int, float, str | None, str | None, str]] = [
        (task, 1.0, None, None, f"annotators disagree: {votes}") for task, votes in data.tied.items()
    ]
    if "model" in model.offers and len(rows) >= FEWEST:
        labels = context.kind.names(data.labels[rows])
        for doubt in sorted(context.kind.label_issues(model, rows, data.labels[rows]), key=lambda one: -one.score)[
            :LONGEST
        ]:
            entries.append(
                (
                    int(data.ids[rows[doubt.position]]),
                    doubt.score,
                    labels[doubt.position],
                    doubt.suggested,
                    doubt.reason,
                )
            )
    names = ("task_id", "score", "label", "suggested", "reason")
    with context.store.session() as session:
        session.execute(delete(SecondLook).where(SecondLook.project_id == context.project.id))
        if entries:
            values = [
                dict(zip(names, entry, strict=True), project_id=context.project.id, rank=n)
                for n, entry in enumerate(entries, 1)
            ]
            session.connection().execute(insert(SecondLook), values)
    return len(entries)
