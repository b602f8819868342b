"""Compare the queue's tasks with audit tasks, from the ledger. The heads fitted here never serve."""

import numpy as np
from sqlalchemy import func, select

from labelsift.compute.vectors import at_most
from labelsift.core.types import Array
from labelsift.evaluation.comparison import equal_labels, error_shares
from labelsift.evaluation.report import AgainstRandom, Comparison
from labelsift.kinds.base import TrainingSet
from labelsift.project.context import ProjectContext
from labelsift.project.snapshot import Snapshot
from labelsift.store.tables import LedgerEntry

NO_HEAD = Comparison(verdict="unclear", message="This kind of task has no quick model to compare labels with.")
EARLIER = 1000  # of the labels that came before ours, both sides start from at most this many


def against_random(context: ProjectContext, data: Snapshot, audited: Array) -> AgainstRandom:
    last = (
        select(func.max(LedgerEntry.id))
        .where(LedgerEntry.project_id == context.project.id)
        .group_by(LedgerEntry.task_id)
    )
    query = select(LedgerEntry.task_id, LedgerEntry.predicted).where(LedgerEntry.id.in_(last), LedgerEntry.flag == "")
    with context.store.session() as session:
        said = {task: predicted for task, predicted in session.execute(query)}
    prioritised = data.training[np.isin(data.ids[data.training], list(said))]
    audited = audited[np.argsort(data.labelled_at[audited], kind="stable")]
    start = data.training[~data.fresh[data.training]]
    start, kind = start[at_most(len(start), EARLIER, 0)], context.kind

    judged = np.array([row for row in (*prioritised, *audited) if said.get(int(data.ids[row])) is not None], int)
    wrong = kind.credit([str(said[task]) for task in data.ids[judged].tolist()], kind.names(data.labels[judged])) < 1

    def learn(taught: Array, asked: Array) -> list[str]:
        rows = np.concatenate([start, taught])
        model = kind.fit(data.corpus, TrainingSet(rows, data.labels[rows], audited, context.head_encoder, quick=True))
        return model.answers(asked)[0] if model else [""] * len(asked)

    share, labels = context.options.audit_share, kind.names(data.labels[audited])
    return AgainstRandom(
        errors=error_shares(wrong[~data.audit[judged]], wrong[data.audit[judged]], audit_share=share),
        learning=equal_labels(learn, kind.metrics[0], prioritised, audited, labels, audit_share=share)
        if kind.has_head
        else NO_HEAD,
    )
