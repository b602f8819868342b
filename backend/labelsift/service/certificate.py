"""The labels that a model may give, and the test that stands behind them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from pydantic import BaseModel

from labelsift.evaluation.certify import LEVEL
from labelsift.kinds import KINDS
from labelsift.project import Installation
from labelsift.project.frozen import asked_by, present_names, withheld
from labelsift.service.layout import stored_layout
from labelsift.store import attempts
from labelsift_connectors.label_studio.follow_ups import FollowUps

ASSUMES = (
    "An error is a label that differs from what the project's annotators would say. Their slips count against the "
    "model, and a mistake that they share with it is not seen.",
    "The bound is for the model's labels as a whole. A single class, or a control that only some tasks show, may have "
    "a higher rate of errors.",
    "It says nothing of tasks that were imported later, or of the model's answers elsewhere.",
)


class Sample(BaseModel):
    """One frozen model and its checks. Tasks that are imported later get another."""

    versions: dict[str, int]
    """By control, the model version that gave the labels."""
    frozen_at: datetime
    threshold: float
    """The least confidence at which it labels a task. For several controls, that is the product of theirs."""
    checks: int
    wrong: int
    """Checks where the annotator did not give the model's answer. A skip counts as one."""
    tasks: int
    """How many it labels."""


@dataclass(frozen=True)
class Certificate:
    """With a confidence of `level`, at most `max_error` of these tasks have a wrong label for any control."""

    max_error: float
    level: float
    samples: list[Sample]
    labels: dict[str, dict[int, tuple[str, float]]]
    """By target and task id, the label and the model's confidence. None of the tasks is answered or flagged.

    A follow-up has no label where the task's other labels hide it.
    """

    @cached_property
    def tasks(self) -> set[int]:
        return set().union(*self.labels.values())


def certificate(installation: Installation, project_id: int) -> Certificate | None:
    """None while no label is certified. After a change that may void it, it is withheld until a cycle has run."""
    store = installation.store
    project = store.project(project_id)
    finish, layout = attempts.under_way(store, project_id), stored_layout(project)
    if not (finish and layout):
        return None
    controls, samples = {one.target: one for one in layout.controls}, []
    labels: dict[str, dict[int, tuple[str, float]]] = {target: {} for target in finish.targets}
    doubtful = {one.number for one in withheld(store, project, finish)}
    for attempt in attempts.standing(store, project_id):
        if attempt.number in doubtful or not (found := store.all(attempts.certified_answers(attempt))):
            continue
        asked = asked_by(attempt, FollowUps([controls[target] for target in labels]))
        for target, own in labels.items():
            control = controls[target]
            kind, names = KINDS[control.kind](control.classes), present_names(attempt, control)
            for one in found:
                if target in asked(one.answers):
                    answer, confidence = one.answers[target]
                    own[one.task_id] = kind.renamed(answer, names), confidence
        samples.append(
            Sample(
                versions={controls[target].name: version for target, version in attempt.versions.items() if version},
                frozen_at=datetime.fromtimestamp(attempt.at, UTC),
                threshold=attempt.threshold,
                checks=attempt.checks,
                wrong=attempt.wrong,
                tasks=len(found),
            )
        )
    return Certificate(finish.max_error, LEVEL, samples, labels) if samples else None
