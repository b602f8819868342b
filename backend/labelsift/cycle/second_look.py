"""Store the list of labels worth a second look: ties between annotators, then those that the rest contradict.

Audit labels are never doubted: mending only those that the model disputes would flatter its accuracy.
"""

from sqlalchemy import delete, insert

from labelsift.cycle.job import Job
from labelsift.cycle.snapshot import Snapshot
from labelsift.models.sources import Untrained
from labelsift.store.tables import SecondLook

FEWEST = 20
LATEST = 20_000
LONGEST = 2000


def list_doubts(job: Job, data: Snapshot, model: Untrained) -> int:
    rows = data.training[-LATEST:]
    entries: list[tuple[int, float, str | None, str | None, str]] = [
        (task, 1.0, None, None, f"annotators disagree: {votes}") for task, votes in data.tied.items()
    ]
    if "model" in model.offers and len(rows) >= FEWEST:
        labels = job.kind.names(data.labels[rows])
        for doubt in sorted(job.kind.doubts(model, rows, data.labels[rows]), key=lambda one: -one.score)[:LONGEST]:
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
    with job.store.session() as session:
        session.execute(delete(SecondLook).where(SecondLook.project_id == job.project.id))
        if entries:
            values = [
                dict(zip(names, entry, strict=True), project_id=job.project.id, rank=n)
                for n, entry in enumerate(entries, 1)
            ]
            session.connection().execute(insert(SecondLook), values)
    return len(entries)
