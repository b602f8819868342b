"""Checks of one medium, applied to each such input of a task. An input that a task lacks is never held against it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import numpy as np

from labelsift.checks.base import Flag, Reading, Rule
from labelsift.checks.budget import standard
from labelsift.core import MISSING, Array
from labelsift.outputs import Need, Outputs

USUAL, FEW = 0.25, 5  # what an input shows in more than this share and number of tasks is normal for it
Read: TypeAlias = Callable[[Outputs, Any], Reading]


def trait_rule(
    name: str, when: str, test: Callable[[Array], Array], need: Need, reason: str, *, every: bool = False
) -> Rule:
    """A rule that flags the tasks whose `traits` meet the test.

    Of several inputs, one is enough, unless it often does so, as a placeholder or a code may. With `every`, all must.
    """

    def find(outputs: Outputs) -> dict[int, Flag]:
        if not outputs.inputs:
            return dict.fromkeys(np.flatnonzero(test(outputs.pool.traits)).tolist(), Flag(name, reason))
        met, throughout = {}, np.ones(len(outputs.pool), bool)
        for title, one in outputs.inputs.items():
            present = one.pool.keys != MISSING
            met[title] = present & (need in one.offers and test(one.pool.traits))
            throughout &= met[title] | ~present
        flags: dict[int, Flag] = {}
        for title, own in reversed(met.items()):  # so the first input gives the reason
            suffices = not every and own.sum() <= max(USUAL * len(own), FEW)
            flagged = np.flatnonzero(own if suffices else own & throughout)
            flags |= dict.fromkeys(flagged.tolist(), Flag(name, f"in {title}, {reason}"))
        return flags

    return Rule(name, when, find, (need,))


def worst_input(need: Need) -> Callable[[Read], Read]:
    """Make a calibrated check read each input that offers `need`, and judge a task by the most unusual of them."""

    def decorate(read: Read) -> Read:
        @wraps(read)
        def read_each(outputs: Outputs, options: Any) -> Reading:
            if not outputs.inputs:
                return read(outputs, options)
            titles = [title for title, one in outputs.inputs.items() if need in one.offers]
            readings = [read(outputs.inputs[title], options) for title in titles]
            scores = np.stack(
                [_scores(outputs.inputs[title], own) for title, own in zip(titles, readings, strict=True)]
            )
            worst = scores.argmax(0)
            return Reading(
                scores.max(0),
                lambda row: f"in {titles[worst[row]]}, {readings[worst[row]].reason(row)}",
                None if readings[0].limit is None else 0.0,
                least_spread=0.5,  # each input's own is one
            )

        return read_each

    return decorate


def _scores(outputs: Outputs, reading: Reading) -> Array:
    """On a scale that all inputs share. Where the input is missing, or too rare to know what is usual, they are 0."""
    present, scores = outputs.judged.keys != MISSING, np.zeros(len(reading.values))
    if reading.limit is not None:
        scores[present] = reading.values[present] - reading.limit
    elif (held := int(present[: len(outputs.basis.held)].sum())) > FEW:
        scores[present] = standard(reading.values[present], held, reading.least_spread)
    return scores
