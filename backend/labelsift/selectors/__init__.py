"""The registry of selectors: pure functions from model outputs to one score a task."""

from dataclasses import replace
from functools import cache

import numpy as np

from labelsift.declarations import Options
from labelsift.errors import InputError, LabelsiftError
from labelsift.outputs import Outputs, Scores
from labelsift.selectors import coverage, nns, random, uncertainty
from labelsift.selectors.base import Selector

_BUILT_IN = (
    coverage.COVERAGE,
    nns.NNS,
    uncertainty.GINI,
    uncertainty.MAXP,
    uncertainty.MARGIN,
    uncertainty.ENTROPY,
    random.RANDOM,
)


@cache
def registry() -> dict[str, Selector]:
    return {selector.name: selector for selector in _BUILT_IN}


def find(name: str) -> Selector:
    if name not in registry():
        raise InputError(f"There is no selector {name!r}. Choose one of: {', '.join(registry())}.")
    return registry()[name]


def run(selector: Selector, outputs: Outputs, options: Options) -> Scores:
    """The selector's scores, or those of `coverage` while it has no model to go by."""
    if not len(outputs.pool):
        return Scores(np.zeros(0))
    if set(selector.needs) - outputs.offers:
        cold = coverage.score(outputs, coverage.CoverageOptions())
        return replace(cold, reason=lambda row: f"{cold.reason(row)} ({selector.name} waits for labels of two classes)")
    scores = selector.score(outputs, options)
    if np.shape(scores.values) != (len(outputs.pool),) or not np.isfinite(scores.values).all():
        raise LabelsiftError(f"The selector {selector.name!r} did not give one finite score for each task.")
    return scores
