"""One threshold for all calibrated checks, set so that together they flag a given share of held-out labelled tasks."""

from collections.abc import Mapping

import numpy as np

from labelsift.checks.base import Flag, Reading
from labelsift.core import Array


def standard(values: Array, held: int, least_spread: float = 1e-6) -> Array:
    """0 at the held-out median, and 1 at its 95th percentile."""
    middle, high = np.quantile(values[:held], [0.5, 0.95])
    return np.asarray((values - middle) / max(high - middle, least_spread))


def allowed_alarms(held: int, false_alarms: float) -> int:
    """How many held-out tasks may be flagged, or 0 if they are too few to set a threshold.

    They are only a sample, so this is one standard error below the share `false_alarms` of them.
    """
    expected = false_alarms * (held + 1)
    return max(int(expected - expected**0.5), 1) if expected >= 1 else 0


def shared_scores(readings: Mapping[str, Reading], held: int) -> tuple[list[str], Array]:
    """The checks that share the budget, and a row of `standard` values for each."""
    shared = {name: reading for name, reading in readings.items() if reading.limit is None}
    return list(shared), np.array([standard(one.values, held, one.least_spread) for one in shared.values()])


def worst_of(scores: Array, held: int) -> Array:
    """A task that every check finds a little odd counts as much as one that a single check finds very odd."""
    return np.asarray(np.maximum(scores.max(0), standard(scores.mean(0), held)))


def over_budget(readings: Mapping[str, Reading], *, held: int, false_alarms: float) -> dict[int, Flag]:
    """Flags by position in the pool. The first `held` values of each reading are of held-out tasks."""
    flags = {}
    names, scores = shared_scores(readings, held)
    if names and (allowed := allowed_alarms(held, false_alarms)):
        worst = worst_of(scores, held)
        for row in held + np.flatnonzero(worst[held:] > max(np.sort(worst[:held])[-allowed], 1)):
            name = names[scores[:, row].argmax()]
            flags[int(row) - held] = Flag(name, readings[name].reason(row))
    return flags | {row: flag for row, flag in over_own_limits(readings, held).items() if row not in flags}


def over_own_limits(readings: Mapping[str, Reading], held: int) -> dict[int, Flag]:
    flags: dict[int, Flag] = {}
    for name, reading in readings.items():
        if reading.limit is not None:
            for row in held + np.flatnonzero(reading.values[held:] > reading.limit):
                flags.setdefault(int(row) - held, Flag(name, reading.reason(row)))
    return flags
