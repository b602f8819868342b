"""Find by its name a class that has hardly any label. The model is sure that its tasks are of some other class."""

import numpy as np

from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.outputs import Outputs, Tasks

FEW, PLENTY = 2, 5  # labels: a class with under FEW is sought once the classes have PLENTY on average
TRIES = 12  # a name has had its chance once so many labelled or skipped tasks fit it better
MOST = 20  # classes in one ranking
AT_ONCE = 4  # tasks that they share, though each gets one
EVERY = 5  # they get one in so many places


def by_their_names(outputs: Outputs, tasks: Tasks, centre: Array) -> dict[int, str]:
    """Positions in `tasks`, which are of the pool, and the class that each may be of."""
    known, is_single = outputs.known, "probs" in outputs.offers or "model" not in outputs.offers
    if not is_single or outputs.own_model or not 0 < len(outputs.classes) <= len(known):
        return {}
    counts, found = outputs.members(known.labels).sum(0), dict[int, str]()
    scarce = np.flatnonzero(counts < (FEW if len(known) >= PLENTY * len(outputs.classes) else 1))
    names = [outputs.classes[code] for code in scarce[at_most(len(scarce), MOST, len(known))].tolist()]
    words = {name: word for name in names if (word := outputs.name_vector(name)) is not None}
    if not words:
        return {}
    vectors, answered = unit(tasks.embeddings, centre), unit(outputs.answered.embeddings, centre)
    for name, word in words.items():
        fits, tried = vectors @ word, answered @ word
        for row in np.argsort(-fits, kind="stable")[: max(AT_ONCE // len(words), 1)].tolist():
            if (tried > fits[row]).sum() < TRIES:
                found.setdefault(row, name)
    return found


def woven_in(picks: Array, sought: Array) -> Array:
    """The picks, with those tasks at the first of every few places."""
    rest = picks[~np.isin(picks, sought)]
    return np.insert(rest, np.minimum(np.arange(len(sought)) * (EVERY - 1), len(rest)), sought)
