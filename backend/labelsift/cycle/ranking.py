"""Screen and select, on model outputs alone. Projects, `rank` and `simulate` all run these."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from labelsift import selectors
from labelsift.checks.base import Flag
from labelsift.checks.copies import further_copies
from labelsift.models.sources import Untrained
from labelsift.options import RankOptions
from labelsift.outputs import Outputs, Tasks
from labelsift.types import Array


@dataclass
class Screened:
    flags: dict[int, Flag] = field(default_factory=dict)
    """By position in the pool."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Ranked:
    """Positions in the pool without the flagged ones, most urgent first, and their scores."""

    order: Array
    scores: Array
    reason: Callable[[int], str]
    """By place in `order`."""
    selector: str
    notes: list[str]


def gather(
    model: Untrained,
    classes: tuple[str, ...],
    labels: Array,
    *,
    pool: Array,
    labelled: Array,
    reference: Array,
    seed: int,
) -> Outputs:
    """`labels` has one entry for each row of the corpus; the others list rows."""
    if model.is_users and len(reference):
        labelled = labelled[~np.isin(model.keys(labelled), model.keys(reference))]  # the model has seen those
        labels, blank = labels.copy(), reference[labels[reference] < 0]
        labels[blank] = model.probs(blank).argmax(1)
    else:
        reference = labelled = np.concatenate([labelled, reference[labels[reference] >= 0]])
    known = Tasks(model, labelled, labels[labelled])
    trained_on = known if reference is labelled else Tasks(model, reference, labels[reference])
    return Outputs(
        Tasks(model, pool, np.full(len(pool), -1)),
        known,
        trained_on,
        classes,
        model.is_users,
        seed,
        model.corpus.device,
    )


def screen(outputs: Outputs, options: RankOptions) -> Screened:
    if not options.screen:
        return Screened()
    return Screened(further_copies(outputs.pool.keys, outputs.known.keys))


def select(outputs: Outputs, screened: Screened, options: RankOptions) -> Ranked:
    kept = np.setdiff1d(np.arange(len(outputs.pool)), list(screened.flags)).astype(int)
    selector, notes = selectors.usable(options.chosen(own_model=outputs.own_model), outputs)
    scores = selectors.run(selector, outputs.within(kept), options.of(selector.name, selector.options))
    order = np.argsort(-scores.values, kind="stable")
    return Ranked(
        kept[order], scores.values[order], lambda place: scores.reason(int(order[place])), selector.name, notes
    )
