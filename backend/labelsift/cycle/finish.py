"""Finish: carry an admin's request forward by one cycle, and put the tasks that need a person first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from labelsift.checks.base import Flag
from labelsift.core import listed
from labelsift.cycle.attempt import Answers, Judged, confidences_of, follow_ups_of, freeze, judge
from labelsift.evaluation.certify import risk_of
from labelsift.evaluation.finish_progress import FinishProgress, percent
from labelsift.evaluation.finishing import Training, forecast, too_few_tasks, why_not
from labelsift.evaluation.forecast import Plan
from labelsift.pipeline.select import Placed
from labelsift.project import ProjectTarget, Snapshot
from labelsift.project.frozen import classes_of, is_judged, notes_on, record_of, size_of, untaught
from labelsift.store import attempts
from labelsift.store.tables import Attempt, Finish
from labelsift_connectors.label_studio.controls.base import control_of

CHECK = Flag("", "a check of the frozen model, drawn at random")
BY_HAND = Flag("", "the frozen model may not label it")
BY_MODEL = Flag("", "the model labels it, so it needs no person")
FEW_EXCLUDED = 2  # more checks than this without a vote that counts, and it is cheaper to draw new ones


def inputs(data: Snapshot) -> list[object]:
    """What finishing adds to the things that a stored queue is made from. Any label may be a check."""
    project = data.context.project
    finish = attempts.under_way(data.context.store, project.id)
    return [finish.started, project.revision, project.label_config, len(data.ids)] if finish else []


def carry_on(data: Snapshot, answers: Answers, queue: list[Placed]) -> tuple[list[Placed], set[int]]:
    """The queue as finishing needs it, and its tasks that must not be pre-filled."""
    store, project = data.context.store, data.context.project
    if not (finish := attempts.under_way(store, project.id)):
        return queue, set()
    flagged = {one.id for one in queue if one.flag.name}
    controls = list(map(control_of, finish.targets))
    progress = FinishProgress(phase="training", max_error=finish.max_error, controls=controls, flagged=len(flagged))
    targets = [one for one in data.context.targets if one.name in finish.targets]
    step = _Step(data, targets, finish, flagged, progress, Training(**finish.training or {}))
    if len(targets) == len(finish.targets):
        step.run({one.name: answers[one.name] for one in targets})
    else:
        progress.phase = "declined"
        progress.why = f"The label config no longer has {listed(controls)} as before. Start finishing again."
        attempts.void(store, project.id, "a control was changed or removed")
    with store.changing(Finish, project.id) as stored:
        stored.training, stored.progress = step.training.model_dump(), progress.model_dump(exclude={"message"})
    blind = {task for one in step.judged for task in one.candidates + one.open_checks}
    return _arranged(queue, step.judged, set(project.sent or ())), blind


@dataclass
class _Step:
    data: Snapshot
    targets: list[ProjectTarget]
    finish: Finish
    flagged: set[int]
    progress: FinishProgress
    training: Training
    judged: list[Judged] = field(default_factory=list)
    """The attempts that stand."""
    trains: bool = False
    """Some tasks wait for a better model."""

    @property
    def is_checking(self) -> bool:
        return any(one.verdict.state == "checking" for one in self.judged)

    @property
    def learns(self) -> bool:
        return any(one.source.learns and not one.state.pinned_id for one in self.targets)

    def run(self, answers: Answers) -> None:
        data, store, progress, project = self.data, self.data.context.store, self.progress, self.data.context.project
        for attempt in attempts.not_void(store, project.id):
            if added := _added_classes(attempt, self.targets):
                self._void(attempt, f"annotators can now choose {listed(added)}")
            elif attempt.state != "declined" or not is_judged(store, project, self.finish, attempt):
                self._judge(attempt)
        rows = np.flatnonzero(~data.answered & ~data.was_skipped & ~np.isin(data.ids, list(self.flagged))).tolist()
        row_of = {(int(data.ids[row]), data.corpus.keys[row]): row for row in rows}
        taken = attempts.members(store, project.id)
        new = [row for task, row in row_of.items() if task not in taken]
        if self.is_checking and new:
            progress.notes.append(f"Tasks that came after the model was frozen have their turn next: {len(new):,}.")
        elif new or data.waiting:
            self._take_up(new, answers)
        if declined := [one for one in attempts.not_void(store, project.id) if one.state == "declined"]:
            standing = set().union(*(one.tasks for one in self.judged))
            if left := len({task for task, _ in attempts.members(store, project.id) & row_of.keys()} - standing):
                progress.add(Plan(1, left, 0, 0))
                progress.checks += sum(one.checks for one in declined)
                progress.wrong += sum(one.wrong for one in declined)
                progress.why = _failure(declined[-1], self.finish.max_error)
        self._name_phase()
        progress.notes += [*notes_on(store, project, self.finish), *self._unlabelled()]

    def _unlabelled(self) -> list[str]:
        """Neither the queue nor the model takes up a task that has an annotation."""
        always, data = follow_ups_of(self.targets).always_asked, self.data
        lacking = np.any([data.labels[one][: len(data.ids)] < 0 for one in self.targets if one.name in always], axis=0)
        if not (count := int((lacking & data.answered).sum())):
            return []
        return [
            f"Tasks that were submitted but have no label, as when votes are excluded or tied: {count:,}. The `note` "
            "in `labelsift labels` says why. To have them labelled, correct or delete their annotations."
        ]

    def _name_phase(self) -> None:
        progress = self.progress
        if self.is_checking:
            progress.phase = "checking"
        elif self.trains:
            progress.phase = "training"
        elif progress.why and not progress.certified:
            progress.phase = "declined"
        else:
            progress.phase = "labelling" if progress.certified and progress.work_left else "done"
        if progress.why and progress.phase != "declined":
            progress.notes.append(f"Some tasks are all left to people. {progress.why}")
            progress.why = None

    def _judge(self, attempt: Attempt) -> None:
        progress = self.progress
        found = judge(self.data.context, self.targets, self.finish, attempt, self.flagged, learns=self.learns)
        verdict = found.verdict
        if verdict.state == "retrain" and found.tasks:
            self.training.fewest, self.trains = 2 * attempt.training_labels, True
            self._void(attempt, f"it needs more training: {attempt.wrong:,} of its {attempt.checks:,} checks failed")
        elif verdict.state != "certified" and found.excluded > FEW_EXCLUDED:
            self._void(attempt, f"the labels of {found.excluded:,} of its checks are now excluded")
        elif verdict.state in ("checking", "certified"):
            self.judged.append(found)
            by_model = max(len(found.candidates) - verdict.checks_left - verdict.more_by_hand, 0)
            by_hand = len(found.by_hand) + verdict.more_by_hand
            progress.add(Plan(attempt.threshold, by_hand, verdict.checks_left + len(found.open_checks), by_model))
            progress.checks, progress.wrong = progress.checks + attempt.checks, progress.wrong + attempt.wrong
            progress.certified += by_model * (verdict.state == "certified")

    def _void(self, attempt: Attempt, why: str) -> None:
        attempts.void(self.data.context.store, attempt.project_id, why, Attempt.number == attempt.number)

    def _take_up(self, rows: list[int], answers: Answers) -> None:
        """Train on, freeze a model or decline, for the open rows that no frozen model has answered."""
        data, store, bound, progress = self.data, self.data.context.store, self.finish.max_error, self.progress
        tasks, risk = data.ids[rows].tolist(), risk_of(attempts.tested(store, self.finish.project_id))
        if not data.waiting and (too_few := too_few_tasks(len(rows), bound, risk)):
            progress.add(Plan(1, len(rows), 0, 0))
            progress.why, self.trains = too_few, False
            return
        follow_ups = follow_ups_of(self.targets)
        if (
            data.waiting
            or not data.complete
            or any(set(tasks) - answers[one].keys() for one in follow_ups.always_asked)
        ):
            self.trains = True
            return
        counts = {one.name: len(data.training_set(one).rows) for one in self.targets}
        answers = {**answers, **{name: {} for name in untaught(follow_ups, counts)}}
        confidences = confidences_of(answers, tasks, follow_ups)
        record = record_of(store, self.finish.project_id, follow_ups)
        labels, classes = size_of(follow_ups, counts)
        now = forecast(confidences, record, bound, risk)
        decision = self.training.decide(now, labels, classes, learns=self.learns)
        self.trains = decision == "train"
        if decision == "freeze":
            self.training = Training()
            self._judge(freeze(data, self.targets, answers, np.array(rows), labels))
            return
        progress.add(now)
        progress.training_helps = True
        if decision == "decline":
            progress.why = why_not(confidences, record)


def _added_classes(attempt: Attempt, targets: Sequence[ProjectTarget]) -> list[str]:
    """The frozen model never gives them, and its checks were labelled without them."""
    now = [(one.name, *pair) for one in targets for pair in classes_of(one.control).items()]
    return [name for target, stored, name in now if stored not in attempt.classes[target]]


def _failure(attempt: Attempt, max_error: float) -> str:
    return (
        f"Of the frozen model's {attempt.checks:,} checks, {attempt.wrong:,} were wrong, skipped or deleted. No "
        f"threshold is likely to show {percent(max_error)} before nearly all tasks are labelled. Start again with more "
        "errors allowed, or after more training. If annotators often disagree, no model can meet a tight bound."
    )


def _arranged(queue: list[Placed], judged: Sequence[Judged], sent: set[int]) -> list[Placed]:
    """Checks follow the tasks that need a person anyway, since their labels help to set the threshold."""
    if not judged:
        return queue
    by_hand = set().union(*(one.by_hand for one in judged))
    checks, by_model = (
        [Placed(task, flag) for one in judged if one.verdict.state == state for task in one.candidates]
        for state, flag in (("checking", CHECK), ("certified", BY_MODEL))
    )
    frozen, first = set().union(*(one.tasks for one in judged)), dict[int, Placed]()
    for placed in chain(
        (one for one in queue if one.id in sent and not one.flag.name),
        (Placed(task, CHECK) for one in judged for task in one.open_checks),
        (one._replace(flag=BY_HAND) for one in queue if one.id in by_hand),
        checks,
        (one for one in queue if one.id not in frozen and not one.flag.name),
        by_model,
        queue,
    ):
        first.setdefault(placed.id, placed)
    return list(first.values())
