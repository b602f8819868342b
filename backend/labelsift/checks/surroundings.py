"""Judge a picture by its surroundings too: junk lies among other junk, and a good task among labelled ones.

A threshold alone spends its false alarms on one rare or plain class, or on whatever is shifted or dimmed.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from labelsift import compute
from labelsift.checks.base import Flag, Reading
from labelsift.checks.budget import over_budget, over_own_limits, shared_scores, standard, worst_of
from labelsift.compute.vectors import at_most, blocks, unit
from labelsift.core import Array
from labelsift.outputs import Outputs

SAMPLE, AROUND, BLOCK = 4000, 10, 20_000
LOOKED_AT = 0.75  # in the units of `standard`; a task that every check finds less odd is good
FAR = 0.5  # in the same units, beyond the oddest good task
SMALLEST_CROWD = 0.01  # of the pool
AMID, ROUNDS = 0.5, 3  # a task lies amid some others if they are this share of its neighbours
RARE = 0.3  # also a share of the neighbours
MISSED = 0.5  # for each evident piece of junk, so many more may look no odder than changed copies do
CLASS_SHARE = 2  # a class may have this many times its share of the false alarms


def odd_pictures(
    outputs: Outputs, readings: Mapping[str, Reading], *, size: int, false_alarms: float, junk: int = 0
) -> dict[int, Flag]:
    """Flags by position among the first `size` of the pool. Its other tasks are changed copies of held-out ones.

    `junk` is how many tasks the checks without labels have already taken out of the pool.
    """
    held, few_labels = len(outputs.basis.held), outputs.basis.fit is outputs.basis.held
    flags = {row: flag for row, flag in over_own_limits(readings, held).items() if row < size}
    names, scores = shared_scores(readings, held)
    if not names or false_alarms <= 0:
        return flags
    over = {
        row: flag for row, flag in over_budget(readings, held=held, false_alarms=false_alarms).items() if row < size
    }
    suspects = np.union1d(np.flatnonzero(scores[:, held : held + size].max(0) > LOOKED_AT), np.fromiter(over, int))
    around = _Surroundings.of(outputs, held + suspects, size, false_alarms)
    for row, check in _evident(scores, around, held, false_alarms).items():
        # Many labels give a sound threshold. A task that passes it, and is in no crowd, only lies beside junk.
        if few_labels or row - held in over or around.crowded[np.searchsorted(around.rows, row)]:
            flags.setdefault(row - held, Flag(names[check], readings[names[check]].reason(row)))

    for _ in range(ROUNDS):  # the rim again, for tasks that only all checks together find odd
        amid = np.isin(around.neighbours - held, list(flags)).mean(1) >= AMID
        flags |= {row: over[row] for row in (around.rows[amid] - held).tolist() if row in over and row not in flags}

    worst, budget = worst_of(scores, held)[held:], false_alarms * size
    rest = np.array(sorted(over.keys() - flags.keys(), key=lambda row: -worst[row]), int)
    # Where there is junk and little else is odd, the pool is as tidy as the labels, and changes excuse nothing.
    is_tidy = junk + len(flags) > budget and len(rest) <= CLASS_SHARE * budget + MISSED * len(flags) * (not few_labels)
    if not is_tidy:
        rest = rest[worst[rest] > worst[size:].max(initial=0)]
    others = around.neighbours[np.searchsorted(around.rows, held + rest)] - held
    if few_labels:  # tasks that are all a little odd are a rare class
        rest = rest[((worst[others] > LOOKED_AT) & ~np.isin(others, [*flags, *over])).mean(1) < RARE]
    elif is_tidy:  # a group that is over the threshold is more of that junk, whichever class it resembles
        grouped = np.isin(others, list(over)).mean(1) >= AMID
        flags, rest = flags | {row: over[row] for row in rest[grouped].tolist()}, rest[~grouped]
    classes = around.classes[np.searchsorted(around.rows, held + rest)]
    unflagged = np.setdiff1d(around.sample, held + np.fromiter(flags, int))
    sampled = around.classes[np.searchsorted(around.rows, unflagged)]
    for label in np.unique(classes):
        room = max(int(CLASS_SHARE * budget * np.sum(sampled == label) / len(around.sample)), 1)
        flags |= {row: over[row] for row in rest[classes == label][:room].tolist()}
    return dict(sorted(flags.items()))


def _evident(scores: Array, around: "_Surroundings", held: int, false_alarms: float) -> dict[int, int]:
    """The tasks that are far odder than any good one, or odd and in a crowd; and for each, the check that shows it."""
    own = scores[:, around.rows]
    smooth = np.stack([standard(one, held, 0.5) for one in (own + scores[:, around.neighbours].mean(2)) / 2])
    good = np.isin(around.rows, around.good)
    # The oddest of a few good tasks is often surpassed by chance, so fewer need a wider margin.
    margin = FAR * max(-math.log(false_alarms * (held + 1)), 1)
    far = np.maximum(*(one - one[:, good].max(1, keepdims=True, initial=1) for one in (own, smooth))) - margin
    odd = smooth - np.quantile(smooth[:, :held], 1 - false_alarms, axis=1, keepdims=True).clip(1)
    crowded = around.crowded
    for _ in range(ROUNDS):
        evidence = np.maximum(far, np.where(crowded, odd, 0)) * (own > LOOKED_AT)
        found = (evidence.max(0) > 0) & ~good
        crowded = crowded | (np.isin(around.neighbours, around.rows[found]).mean(1) >= AMID)  # its rim
    return dict(zip(around.rows[found].tolist(), evidence[:, found].argmax(0).tolist(), strict=True))


@dataclass(frozen=True)
class _Surroundings:
    """Tasks are named by their positions in `Outputs.judged`."""

    good: Array
    """The held-out tasks and their changed copies."""
    sample: Array
    """Of the pool."""
    rows: Array
    """Those two and the suspects, in order. The arrays below have an entry for each."""
    neighbours: Array
    """The nearest tasks of the sample."""
    crowded: Array
    """More of those are nearer than any good task than chance would bring about as often as `false_alarms`."""
    classes: Array
    """Of the nearest good task."""

    @classmethod
    def of(cls, outputs: Outputs, suspects: Array, size: int, false_alarms: float) -> Self:
        judged, held, device = outputs.judged, len(outputs.basis.held), outputs.device
        good, sample = np.r_[:held, held + size : len(judged.labels)], held + at_most(size, SAMPLE, outputs.seed)
        rows = np.union1d(suspects, np.concatenate([good, sample]))
        others, known = (unit(judged.take(which).embeddings) for which in (sample, good))
        by_chance = math.log(false_alarms) / math.log(len(sample) / (len(sample) + held))  # copies add no chances
        crowd, parts = max(by_chance, SMALLEST_CROWD * len(sample), AROUND), []
        for part in blocks(rows, BLOCK):
            vectors = unit(judged.take(part).embeddings)
            closest, nearest = compute.nearest(vectors, known, 1, device=device)
            cosines, found = compute.nearest(vectors, others, math.ceil(2 * crowd) + 1, device=device)
            itself = sample[found] == part[:, None]
            first = np.take_along_axis(found, np.argsort(itself, axis=1, kind="stable")[:, :AROUND], 1)
            parts.append((sample[first], ((cosines > closest) & ~itself).sum(1), good[nearest[:, 0]]))
        neighbours, nearer, like = map(np.concatenate, zip(*parts, strict=True))
        crowded = (nearer + nearer[np.searchsorted(rows, neighbours)].mean(1)) / 2 >= crowd
        classes = judged.labels[like] * ("probs" in outputs.offers)  # other kinds of label do not group pictures
        return cls(good, sample, rows, neighbours, crowded, classes)
