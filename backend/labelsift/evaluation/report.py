"""What a cycle measures, as it is stored and as the API gives it."""

from pydantic import BaseModel

from labelsift.evaluation.intervals import Estimate


class Figure(BaseModel):
    """A value with its 95% interval, from `n` tasks."""

    metric: str
    value: float
    low: float
    high: float
    n: int

    @classmethod
    def of(cls, metric: str, estimate: Estimate) -> "Figure":
        return cls(metric=metric, **vars(estimate))

    def percent(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"

    def points(self) -> str:
        return f"{100 * self.value:+.1f} points ({100 * self.low:+.1f} to {100 * self.high:+.1f})"


class AuditCounts(BaseModel):
    tasks: int = 0
    labelled: int = 0
    outside_queue: int = 0
    """Of those labelled, how many we did not deal. They are a fair sample only if picked at random."""
    skipped: int = 0
    skip_rate: float = 0.0


class Report(BaseModel):
    training_labels: int = 0
    audit: AuditCounts = AuditCounts()
    quality: Figure | None = None
    gain: Figure | None = None
