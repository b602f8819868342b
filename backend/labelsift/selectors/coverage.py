"""Greedy uncertainty-weighted coverage of the pool.

The idea is that of MaxHerding (arXiv 2407.12212) and UHerding (arXiv 2412.20644).
"""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter

import numpy as np
from pydantic import Field

from labelsift import compute
from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array, Options
from labelsift.outputs import Outputs, Scores, Tasks, declare
from labelsift.selectors.base import Selector, picks_first
from labelsift.selectors.box_coverage import cover_objects
from labelsift.selectors.skips import worth_showing
from labelsift.selectors.uncertainty import hesitation
from labelsift.selectors.unseen_classes import by_their_names, woven_in

JUDGED = 10_000  # a larger pool is judged by a sample of this size
COVERING = 8_000  # and so are more labelled tasks than this
NARROWED = 150  # the kernel narrows up to this many labels, so early picks spread widely and later ones fill in
COLD_CANDIDATES = 2_000
SURE = 0.05  # of doubt. In a small pool, such tasks are picked too
DOUBTFUL = 1 / 3  # without a model, picks are from this share of the pool, whose pre-labels have the lowest scores


class CoverageOptions(Options):
    candidates: int = Field(1000, ge=10, le=10_000, description="Pick among this many of the most uncertain tasks.")
    sharpness: float = Field(1.0, gt=0, le=20, description="Higher makes a label cover only closer tasks.")
    box_cost: float = Field(0.03, ge=0, le=10, description="Boxes: what one costs to label, if a picture costs 1.")


@declare(Selector, CoverageOptions, needs=("embeddings",), learns=True)
def coverage(outputs: Outputs, options: CoverageOptions) -> Scores:
    """The most accuracy per label: uncertain tasks that stand for many others."""
    if "objects" in outputs.offers:
        return cover_objects(outputs, **options.model_dump())
    pool, known = outputs.pool, outputs.known
    theirs = outputs.predictions if outputs.predictions and outputs.predictions.tell_apart(pool.rows) else None
    # Names alone may mislead. But where tasks have several classes, the typical ones have too few to start from.
    by_names = "probs" not in outputs.offers and not theirs
    trained = "model" in outputs.offers and (outputs.own_model or len(known) > 0 or by_names)
    sample = at_most(len(pool), JUDGED, outputs.seed)
    covering = known.take(at_most(len(known), COVERING, outputs.seed))
    parts = ((pool.take(sample), len(pool)), (covering, len(known)))
    # Until labels differ, an emphasis is a guess from the names, which tasks picked by it would seem to bear out.
    emphasised = attrgetter("emphasised" if (known.labels != known.labels[:1]).any() else "embeddings")
    centre, emphasised_centre = _mean(parts, attrgetter("embeddings")), _mean(parts, emphasised)
    untied = 1 - 1e-6 * np.random.default_rng(outputs.seed).random(len(pool))  # a pool is often sorted by class
    if trained:
        among = at_most(len(pool), 2 * JUDGED, outputs.seed)  # a huge pool's most uncertain are all alike
        weights = pool.doubt * worth_showing(outputs, centre).astype(pool.doubt.dtype)
        rest = weights * untied
        candidates = among[np.argsort(-rest[among], kind="stable")[: options.candidates]]
    elif theirs:
        weights = rest = theirs.doubt(pool.rows) * untied
        candidates = np.argsort(-weights)[: min(options.candidates, math.ceil(DOUBTFUL * len(pool)))]
    else:
        weights, rest = np.ones(len(pool)), np.random.default_rng(outputs.seed).random(len(pool))
        candidates = at_most(len(pool), COLD_CANDIDATES, outputs.seed)
    judged = np.union1d(sample, candidates)

    vectors = unit(emphasised(tasks := pool.take(judged)), emphasised_centre)
    cosines, _ = compute.nearest(vectors, unit(emphasised(covering), emphasised_centre), 1, device=outputs.device)
    closest = cosines[:, 0] if len(known) else np.full(len(judged), -np.inf)
    picks = compute.herd(
        vectors[np.searchsorted(judged, candidates)],
        vectors,
        weights[judged],
        closest,
        picks=outputs.places,
        sharpness=options.sharpness * (1 + min(len(known) / NARROWED, 1)),
        device=outputs.device,
    )
    sought = {judged.item(row): name for row, name in by_their_names(outputs, tasks, centre).items()}
    values = picks_first(woven_in(candidates[picks], np.fromiter(sought, int)), rest)

    def reason(row: int) -> str:
        if row in sought:
            return f"may be {sought[row][:100]}, which has hardly any labels"
        if theirs and not trained:
            said = theirs.says(pool.rows.item(row), outputs.readable)
            return said if values.item(row) <= 1 else f"stands for similar tasks with doubtful pre-labels; {said}"
        if values.item(row) <= 1:
            return hesitation(outputs, row) if trained else "tasks ahead of it cover the pool; drawn at random"
        if trained:
            return f"stands for similar {'uncertain ' * (weights.item(row) > SURE)}tasks; {hesitation(outputs, row)}"
        return "stands for a part of the pool that has no label yet"

    return Scores(values, reason)


def _mean(parts: Sequence[tuple[Tasks, int]], vectors: Callable[[Tasks], Array]) -> Array:
    """Of samples that each stand for so many tasks."""
    sums = [vectors(sample).mean(0) * count for sample, count in parts if count]
    return np.asarray(np.sum(sums, 0) / sum(count for _, count in parts))
