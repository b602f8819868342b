"""Tell a new class from junk. Both get flagged, so annotators are asked about one task from each flagged group.

Labels on a group's tasks release it, and skips leave it flagged.
"""

import warnings
from dataclasses import dataclass, field

import numpy as np

from labelsift import compute
from labelsift.checks.similarity import edges_of
from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.outputs import Outputs, Tasks

AMID = 0.6  # a task lies amid flagged ones if this share of its neighbours is flagged
GROUPED = 700  # tasks of the pool for each group that the flagged ones are split into
PROBED = 400  # tasks of the pool for each probe, so that probes take only a small part of the queue's first tenth
LEAD = 2  # this many more labels than skips release a group, and the reverse leaves it flagged
SAMPLE = 4000


@dataclass
class Verdicts:
    """By position in the pool."""

    released: list[int] = field(default_factory=list)
    probes: dict[int, int] = field(default_factory=dict)
    """A task to ask about, and the size of its group."""


def _views(outputs: Outputs, tasks: Tasks) -> list[Array]:
    """The vectors to group by. Pictures add edges, as embeddings alone can put a good picture among junk."""
    return [tasks.embeddings, edges_of(tasks)] if "images" in outputs.offers else [tasks.embeddings]


def judge_groups(outputs: Outputs, flagged: Array) -> Verdicts:
    """Group the positions that novelty checks `flagged`, and judge each group afresh by the labels and skips in it."""
    pool, verdicts = outputs.pool, Verdicts()
    smallest = min(max(len(pool) // 50, 4), 10)
    if len(flagged) < smallest:
        return verdicts
    sample = at_most(len(pool), SAMPLE, outputs.seed)
    centres = [view.mean(0) for view in _views(outputs, pool.take(sample))]

    def placed(tasks: Tasks) -> Array:
        views = zip(_views(outputs, tasks), centres, strict=True)
        return unit(np.hstack([unit(view, centre) for view, centre in views]))

    around, odd = placed(pool.take(sample)), np.isin(sample, flagged)

    def amid(vectors: Array) -> Array:
        _, rows = compute.nearest(vectors, around, smallest, device=outputs.device)
        return np.asarray(odd[rows].mean(1) >= AMID)

    vectors = placed(pool.take(flagged))
    inside = amid(vectors)
    members, vectors = flagged[inside], vectors[inside]
    if len(members) < smallest:
        return verdicts
    from sklearn.cluster import KMeans  # slow to load, and a clean pool never needs it

    unseen = len(outputs.classes) - len(np.unique(outputs.known.labels)) if "probs" in outputs.offers else 0
    probes = max(len(pool) // PROBED, 1 if "images" in outputs.offers else 2) + unseen
    count = min(max(len(pool) // GROUPED, 2) + unseen, 8, len(members) // smallest)
    with warnings.catch_warnings(action="ignore"):  # KMeans warns if there are fewer distinct tasks than groups
        fitted = KMeans(count, n_init=3, random_state=outputs.seed).fit(vectors[at_most(len(vectors), SAMPLE, 0)])
    groups, lead = fitted.predict(vectors), np.zeros(count)
    # Only labels that the checks do not know count. Of the others, a few lie near any junk by chance.
    is_recent = np.arange(len(outputs.labelled)) >= len(outputs.labelled) - outputs.recent
    unknown = outputs.labelled.take(is_recent | np.isin(outputs.labelled.rows, list(outputs.strays)))
    for tasks, sign in ((unknown, 1), (outputs.skipped, -1)):
        if tasks:
            answered = placed(tasks.take(np.arange(len(tasks))[-SAMPLE:]))
            if len(answered := answered[amid(answered)]):
                lead += sign * np.bincount(fitted.predict(answered), minlength=count)
    known = placed(outputs.known.take(at_most(len(outputs.known), SAMPLE, outputs.seed)))
    likeness = (unit(fitted.cluster_centers_) @ known.T).max(1)
    # A new class is more like the labelled tasks than junk is, so such groups have their turn first.
    for group in sorted(np.unique(groups), key=lambda group: -likeness[group]):
        own = np.flatnonzero(groups == group)
        if lead[group] >= LEAD:
            verdicts.released += members[own].tolist()
        elif lead[group] > -LEAD and len(verdicts.probes) < probes:
            verdicts.probes[int(members[own[(vectors[own] @ fitted.cluster_centers_[group]).argmax()]])] = len(own)
    return verdicts
