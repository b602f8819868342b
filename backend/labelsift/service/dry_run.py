"""What connecting a project would do, as admins are told it."""

from typing import Any, Self

from labelsift.project.prelabels import Prelabels
from labelsift.service.layout import HOW_ORDERED, NO_MODEL, Reading, Served, reading_of, served_as
from labelsift.service.projects import TAKING_OVER, Plan
from labelsift.service.targets import chosen_selector

CHANGES = (
    "sets the project's sampling and model version, until it is paused or disconnected",
    "adds a prediction to each task near the head of the queue, and a Data Manager tab",
)


class DryRun(Reading):
    targets: list[Served]
    project: int
    title: str
    tasks: int
    selector: str
    options: dict[str, Any]
    prelabel_source: Prelabels | None
    """Other models' predictions that labelsift would use."""
    notes: list[str]
    changes: list[str]
    """What connecting does in Label Studio."""
    warning: str | None
    """What someone would lose. Connecting asks first."""

    @classmethod
    def of(cls, plan: Plan) -> Self:
        remote, targets = plan.remote, list(map(served_as, plan.layout.controls))
        notes = list(plan.notes)
        if all(one.service == "ordered" for one in targets):
            notes.append(f"{NO_MODEL} {HOW_ORDERED}")
        if not remote.tasks:
            notes.append("The project has no tasks. Import some in Label Studio before you connect it.")
        displaced = f"While labelsift holds the queue, annotators do not get the pre-labels of {plan.displaces!r}."
        return cls(
            **dict(reading_of(plan.layout)),
            targets=targets,
            project=remote.id,
            title=remote.title,
            tasks=remote.tasks,
            selector=chosen_selector(plan.options, plan.kinds[0], prelabelled=plan.prelabels is not None),
            options=plan.options,
            prelabel_source=plan.prelabels,
            notes=notes,
            changes=list(CHANGES),
            warning=TAKING_OVER if plan.held_elsewhere else displaced if plan.displaces else None,
        )
