"""What a cycle measures, as it is stored and as the API gives it."""

from typing import Literal

from pydantic import BaseModel

from labelsift.evaluation.intervals import Estimate, Z, z_for_every_look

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

    def for_every_look(self) -> "Figure":
        """With the wider interval that a verdict needs, since people look again after every cycle."""
        wider = z_for_every_look(self.n) / Z
        ends = {name: self.value + wider * (getattr(self, name) - self.value) for name in ("low", "high")}
        return self.model_copy(update=ends)


class Point(BaseModel):
    """A model version's quality, at its count of training labels."""

    labels: int
    quality: Figure
    version: int | None = None
    random: float | None = None
    """An estimate of the quality that as many labels in a random order would have given."""


class Replay(BaseModel):
    """Our order against random ones that were replayed with the model's answers for labels. All are estimates."""

    labels: list[int]
    """Counts of prioritised labels. `ours` and `random` have the accuracy at each."""
    ours: list[float]
    random: list[float]
    lead: Figure
    """At the last count, with a range that allows for the stand-in labels and for looking often."""
    earlier: int = 0
    """Labels that did not come from our queue. Every order starts from those."""
    made_from: str = ""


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
    """Our order against a random one. Figures are null while the verdict is `too few`.

    The interval of the `difference` holds however often one looks.
    """

    verdict: Literal["better", "worse", "unclear", "too few"]
    message: str
    prioritised: Figure | None = None
    random: Figure | None = None
    difference: Figure | None = None
    labels_needed: int = 0
    """It is 0 if the project has too few tasks left."""


class AgainstRandom(BaseModel):
    errors: Comparison
    """The share of tasks on which the model was wrong when they were dealt."""
    learning: Comparison
    """The quality of heads trained on equally many labels of each sort."""
    labels_saved: int | None = None
    """An estimate of how many labels sooner our order got as far as a random one would be now. Negative if later."""


class Stopping(BaseModel):
    verdict: Literal["target reached", "flattened", "improving", "likely improving", "slowing", "can't tell yet"]
    message: str
    gain_per_100: Figure | None = None
    changed: Figure | None = None
    """The share of predictions that the last `labels` labels changed."""
    labels: int = 0
    next_gain: float | None = None
    """A forecast for the next 100 labels, or for those that are left."""


class Report(BaseModel):
    training_labels: int = 0
    audit: AuditCounts = AuditCounts()
    measured_on: Literal["audit", "test"] = "audit"
    quality: Figure | None = None
    counted: float | None = None
    """Where the model's confidence helped to estimate `quality`: the plain share of labels that it agrees with."""
    gain: Figure | None = None
    gain_over: Literal["first model", "prelabels"] = "first model"
    """Over pre-labels, every gain is from the audit tasks that have one."""
    gain_from: int | None = None
    """The version that stands in for the first model, if that one can no longer be compared with."""
    prelabels: Figure | None = None
    """The quality of the project's pre-labels, on those same tasks."""
    curve: list[Point] = []
    """From the first model to the serving one, all judged on the same tasks as `quality`."""
    version_quality: dict[int, Figure] = {}
    """By id. The curve's versions and the newest are judged on those tasks, and others keep their last figure."""
    replay: Replay | None = None
    other_metrics: list[Measured] = []
    classes: list[ClassReport] = []
    confusions: list[Confusion] = []
    against_random: AgainstRandom | None = None
    stopping: Stopping | None = None
    second_look: int = 0
    unchecked: str | None = None
    """In words, the labels that are too few for the second look to check."""
    slips: str | None = None
    """In words, why wrong audit labels may be holding `quality` down."""
