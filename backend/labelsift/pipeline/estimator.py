"""The headline metric of a model and of earlier ones, estimated on one sample so that all the figures agree."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from labelsift.core import NO_ROWS, Array
from labelsift.evaluation.assisted import Weighting, assisted_change, assisted_share, with_stand_in
from labelsift.evaluation.intervals import Estimate
from labelsift.evaluation.metrics import Metric, same
from labelsift.evaluation.report import Figure
from labelsift.kinds import Kind
from labelsift.models.base import Model

WITH_CHANCES, WITH_ANSWERS = 1000, 300
# Powers of the probabilities. Our heads are calibrated on hard tasks, and so too modest; other networks are too sure.
SHARPER, SOFTER = 1.1, 0.5


def unlabelled_wanted(kind: Kind, model: Model) -> int:
    """How many tasks without labels are worth asking the models about. None for a metric that does not add up."""
    return WITH_CHANCES if "probs" in model.offers else WITH_ANSWERS if isinstance(kind.metrics[0], Metric) else 0


@dataclass(frozen=True, eq=False)
class Sample:
    """Random tasks that no model has learned from."""

    labelled: Array
    labels: Sequence[str]
    weighting: Weighting
    unlabelled: Array = field(default_factory=NO_ROWS.copy)
    """Without any, estimates come from the labels alone."""

    @classmethod
    def plain(cls, labelled: Array, labels: Sequence[str], weights: Array) -> "Sample":
        return cls(labelled, labels, Weighting.of(weights, weights, weights))

    @cached_property
    def rows(self) -> Array:
        return np.concatenate([self.labelled, self.unlabelled])


@dataclass(frozen=True, eq=False)
class Estimator:
    """Its figures need a label in the sample. Another model's answers are given for all the sample's `rows`."""

    kind: Kind
    model: Model
    sample: Sample

    @property
    def has_chances(self) -> bool:
        """Whether the model's probabilities help. Otherwise its answers do, and only with gains."""
        return "probs" in self.model.offers and len(self.sample.unlabelled) > 0

    @property
    def is_calibrated(self) -> bool:
        """Whether those probabilities were fitted to this project's labels, so that estimates may lean on them."""
        return self.has_chances and not self.model.is_users

    @cached_property
    def answers(self) -> list[str]:
        return self.model.answers(self.sample.rows)[0] if len(self.sample.rows) else []

    @cached_property
    def quality(self) -> Figure:
        return Figure.of(self.kind.metrics[0].name, self._level(self.answers))

    def gain_over(self, before: Sequence[str]) -> Figure:
        """For this very model, give `answers` itself: an equal list is taken for another model's."""
        change = self._change(before)
        if self.quality.is_share:  # the earlier model's share lies from 0 to 1 too
            value = float(np.clip(change.value, self.quality.value - 1, self.quality.value))
            change = _moved(replace(change, low=max(change.low, -1), high=min(change.high, 1)), value)
        return Figure.of(self.quality.metric, change)

    def quality_of(self, answers: Sequence[str]) -> Figure:
        """Of another model: our own quality, less the gain over that one."""
        level = self._level(answers)
        if len(self.sample.unlabelled):
            gain = self.gain_over(answers).value
            level = _moved(level, max(self.quality.value + (gain if self.kind.metrics[0].error else -gain), 0))
        return Figure.of(self.quality.metric, level)

    def _level(self, answers: Sequence[str]) -> Estimate:
        labels, weighting = self.sample.labels, self.sample.weighting
        if self.has_chances:
            hits = same(answers[: len(labels)], labels)
            return assisted_share(hits, self._chances(answers), weighting, calibrated=self.is_calibrated)
        return self.kind.metrics[0].estimate(answers[: len(labels)], labels, weighting.labelled)

    def _change(self, before: Sequence[str]) -> Estimate:
        metric, after, labels, weighting = self.kind.metrics[0], self.answers, self.sample.labels, self.sample.weighting
        then, now = before[: len(labels)], after[: len(labels)]
        if self.has_chances:
            if before is after:  # the model against itself, which cannot differ outside the sample either
                return Estimate(0.0, 0.0, 0.0, len(labels))
            changes, differ = same(now, labels) - same(then, labels), same(before, after) == 0
            chances = self._chances(before), self._chances(after)
            return assisted_change(changes, *chances, differ, weighting, calibrated=self.is_calibrated)
        plain = metric.change(then, now, labels, weighting.labelled)
        if not len(self.sample.unlabelled) or not isinstance(metric, Metric):
            return plain
        real = metric.influence(now, labels) - metric.influence(then, labels)
        return with_stand_in(plain, real, metric.influence(after, after) - metric.influence(before, after), weighting)

    @cached_property
    def _probs(self) -> Array:
        powers = self.model.probs(self.sample.rows) ** (SHARPER if self.is_calibrated else SOFTER)
        return np.asarray(powers / powers.sum(1, keepdims=True).clip(1e-30))

    def _chances(self, answers: Sequence[str]) -> Array:
        codes = self.kind.codes(answers)
        return np.where(codes >= 0, self._probs[np.arange(len(codes)), codes], 0)


def _moved(estimate: Estimate, value: float) -> Estimate:
    return Estimate(value, min(estimate.low, value), max(estimate.high, value), estimate.n)
