"""How far finishing a pool has come, in figures and in words."""

from typing import Literal

from pydantic import BaseModel, computed_field

from labelsift.evaluation.certify import LEVEL
from labelsift.evaluation.forecast import Plan

Phase = Literal["estimate", "starting", "training", "checking", "labelling", "done", "withheld", "declined"]


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


class FinishProgress(BaseModel):
    phase: Phase
    """`estimate` means that nothing was started. In `labelling`, the model's labels are certified already."""
    max_error: float
    controls: list[str]
    checks: int = 0
    wrong: int = 0
    """Checks that did not confirm the model's answer."""
    checks_left: int | None = None
    """An estimate, as are the next two until the test has passed. All are null while there is no model."""
    by_hand_left: int | None = None
    """Tasks that need a person, beside the checks."""
    by_model: int | None = None
    certified: int = 0
    """How many of `by_model` are certified now."""
    flagged: int = 0
    training_helps: bool = False
    """More training labels are likely to lessen the work in all."""
    why: str | None = None
    """Why the bound cannot be met."""
    notes: list[str] = []

    def add(self, plan: Plan) -> None:
        """Count in the work on some of the tasks."""
        self.checks_left = (self.checks_left or 0) + plan.checks
        self.by_hand_left = (self.by_hand_left or 0) + plan.by_hand
        self.by_model = (self.by_model or 0) + plan.by_model

    @property
    def work_left(self) -> int:
        return (self.checks_left or 0) + (self.by_hand_left or 0)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def message(self) -> str:
        bound = percent(self.max_error)
        labelled = (
            f"The model labels {self.certified:,} tasks, and with {percent(LEVEL)} confidence at most {bound} of those "
            "labels are wrong."
        )
        if self.why:
            return f"A bound of {bound} cannot be met{' now' * (self.phase == 'estimate')}. {self.why}"
        if self.phase == "withheld":
            return "Checks, classes or tasks have changed. The model's labels wait for a cycle to test them again."
        if self.phase == "done":
            return f"Done: annotators can stop. {labelled}" if self.certified else "Done: no task needs a person."
        if self.phase == "labelling":
            return f"{labelled} Tasks that still need a person: {self.work_left:,}. They are served first."
        doing = {
            "starting": "Finishing starts with the next cycle. ",
            "training": "The model is still being trained. ",
            "checking": f"A frozen model is being checked: {self.checks:,} checks so far, {self.wrong:,} wrong. ",
        }.get(self.phase, "")
        return f"{labelled} " * bool(self.certified) + doing + self._outlook(bound)

    def _outlook(self, bound: str) -> str:
        if self.by_model is None:
            return "The work cannot be estimated until a model has answered the tasks."
        if self.by_model:
            work = (
                f"About {self.work_left:,} more tasks need a person, {self.checks_left:,} of them as checks. The model "
                f"would then label about {self.by_model:,}, with at most {bound} wrong."
            )
        else:
            work = f"The present model is unlikely to meet a bound of {bound} on any of the {self.work_left:,} tasks."
        if self.phase == "checking":
            return work
        more = "are likely to lessen the work, so they come first" if self.training_helps else "would not lessen that"
        return f"{work} More training labels {more}."
