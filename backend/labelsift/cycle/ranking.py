"""Screen and select, on model outputs alone. Projects, `rank` and `simulate` all run these."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from labelsift import selectors
from labelsift.checks.base import Flag
from labelsift.checks.copies import further_copies
from labelsift.options import ProjectOptions
from labelsift.outputs import Outputs, Source, Tasks
from labelsift.types import Array


@dataclass
class Screened:
    flags: dict[int, Flag] = field(default_factory=dict)
    """By position in the pool."""


@dataclass(frozen=True)
class Ranked:
    """Positions in the pool without the flagged ones, most urgent first, and their scores."""

    order: Array
    scores: Array
    reason: Callable[[int], str]
    """By place in `order`."""


def gather(
    model: Source, classes: tuple[str, ...], labels: Array, *, pool: Array, labelled: Array, seed: int, device: str
) -> Outputs:
    """`labels` has one entry for each row of the run; the others list rows."""
    known = Tasks(model, labelled, labels[labelled])
    return Outputs(Tasks(model, pool, np.full(len(pool), -1)), known, known, classes, seed, device)


def screen(outputs: Outputs, options: ProjectOptions) -> Screened:
    if not options.screen:
        return Screened()
    return Screened(further_copies(outputs.pool.keys, outputs.known.keys))


def select(outputs: Outputs, screened: Screened, options: ProjectOptions) -> Ranked:
    kept = np.setdiff1d(np.arange(len(outputs.pool)), list(screened.flags)).astype(int)
    selector = options.chosen
    scores = selectors.run(selector, outputs.within(kept), options.of(selector.name, selector.options))
    order = np.argsort(-scores.values, kind="stable")
    return Ranked(kept[order], scores.values[order], lambda place: scores.reason(int(order[place])))
