"""When to stop labelling. Audit sets are small, so the share of predictions that still change counts too."""

from dataclasses import dataclass

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.intervals import share
from labelsift.evaluation.report import Figure, Stopping

SETTLED = 0.04  # a model cannot have gained more than the share of its answers that changed
UNSETTLED = 0.15
FLAT, SLOW = 0.01, 0.005
FEWEST = 30
AHEAD = 100  # labels that a forecast is for
HEAD_START = 50  # labels that a pretrained encoder is taken to be worth
_ADVICE = {
    "improving": "Keep labelling: labels are still improving the model.",
    "likely improving": "Keep labelling: labels are probably still improving the model.",
    "slowing": "Stop here unless small gains matter: the model is probably improving only slowly now.",
    "flattened": "You can stop: the gain has flattened, and more labels will buy little.",
    "can't tell yet": "Can't tell yet whether more labels will help.",
}


@dataclass(frozen=True, eq=False)
class Recent:
    """What the latest labels did: those that took the model from `then` training labels to `now`."""

    then: int
    now: int
    changed: Array
    """Marks the answers that they changed, among many tasks."""
    gain: Figure | None
    is_precise: bool = False
    """The model's probabilities helped to estimate the gain, so a forecast can rest on it."""

    def forecast(self, labels: int) -> float | None:
        """The gain from so many more."""
        if self.gain is None or not self.is_precise:
            return None
        return max(self.gain.value, 0) * expected_fall(self.now, self.now + labels) / expected_fall(self.then, self.now)


def expected_fall(fewer: int, more: int) -> float:
    """In proportion to the fall in errors between two counts of labels, if those go with the labels' square root."""
    return float((fewer + HEAD_START) ** -0.5 - (more + HEAD_START) ** -0.5)


def stretch(labels: int) -> int:
    """How many of the latest labels count as recent. Gains shrink as labels grow, so the stretch grows with them."""
    return max(100, labels // 4)


def advise(
    quality: Figure | None, target: float | None, recent: Recent | None, tasks_left: int, *, is_early: bool = False
) -> Stopping:
    """Verdicts hold however often one looks, but for "slowing" and "likely improving", which are worded as forecasts.

    It `is_early` while a model that learns from labels has had too few for any stretch of them to be judged.
    """
    result, ahead = Stopping(verdict="can't tell yet", message=""), min(AHEAD, tasks_left)
    if recent:
        result.labels, result.next_gain = recent.now - recent.then, recent.forecast(ahead)
        if result.next_gain and quality and quality.is_share:
            result.next_gain = min(result.next_gain, 1 - quality.value)
        result.changed = Figure.of("changed", share(recent.changed.astype(float), np.ones(len(recent.changed))))
        result.gain_per_100 = recent.gain and _within(recent.gain, result.changed.high).scaled(100 / result.labels)
    gain = recent.gain.for_every_look() if recent and recent.gain else None
    changed = result.changed and result.changed.for_every_look()
    if quality and quality.n >= FEWEST and _is_beyond(quality.for_every_look(), target):
        result.verdict = "target reached"
    elif (changed and changed.high < SETTLED) or (gain and gain.is_share and gain.low > -SETTLED and gain.high < FLAT):
        result.verdict = "flattened"
    elif recent and (usual := recent.forecast(AHEAD)) is not None and usual < SLOW:
        result.verdict = "slowing"
    elif gain and gain.low > 0:
        result.verdict = "improving"
    elif result.next_gain is not None:
        result.verdict = "likely improving"
    sentences = [_advice(result, quality, tasks_left, is_early), _facts(result)]
    if result.verdict != "target reached" and quality and _is_beyond(quality, target):
        sentences.append("The target looks reached, but that is not yet certain.")
    if result.next_gain is not None and ahead and result.verdict != "flattened":
        points = f"about {100 * result.next_gain:.1f} points" if result.next_gain >= 0.001 else "next to nothing"
        sentences.append(f"The {'next' if ahead < tasks_left else 'remaining'} {ahead:,} may add {points}.")
    result.message = " ".join(filter(None, sentences))
    return result


def _is_beyond(quality: Figure, target: float | None) -> bool:
    return target is not None and (quality.low >= target if quality.is_share else quality.high <= target)


def _advice(result: Stopping, quality: Figure | None, tasks_left: int, is_early: bool) -> str:
    if quality and result.verdict == "target reached":
        return f"The target is reached: {quality.title} is {quality.level()}."
    if not tasks_left:
        return "No tasks are left to label."
    if result.verdict == "can't tell yet" and is_early:
        return "Keep labelling: it is too early to tell how much more labels will buy."
    if result.verdict == "can't tell yet" and result.changed and result.changed.low > UNSETTLED:
        return "Keep labelling: the model has not settled, though its recent gain is not certain."
    return _ADVICE[result.verdict]


def _within(gain: Figure, most: float) -> Figure:
    """Accuracy cannot move by more than the share of answers that changed, which is known from many more tasks."""
    if gain.metric != "accuracy":
        return gain
    most = max(most, abs(gain.value))
    return gain.model_copy(update={"low": max(gain.low, -most), "high": min(gain.high, most)})


def _facts(result: Stopping) -> str:
    if not result.changed:
        return ""
    gain = result.gain_per_100 and result.gain_per_100.scaled(result.labels / 100)
    gained = f", for a gain of {gain.change()}" if gain else ""
    return f"The last {result.labels:,} labels changed {result.changed.level()} of predictions{gained}."
