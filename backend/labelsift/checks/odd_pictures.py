"""Judge a picture by its surroundings too: junk lies among other junk, and a good task among labelled ones.

A threshold alone spends its false alarms on one rare or plain class, or on whatever is shifted or dimmed.
"""

import math
from collections.abc import Mapping

import numpy as np

from labelsift.checks.base import Flag, Reading
from labelsift.checks.budget import over_budget, over_own_limits, shared_scores, standard, worst_of
from labelsift.checks.surroundings import BLOCK, SAMPLE, Surroundings
from labelsift.compute.vectors import at_most, blocks, unit
from labelsift.core import Array
from labelsift.outputs import Outputs

LOOKED_AT = 0.75  # in the units of `standard`; a task that every check finds less odd is good
FAR = 0.5  # in the same units, beyond the oddest good task
AMID, ROUNDS = 0.5, 3  # a task lies amid some others if they are this share of its neighbours
RARE = 0.3  # also a share of the neighbours
MISSED = 0.5  # for each evident piece of junk, so many more may look no odder than changed copies do
CLASS_SHARE = 2  # a class may have this many times its share of the false alarms
MUCH_JUNK = 4  # times the false alarms that are allowed
LIKE_JUNK = 0.6  # on a scale from 0 for good tasks to 1 for flagged ones


def odd_pictures(
    outputs: Outputs, readings: Mapping[str, Reading], *, size: int, false_alarms: float, junk: int = 0
) -> dict[int, Flag]:
    """Flags by position among the first `size` of the pool. Its other tasks are changed copies of held-out ones.

    `junk` is how many tasks the checks without labels have already taken out of the pool.
    """
    held, few_labels = len(outputs.basis.held), outputs.basis.leaves_one_out
    own_limits = {row: flag for row, flag in over_own_limits(readings, held).items() if row < size}
    names, scores = shared_scores(readings, held)
    if not names or false_alarms <= 0:
        return own_limits

    def flag_of(task: int, check: int) -> Flag:
        return Flag(names[check], readings[names[check]].reason(task))

    # From here on, tasks are named by their positions in `Outputs.judged`.
    flags, budget = {held + row: flag for row, flag in own_limits.items()}, false_alarms * size
    passed = over_budget(readings, held=held, false_alarms=false_alarms)
    over = {held + row: flag for row, flag in passed.items() if row < size}
    suspects = np.union1d(held + np.flatnonzero(scores[:, held : held + size].max(0) > LOOKED_AT), _tasks(over))
    around = Surroundings.of(outputs, suspects, size, false_alarms)
    for task, check in _evident(scores, around, held, false_alarms).items():
        # Many labels give a sound threshold. A task that passes it, and is in no crowd, only lies beside junk.
        if few_labels or task in over or around.crowded[around.at(task)]:
            flags.setdefault(task, flag_of(task, check))
    for _ in range(ROUNDS):  # the rim again, for tasks that only all checks together find odd
        amid = around.rows[np.isin(around.neighbours, _tasks(flags)).mean(1) >= AMID]
        flags |= {task: over[task] for task in amid.tolist() if task in over and task not in flags}
    if len(flags) > MUCH_JUNK * budget:
        alike = _like_junk(outputs, np.setdiff1d(suspects, _tasks(flags)), _tasks(flags), around)
        flags |= {task: flag_of(task, int(scores[:, task].argmax())) for task in alike.tolist()}

    worst = worst_of(scores, held)
    rest = np.array(sorted(over.keys() - flags.keys(), key=lambda task: -worst[task]), int)
    # Where there is junk and little else is odd, the pool is as tidy as the labels, and changes excuse nothing.
    is_tidy = junk + len(flags) > budget and len(rest) <= CLASS_SHARE * budget + MISSED * len(flags) * (not few_labels)
    if not is_tidy:
        rest = rest[worst[rest] > worst[held + size :].max(initial=0)]
    others = around.neighbours[around.at(rest)]
    if few_labels:  # tasks that are all a little odd are a rare class
        rest = rest[((worst[others] > LOOKED_AT) & ~np.isin(others, [*flags, *over])).mean(1) < RARE]
    elif is_tidy:  # a group that is over the threshold is more of that junk, whichever class it resembles
        grouped = np.isin(others, _tasks(over)).mean(1) >= AMID
        flags, rest = flags | {task: over[task] for task in rest[grouped].tolist()}, rest[~grouped]
    flags |= {task: over[task] for task in _fair_shares(rest, around, _tasks(flags), budget)}
    return {task - held: flag for task, flag in sorted(flags.items())}


def _tasks(flags: Mapping[int, Flag]) -> Array:
    return np.fromiter(flags, int)


def _evident(scores: Array, around: Surroundings, held: int, false_alarms: float) -> dict[int, int]:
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


def _like_junk(outputs: Outputs, suspects: Array, junk: Array, around: Surroundings) -> Array:
    """The suspects that a ridge regression, fitted to tell the junk from good tasks, takes for junk.

    One odd labelled picture can raise a threshold above some of the junk, which still resembles the rest of it. A
    second fit counts all that the first has passed as good, and so spares a rare class of which a few are flagged.
    """
    from sklearn.linear_model import Ridge

    def vectors(tasks: Array) -> Array:
        return unit(outputs.judged.take(tasks).embeddings)

    def accused(among: Array, good: Array) -> Array:
        taught = np.concatenate([tasks[at_most(len(tasks), SAMPLE, outputs.seed)] for tasks in (junk, good)])
        model = Ridge().fit(vectors(taught), np.isin(taught, junk))
        return np.concatenate([part[model.predict(vectors(part)) > LIKE_JUNK] for part in blocks(among, BLOCK)])

    if len(suspects) and len(suspects := accused(suspects, around.good)):
        return accused(suspects, np.setdiff1d(around.rows, [*junk, *suspects]))
    return suspects


def _fair_shares(tasks: Array, around: Surroundings, flagged: Array, budget: float) -> list[int]:
    """The first of `tasks` in each class, as many as that class's share of the false alarms allows."""
    classes, kept = around.classes[around.at(tasks)], list[int]()
    sampled = around.classes[around.at(np.setdiff1d(around.sample, flagged))]
    for label in np.unique(classes):
        room = max(int(CLASS_SHARE * budget * np.sum(sampled == label) / len(around.sample)), 1)
        kept += tasks[classes == label][:room].tolist()
    return kept
