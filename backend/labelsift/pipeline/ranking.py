"""Select, on model outputs alone. Projects, `rank` and `simulate` all run this."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from labelsift import selectors
from labelsift.core.types import Array
from labelsift.kinds.base import Kind
from labelsift.models.base import Model
from labelsift.options import RankOptions
from labelsift.outputs import ENOUGH, Memory, Outputs, Tasks
from labelsift.pipeline.screen import Screened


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
    model: Model,
    kind: Kind,
    labels: Array,
    *,
    pool: Array,
    labelled: Array,
    reference: Array,
    seed: int,
    memory: Memory | None,
    skipped: Array | None = None,
    recent: int = 0,
) -> Outputs:
    """`labels` has one entry for each row of the corpus; the others list rows, `labelled` in the order of labelling."""
    if model.is_users and len(reference):
        labelled = labelled[~np.isin(model.keys(labelled), model.keys(reference))]  # the model has seen those
        labels, blank = labels.copy(), reference[labels[reference] < 0]
        labels[blank] = kind.targets(model.answers(blank)[0])
    else:
        reference = labelled = np.concatenate([reference[labels[reference] >= 0], labelled])
    known = Tasks(model, labelled, labels[labelled])
    trained_on = known if reference is labelled else Tasks(model, reference, labels[reference])
    return Outputs(
        Tasks(model, pool, np.full(len(pool), -1)),
        known,
        trained_on,
        kind.classes,
        model.is_users,
        seed,
        model.corpus.device,
        skipped=None if skipped is None else Tasks(model, skipped, np.full(len(skipped), -1)),
        recent=min(recent, len(labelled)),
        memory=memory,
        kind=kind.name,
        wrong=lambda: kind.credit(model.held_back(known.rows, known.labels), kind.names(known.labels)) < 1,
    )


def settled(before: int, labels: int, reference: int) -> int:
    """How many labels the basis of the checks holds. It takes in new ones only when they have grown by a quarter."""
    steady = before + reference >= ENOUGH and before <= labels < max(1.25 * before, ENOUGH)
    return before if steady else labels


def select(outputs: Outputs, screened: Screened, options: RankOptions) -> Ranked:
    kept, probes = screened.kept(len(outputs.pool)), list(screened.probes)
    selector, notes = selectors.usable(options.chosen(own_model=outputs.own_model), outputs)
    scores = selectors.run(selector, outputs.within(kept), options.of(selector.name, selector.options))
    order = np.argsort(-scores.values, kind="stable")
    top = scores.values.max() if len(kept) else 0.0

    def reason(place: int) -> str:
        if place < len(probes):
            return (
                f"one of {screened.probes[probes[place]]} alike tasks that match no label: label it, or skip it if junk"
            )
        return scores.reason(order.item(place - len(probes)))

    values = np.concatenate([top + max(abs(top), 1) * 1e-3 * np.arange(len(probes), 0, -1), scores.values[order]])
    return Ranked(np.concatenate([probes, kept[order]]).astype(int), values, reason, selector.name, notes)
