"""Which pictures our detector looks at, where there are too many for all.

Patches are slow to compute and large to keep. `room` is how many pictures their cache holds.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from labelsift.core import Array

FIRST, FOR_EACH_LABEL, MOST_SAMPLED = 500, 10, 1500  # pictures of the pool
MOST_LEARNED = 1000
SAMPLED_SHARE, LEARNED_SHARE = 0.45, 0.3  # of the room; the rest is for labels to check, and audit tasks
CHECKED = 1 / 3  # the most in the sample of labelled pictures, against that of the pool


def draws(keys: Sequence[str]) -> Array:
    """For each picture, a number from 0 to 1 that is as good as random and never changes."""
    return np.array([zlib.crc32(key.encode()) / 2**32 for key in keys])


def in_sample(drawn: Array, labelled: Array, *, tasks: int, pool: int, labels: int, room: int) -> Array:
    """The sample grows with each label. Once it is full it moves on, so that every picture gets its turn.

    Pictures that are `labelled` have a sample of their own, so they take no place from the pool.
    """
    end, most = FIRST + FOR_EACH_LABEL * labels, min(MOST_SAMPLED, max(SAMPLED_SHARE * room, 1))
    shares = np.where(labelled, min(end, CHECKED * most) / max(labels, 1), min(end, most) / max(pool, 1))
    return np.asarray((end / tasks - drawn) % 1 <= shares)


def to_learn_from(drawn: Array, holds: Array, *, room: int) -> Array:
    """Positions among the labelled pictures. Of too many: half are the latest, and half mostly show rare classes.

    `holds` is pictures × classes.
    """
    count = min(MOST_LEARNED, max(int(LEARNED_SHARE * room), 2))
    rarity = (holds / np.maximum(holds.sum(0), 1)).sum(1) + 0.1 / len(holds)
    turns = drawn / rarity
    turns[-(count // 2) :] = -1
    return np.sort(np.argsort(turns)[:count])
