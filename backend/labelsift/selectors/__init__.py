"""The registry of selectors: pure functions from model outputs to one score a task."""

import logging
from functools import cache
from importlib.metadata import entry_points

import numpy as np

from labelsift.core import InputError, LabelsiftError, Options, explain
from labelsift.outputs import Need, Outputs, Scores, declared_in
from labelsift.selectors import (
    coverage,
    dropout,
    dsa,
    errors,
    mnlp,
    nns,
    oracle,
    random,
    rts,
    seek,
    surprise,
    uncertainty,
)
from labelsift.selectors.base import Selector
from labelsift.selectors.by_unit import worst_unit

log = logging.getLogger(__name__)
ENTRY_POINTS = "labelsift.selectors"
_MODULES = coverage, errors, seek, nns, rts, dsa, surprise, uncertainty, dropout, mnlp, oracle, random


@cache
def registry() -> dict[str, Selector]:
    """Ours, and other packages'. A broken one is left out with a warning, and none can replace ours."""
    found = {selector.name: selector for selector in declared_in(Selector, *_MODULES)}
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            if not isinstance(selector := entry.load(), Selector):
                raise TypeError("it is not a labelsift.Selector")
            found.setdefault(selector.name, selector)
        except Exception as error:
            log.warning("The selector %s cannot be loaded: %s", entry.value, explain(error))
    return found


def find(name: str) -> Selector:
    if name not in registry():
        raise InputError(f"There is no selector {name!r}. Choose one of: {', '.join(registry())}.")
    return registry()[name]


def obstacle(selector: Selector, offers: frozenset[Need]) -> tuple[str, bool]:
    """What keeps it from ranking now, in words, and whether labels will mend that."""
    lacking = set() if selector.tests_prelabels and "prelabels" in offers else set(selector.needs) - offers
    lacking -= {"class_names"}  # that is a matter of the kind, which is checked before
    if "model" in lacking:
        return "It waits for a first model; until then, coverage ranks.", True
    if lacking == {"reference"}:
        return "It waits for a reference or labels; until then, gini ranks.", True
    if lacking:
        return f"It needs {' and '.join(sorted(lacking))}, which this model or data does not give.", False
    return "", True


def require_usable(selector: Selector, offers: frozenset[Need]) -> str:
    """Refuse a selector that can never rank this data. Otherwise say what it still waits for, if anything."""
    words, passes = obstacle(selector, offers)
    words = words.replace("It", f"The selector {selector.name}", 1)
    if not passes:
        raise InputError(f"{words} Choose another, such as errors.")
    return words


def usable(selector: Selector, outputs: Outputs) -> tuple[Selector, list[str]]:
    """The selector, or one that stands in until there are labels, with a note that says so."""
    if not (waiting := require_usable(selector, outputs.offers)):
        return selector, []
    return find("gini" if "model" in outputs.offers else "coverage"), [waiting]


def run(selector: Selector, outputs: Outputs, options: Options) -> Scores:
    if not len(outputs.pool):
        return Scores(np.zeros(0))
    if selector.by_part and "probs" not in outputs.offers:
        scores = worst_unit(selector.score, outputs, options, reference="reference" in selector.needs)
    else:
        scores = selector.score(outputs, options)
    if np.shape(scores.values) != (len(outputs.pool),) or not np.isfinite(scores.values).all():
        raise LabelsiftError(f"The selector {selector.name!r} did not give one finite score for each task.")
    values = np.asarray(scores.values, np.float64)
    return Scores(values, lambda row: scores.reason(row) or f"scored by {selector.name}", scores.notes)
