"""From what a head says of each word to whole entities."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from labelsift.core import Array
from labelsift.models.head import softmax

LIKELY = 0.35  # F1 gains by any guess whose chance is above half of F1 itself
FAINT = 0.05  # a stretch with a lower chance is not followed further


def stretches(inside: Array, links: Array) -> Iterator[tuple[int, int, float]]:
    """The first and last word of each possible entity, and the chance that one runs from just there to there.

    `inside` is each word's chance to be in an entity, and `links` that it is then in the same one as the word before.
    """
    opens = inside * (1 - links * np.append(0, inside[:-1]))
    goes_on = np.append((inside * links)[1:], 0).tolist()
    for first in np.flatnonzero(opens > FAINT).tolist():
        last, chance = first, opens.item(first)
        while chance > FAINT:
            yield first, last, chance * (1 - goes_on[last])
            last, chance = last + 1, chance * goes_on[last]


def likely_entities(
    inside: Array, links: Array, logits: Array, may_open: Array, closes: Array
) -> list[tuple[int, int, int]]:
    """The first word, last word and class of entities that do not overlap. `logits` are words × classes.

    A stretch loses the words at its ends that may not stand there, and its chance goes to what is left. A word may
    end a stretch that holds the word which `closes` gives for it.
    """
    chances = defaultdict[tuple[int, int], float](float)
    for first, last, chance in stretches(inside, links):
        while first <= last and not may_open[first]:
            first += 1
        while first <= last and closes[last] < first:
            last -= 1
        if first <= last:
            chances[first, last] += chance
    guesses = []
    for (first, last), chance in chances.items():
        if chance > LIKELY:  # the words of one name are not independent witnesses of its class, hence the root
            by_class = chance * softmax(logits[first : last + 1].sum(0) / (last + 1 - first) ** 0.5)
            guesses.append((by_class.max(), first, last, int(by_class.argmax())))
    taken, found = np.zeros(len(inside), bool), []
    for chance, first, last, code in sorted(guesses, reverse=True):
        if chance > LIKELY and not taken[first : last + 1].any():
            taken[first : last + 1] = True
            found.append((first, last, code))
    return sorted(found)
