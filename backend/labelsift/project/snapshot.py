"""A project's mirror at one moment, as a dataset."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, literal, select, update

from labelsift.core import Array, Content, InputError, UnreadableError, digest
from labelsift.kinds import last_votes
from labelsift.media import Corpus
from labelsift.pipeline.dataset import Dataset, Target
from labelsift.pipeline.readable import ReadableData
from labelsift.project.content_reader import forget_data_files, unreadable
from labelsift.project.context import ProjectContext
from labelsift.project.frozen import out_of_turn
from labelsift.project.prelabels import under_test
from labelsift.project.targets import ProjectTarget
from labelsift.store.tables import SKIPPED, Membership, Task
from labelsift_connectors.label_studio.follow_ups import FollowUps
from labelsift_connectors.label_studio.votes import only_asked
from labelsift_connectors.labels import Vote


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot(Dataset):
    """The corpus has the tasks that have been read, then the reference's and the test set's.

    The arrays here have an entry for each of those tasks.
    """

    context: ProjectContext
    ids: Array
    answered: Array
    was_skipped: Array
    released: Array
    labelled_at: Array
    audit: Array
    out_of_turn: Array
    """Audit tasks that people got because a frozen model was unsure of them. They do not count yet."""
    fresh: Array
    cohorts: Array
    votes: dict[Target, list[list[Vote]]]
    counted: dict[Target, list[list[Vote]]]
    """The votes, less those that the options exclude."""
    tied: dict[Target, dict[int, str]]
    """Tasks where no majority stands, and what their annotators said. Weighing the votes may have given a label."""
    waiting: list[int]
    """Open tasks that are not read yet."""
    unreadable: dict[int, str]
    """Open tasks that cannot be read, and why."""
    lost: str
    """In words, the labelled tasks that cannot be read."""
    complete: bool
    """No labelled task is waiting."""

    def training(self, target: Target) -> Array:
        """The project's own labelled rows that a model may learn from, earliest first."""
        return self.with_labels(target, self.labelled)

    def labelled_classes(self, target: Target, rows: Array | None = None) -> set[str]:
        """Those that any label holds, or any label of these rows."""
        codes = self.labels[target] if rows is None else self.labels[target][rows]
        return target.kind.classes_held(target.kind.names(np.unique(codes[codes >= 0])))

    def audited(self, target: Target) -> Array:
        """Labelled audit rows. A copy that came with its label was not drawn, so it does not count."""
        return self.with_labels(target, np.flatnonzero(self.audit & self.fresh & ~self.out_of_turn))


class _Task(NamedTuple):
    id: int
    key: str
    votes: str | None
    answered: bool
    skipped: bool
    released: bool
    output: float | None
    fresh: bool
    problem: str | None
    audit: bool
    cohort: int


def _tasks(context: ProjectContext) -> list[_Task]:
    member = (Membership.project_id == Task.project_id) & (Membership.key == Task.key)
    columns = select(
        Task.id, Task.key, func.nullif(Task.votes, literal("{}")), Task.answered, SKIPPED, Task.released.is_not(None),
        Task.output, Task.fresh, Task.problem, Membership.audit, func.coalesce(Membership.cohort, -1),
    )  # fmt: skip
    query = columns.outerjoin(Membership, member).where(Task.project_id == context.project.id).order_by(Task.id)
    return list(map(_Task._make, context.store.rows(query)))


def take_snapshot(context: ProjectContext, waiting: Collection[int] = ()) -> Snapshot:
    tasks = _tasks(context)
    ready = [task for task in tasks if task.key and task.id not in waiting]
    unread = [task for task in tasks if not task.problem and (not task.key or task.id in waiting)]
    corpus, files = _corpus(context, ready), list(filter(None, (context.reference, context.test)))
    votes = json.loads(f"[{','.join(task.votes or '{}' for task in ready)}]")
    labels, agreed, tied = dict[Target, Array](), dict[str, list[str | None]](), dict[Target, dict[int, str]]()
    asked, counted = dict[Target, list[list[Vote]]](), dict[Target, list[list[Vote]]]()
    for target in context.targets:
        asked[target] = only_asked([own.get(target.name, []) for own in votes], target.state.asked_since)
        counted[target] = context.options.counted(asked[target])
        agreed[target.name], tied[target] = _agreed(target, ready, counted[target])
    _drop_outvoted(FollowUps([one.control for one in context.targets]), votes, agreed)
    for target in context.targets:
        filed = (file.codes(target.kind) if target is context.targets[0] else np.full(len(file), -1) for file in files)
        labels[target] = np.concatenate([target.kind.codes(agreed[target.name]), *filed])

    reference = len(ready) + np.arange(len(context.reference or ()))
    in_reference = _among(corpus, np.arange(len(ready)), reference, context.reference)
    audit = np.array([task.audit for task in ready], bool) & ~in_reference & context.learns
    answered, skipped = np.array([(task.answered, task.skipped) for task in ready], bool).reshape(-1, 2).T
    times = np.array([min(vote["at"] for some in own.values() for vote in some) if own else 0 for own in votes], float)
    labelled = np.flatnonzero(np.any([codes[: len(ready)] >= 0 for codes in labels.values()], axis=0) & ~audit)
    test = np.arange(len(ready) + len(reference), len(corpus.keys))
    learned = _among(corpus, test, reference, context.reference, context.test)
    learned |= _among(corpus, test, labelled, context.test)
    ids, audit_keys = np.array([task.id for task in ready], int), {task.id: task.key for task in compress(ready, audit)}
    early = out_of_turn(context.store, context.project, audit_keys, ids[answered | skipped].tolist())
    return Snapshot(
        context=context,
        corpus=corpus,
        labels=labels,
        predictions=under_test(context.project, context.targets, [task.id for task in ready], len(corpus.keys)),
        pool=np.flatnonzero(~answered & ~audit & ~skipped),
        skipped=np.flatnonzero(~answered & ~audit & skipped),
        labelled=labelled[np.argsort(times[labelled], kind="stable")],
        centring_rows=reference if audit.all() else np.flatnonzero(~audit),
        reference=reference,
        test=test[~learned],
        ids=ids,
        answered=answered,
        was_skipped=skipped,
        released=np.array([task.released for task in ready], bool),
        labelled_at=times,
        audit=audit,
        out_of_turn=np.isin(ids, early),
        fresh=np.array([task.fresh for task in ready], bool),
        cohorts=np.array([task.cohort for task in ready], int),
        votes=asked,
        counted=counted,
        tied=tied,
        waiting=[task.id for task in unread if not task.answered],
        unreadable={task.id: task.problem for task in tasks if task.problem and not task.answered},
        lost=_in_words([task for task in tasks if task.problem and task.votes]),
        complete=not any(task.votes for task in unread),
    )


def fingerprint(votes: Sequence[Vote]) -> str:
    """A settled label holds while this stays the same."""
    return digest([(vote["annotator"], vote["label"], vote["ground_truth"]) for vote in votes])


def _agreed(
    target: ProjectTarget, tasks: Sequence[_Task], votes: Sequence[Sequence[Vote]]
) -> tuple[list[str | None], dict[int, str]]:
    """Each task's label, and the votes in words where no majority stands."""
    kind, settled, labels, tied = target.kind, (target.state.settled or {}).get("labels", {}), [], {}
    for task, own in zip(tasks, votes, strict=True):
        label = majority = kind.label(own, answered=task.answered)
        if own and (found := settled.get(str(task.id))) and found[0] == fingerprint(own):
            label = found[1]
        if own and (majority is None or label != majority):
            tied[task.id] = " / ".join(map(kind.readable, last_votes(own)))[:200]
        labels.append(label)
    return labels, tied


def _drop_outvoted(
    follow_ups: FollowUps, votes: Sequence[Mapping[str, list[Vote]]], agreed: Mapping[str, list[str | None]]
) -> None:
    for row, own in enumerate(votes if follow_ups.deciding else ()):
        for target in follow_ups.outvoted(own, {name: labels[row] for name, labels in agreed.items()}) if own else ():
            agreed[target][row] = None


def _among(corpus: Corpus, rows: Array, others: Array, *files: ReadableData | None) -> Array:
    """Which of `rows` are copies of `others`. Where a file holds only one of the inputs, that one decides."""
    if not len(rows) or not len(others):
        return np.zeros(len(rows), bool)
    compared = next((corpus.part(file.sole) for file in files if file and file.sole is not None), corpus)
    known = set(compared.keys_of(others))
    return np.array([key in known for key in compared.keys_of(rows)], bool)


def _in_words(lost: list[_Task]) -> str:
    first = f"task {lost[0].id}: {lost[0].problem}" if lost else ""
    return first and f"{len(lost):,} labels are left out, since their tasks cannot be read; {first}."


@dataclass(frozen=True)
class _Loader:
    """Contents by row: the project's tasks, then those of its data files."""

    context: ProjectContext
    tasks: list[_Task]
    extra: list[tuple[ReadableData, int]]

    def __call__(self, row: int) -> Content:
        """A task that was readable and no longer is gets marked, so the cycle can start again without it."""
        try:
            return self.quietly(row)
        except UnreadableError as error:
            if row < len(self.tasks):
                this = (Task.project_id == self.context.project.id, Task.id == self.tasks[row].id)
                self.context.store.write(update(Task).where(*this).values(unreadable(error, tries=1)))
                raise
            forget_data_files()
            name = self.extra[row - len(self.tasks)][0].data.name
            raise InputError(
                f"A task of {name} can no longer be read ({error}). The next cycle leaves it out."
            ) from None

    def quietly(self, row: int) -> Content:
        if row >= len(self.tasks):
            file, own = self.extra[row - len(self.tasks)]
            return file.load(own)
        this = (Task.project_id == self.context.project.id, Task.id == self.tasks[row].id)
        return self.context.reader.read(self.tasks[row].id, self.context.store.first(select(Task.inputs).where(*this)))


def _corpus(context: ProjectContext, tasks: list[_Task]) -> Corpus:
    extra = [(file, row) for file in (context.reference, context.test) if file for row in range(len(file))]
    keys = [task.key for task in tasks] + [file.keys[row] for file, row in extra]
    corpus = context.corpus(keys, _Loader(context, tasks, extra), context.progress)
    corpus.outputs = np.array([task.output for task in tasks] + [None] * len(extra), float)
    return corpus
