"""Judge a picture by its surroundings too: junk lies among other junk, and a good task among labelled ones.

A threshold alone spends its false alarms on one rare or plain class, or on whatever is shifted or dimmed.
"""

import math
from collections.abc import Mapping

import numpy as np

from labelsift import compute
from labelsift.checks.base import Flag, Reading
from labelsift.checks.budget import over_budget, over_own_limits, shared_scores, standard, worst_of
from labelsift.compute.vectors import at_most, blocks, unit
from labelsift.core import Array
from labelsift.outputs import Outputs

SAMPLE, AROUND, BLOCK = 4000, 10, 20_000
LOOKED_AT = 0.75  # in the units of `standard`; a task that every check finds less odd is good
FAR = 0.3  # in the same units, beyond the oddest good task
SMALLEST_CROWD = 0.01  # of the pool
CLASS_SHARE = 2  # a class may have this many times its share of the false alarms


def odd_pictures(outputs: Outputs, readings: Mapping[str, Reading], *, size: int, false_alarms: float) -> dict[int, Flag]:
    """Flags by position among the first `size` of the pool. Its other tasks are changed copies of held-out ones.

    A picture is flagged if it is far odder than any good one, or odd and in a crowd of tasks without a good one among
    them, or over the budget and odder than every changed copy. The last may take only a small part of a class.
    """
    held = len(outputs.basis.held)
    flags = {row: flag for row, flag in over_own_limits(readings, held).items() if row < size}
    names, scores = shared_scores(readings, held)
    if not names or false_alarms <= 0:
        return flags
    pool, good = np.arange(held, held + size), np.r_[:held, held + size : scores.shape[1]]
    sample = pool[at_most(size, SAMPLE, outputs.seed)]
    asked = np.union1d(pool[scores[:, pool].max(0) > LOOKED_AT], [*good, *sample])
    around, crowded, like = _surroundings(outputs, asked, sample, good, false_alarms)
    own = scores[:, asked]
    smooth = np.stack([standard(one, held, 0.5) for one in (own + scores[:, around].mean(2)) / 2])
    is_good = np.isin(asked, good)

    # The oddest of a few good tasks is often surpassed by chance, so fewer need a wider margin.
    margin = FAR * (1 + max(-math.log(false_alarms * (held + 1)), 0))
    far = np.maximum(*(one - one[:, is_good].max(1, keepdims=True, initial=1) for one in (own, smooth))) - margin
    odd = smooth - np.quantile(smooth[:, :held], 1 - false_alarms, axis=1, keepdims=True).clip(1)
    evidence = np.maximum(far, np.where(crowded, odd, 0)) * (own > LOOKED_AT)
    certain = (evidence.max(0) > 0) & ~is_good
    for row, check in zip(asked[certain].tolist(), evidence[:, certain].argmax(0), strict=True):
        flags.setdefault(row - held, Flag(names[check], readings[names[check]].reason(row)))

    worst = worst_of(scores, held)[held:]
    classes = np.zeros(size, int)
    classes[asked[~is_good] - held] = like[~is_good]
    shares = np.bincount(classes[sample - held], minlength=classes.max() + 1) / len(sample)
    room = np.ceil(CLASS_SHARE * false_alarms * size * shares).clip(1)
    room -= np.bincount(classes[list(flags)], minlength=len(room))
    lone = over_budget(readings, held=held, false_alarms=false_alarms)
    oddest_copy = worst[size:].max(initial=0)
    for row in sorted(lone.keys() - flags.keys(), key=lambda row: -worst[row]):
        if row < size and worst[row] > oddest_copy and room[classes[row]] > 0:
            flags[row] = lone[row]
            room[classes[row]] -= 1
    return dict(sorted(flags.items()))


def _surroundings(
    outputs: Outputs, asked: Array, sample: Array, good: Array, false_alarms: float
) -> tuple[Array, Array, Array]:
    """For each of `asked`: its neighbours in `sample`, whether it is in a crowd, and the class of the nearest good task.

    All are positions in `outputs.judged`. A crowd is so many tasks nearer than any good one that chance would gather
    them less often than `false_alarms`.
    """
    judged, device = outputs.judged, outputs.device
    others, known = (unit(judged.take(which).embeddings) for which in (sample, good))
    by_chance = math.log(false_alarms) / math.log(len(sample) / (len(sample) + len(good)))
    crowd = max(by_chance, SMALLEST_CROWD * len(sample), AROUND)
    around, nearer, nearest = [], [], []
    for part in blocks(asked, BLOCK):
        vectors = unit(judged.take(part).embeddings)
        closest, rows = compute.nearest(vectors, known, 1, device=device)
        cosines, others_rows = compute.nearest(vectors, others, math.ceil(2 * crowd) + 1, device=device)
        rest = np.argsort(sample[others_rows[:, : AROUND + 1]] == part[:, None], axis=1, kind="stable")[:, :AROUND]
        around.append(sample[np.take_along_axis(others_rows, rest, 1)])
        nearer.append(((cosines > closest) & (sample[others_rows] != part[:, None])).sum(1))
        nearest.append(good[rows[:, 0]])
    neighbours, counts = np.concatenate(around), np.concatenate(nearer)
    crowded = (counts + counts[np.searchsorted(asked, neighbours)].mean(1)) / 2 >= crowd
    labels = judged.labels[np.concatenate(nearest)] * ("probs" in outputs.offers)  # other labels are no classes
    return neighbours, crowded, labels
