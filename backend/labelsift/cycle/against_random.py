"""Compare the queue's tasks with audit tasks, from the ledger. The heads fitted here never serve."""

import json
from bisect import bisect_left
from collections.abc import Set

import numpy as np
from sqlalchemy import func, select

from labelsift.compute.vectors import at_most
from labelsift.core import Array
from labelsift.cycle.baseline import changed_classes
from labelsift.evaluation.comparison import MOST, equal_labels, error_shares
from labelsift.evaluation.report import AgainstRandom, Comparison, Report
from labelsift.kinds import TrainingSet
from labelsift.project import ProjectTarget, Snapshot, versions
from labelsift.store.tables import LedgerEntry

NO_HEAD = Comparison(verdict="unclear", message="This kind of task has no quick model to compare labels with.")
EARLIER = 1000  # of the labels that came before ours, both sides start from at most this many
RENEWED = 1.5  # heads that are slow to fit are compared again once the audit labels have grown by this factor


def against_random(data: Snapshot, target: ProjectTarget, audited: Array, labelled: Set[str]) -> AgainstRandom:
    ours = LedgerEntry.project_id == target.project_id
    last = LedgerEntry.id.in_(select(func.max(LedgerEntry.id)).where(ours).group_by(LedgerEntry.task_id))
    dealt = target.store.rows(select(LedgerEntry.task_id, LedgerEntry.answers).where(last, LedgerEntry.flag == ""))
    said = {task: json.loads(answers).get(target.name) for task, answers in dealt}
    training, kind, codes = data.training(target), target.kind, data.labels[target]
    prioritised = training[np.isin(data.ids[training], list(said))]
    audited = audited[np.argsort(data.labelled_at[audited], kind="stable")]
    start = training[~data.fresh[training]]
    start = start[at_most(len(start), EARLIER, 0)]

    if theirs := data.predictions.get(target):
        dealt_rows = np.flatnonzero(theirs.answered[: len(data.ids)] & np.isin(data.ids, list(said)))
        answers = dict(zip(data.ids[dealt_rows].tolist(), theirs.answers[dealt_rows].tolist(), strict=True))
    else:
        answers = _in_present_names(target, said, labelled)
    judged = np.array([row for row in (*prioritised, *audited) if int(data.ids[row]) in answers], int)
    wrong = kind.credit([answers[task] for task in data.ids[judged].tolist()], data.names(target, judged)) < 1

    def learn(taught: Array, asked: Array) -> list[str]:
        rows = np.concatenate([start, taught])
        quick = TrainingSet(rows, codes[rows], audited, quick=True)
        model = kind.fit(data.corpus_of(target), target.source.head_encoder(), quick)
        return model.answers(asked)[0] if model else [""] * len(asked)

    share, labels = target.options.audit_share, data.names(target, audited)
    who = "the pre-label" if theirs else "the model"
    return AgainstRandom(
        errors=error_shares(wrong[~data.audit[judged]], wrong[data.audit[judged]], audit_share=share, who=who),
        learning=_standing(target, len(audited))
        or equal_labels(learn, kind.metrics[0], prioritised, audited, labels, audit_share=share),
    )


def _standing(target: ProjectTarget, audited: int) -> Comparison | None:
    """The comparison of labels, unless one is due. Where heads are slow to fit, the last one lasts a while."""
    if not target.kind.has_head:
        return NO_HEAD
    last = Report(**target.state.report or {}).against_random if target.kind.slow_to_fit else None
    if last and (then := last.learning.random) and then.n <= min(audited, MOST) < RENEWED * then.n:
        return last.learning
    return None


def _in_present_names(
    target: ProjectTarget, said: dict[int, tuple[str, float, int | None] | None], labelled: Set[str]
) -> dict[int, str]:
    """The ledger's answers, less those of versions from before the classes changed.

    A version that is forgotten had the classes of the next one that is remembered.
    """
    known = versions.of_any_origin(target)
    names = [None if changed_classes(target, one, labelled) else target.present_names(one.settings) for one in known]
    ids, answers = [one.id for one in known], {}
    for task, entry in said.items():
        if entry and (at := bisect_left(ids, entry[2] or 0)) < len(ids) and (own := names[at]) is not None:
            answers[task] = target.kind.renamed(entry[0], own)
    return answers
