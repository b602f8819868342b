"""What a cycle measures, as it is stored and as the API gives it."""

from typing import Literal

from pydantic import BaseModel

from labelsift.evaluation.intervals import Estimate

_TITLES = {"map50": "mAP50", "map50-95": "mAP50-95", "ap50": "AP50", "ap50-95": "AP50-95"}


def title_of(metric: str) -> str:
    """A metric's name as people write it."""
    return _TITLES.get(metric, metric)


class Figure(BaseModel):
    """A value with its 95% interval, from `n` tasks. All metrics but `mae` are shares from 0 to 1."""

    metric: str
    value: float
    low: float
    high: float
    n: int

    @classmethod
    def of(cls, metric: str, estimate: Estimate) -> "Figure":
        return cls(metric=metric, **vars(estimate))

    @property
    def title(self) -> str:
        return title_of(self.metric)

    @property
    def is_share(self) -> bool:
        return self.metric != "mae"

    def level(self) -> str:
        form = ".1%" if self.is_share else ".4g"
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"

    def change(self) -> str:
        if not self.is_share:
            return f"{self.value:+.4g} ({self.low:+.4g} to {self.high:+.4g})"
        return f"{100 * self.value:+.1f} points ({100 * self.low:+.1f} to {100 * self.high:+.1f})"

    def scaled(self, factor: float) -> "Figure":
        return self.model_copy(update={name: factor * getattr(self, name) for name in ("value", "low", "high")})


class AuditCounts(BaseModel):
    tasks: int = 0
    labelled: int = 0
    outside_queue: int = 0
    """Of those labelled, how many we did not deal. They are a fair sample only if picked at random."""
    skipped: int = 0
    skip_rate: float = 0.0


class Measured(BaseModel):
    quality: Figure
    gain: Figure | None = None


class ClassReport(BaseModel):
    name: str
    training_labels: int
    recall: Figure | None = None
    gain: Figure | None = None
    other_metrics: list[Measured] = []
    """Of boxes: this class's average precision."""


class Confusion(BaseModel):
    label: str
    answer: str
    count: int


class Comparison(BaseModel):
    """Prioritised tasks against audit tasks, which are random. Figures are null while the verdict is `too few`."""

    verdict: Literal["better", "worse", "unclear", "too few"]
    message: str
    prioritised: Figure | None = None
    random: Figure | None = None
    difference: Figure | None = None
    labels_needed: int = 0


class AgainstRandom(BaseModel):
    errors: Comparison
    """The share of tasks on which the model was wrong when they were dealt."""
    learning: Comparison
    """The quality of heads trained on equally many labels of each sort."""


class Stopping(BaseModel):
    verdict: Literal["target reached", "flattened", "improving", "can't tell yet"]
    message: str
    gain_per_100: Figure | None = None
    changed: Figure | None = None
    """The share of predictions that the last `labels` labels changed."""
    labels: int = 0


class Report(BaseModel):
    training_labels: int = 0
    audit: AuditCounts = AuditCounts()
    measured_on: Literal["audit", "test"] = "audit"
    quality: Figure | None = None
    gain: Figure | None = None
    gain_over: Literal["first model", "prelabels"] = "first model"
    """Over pre-labels, every gain is from the audit tasks that have one."""
    prelabels: Figure | None = None
    """The quality of the project's pre-labels, on those same tasks."""
    other_metrics: list[Measured] = []
    classes: list[ClassReport] = []
    confusions: list[Confusion] = []
    against_random: AgainstRandom | None = None
    stopping: Stopping | None = None
    second_look: int = 0
