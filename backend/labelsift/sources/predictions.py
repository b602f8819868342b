"""Predictions that a project's tasks came with.

They give only an answer and a score, and cannot learn. So they stand beside the source that does, as the model under
test: the queue looks for their errors, and gain is counted from them.
"""

from collections.abc import Sequence

import numpy as np

from labelsift.kinds import Kind
from labelsift.outputs import Predictions
from labelsift_connectors.label_studio.prelabels import Said


def predictions_from(kind: Kind, said: Sequence[Said | None]) -> Predictions | None:
    """`said` has an entry for each row of the corpus. None if no prediction speaks of this target."""
    given = np.array([one is not None and (one.answer is not None or not kind.learned) for one in said], bool)
    kept = [one if there else None for one, there in zip(said, given, strict=True)]
    if not any(one and one.stated for one in kept):
        return None
    answers = np.array([one and one.answer for one in kept], object)
    scores = np.array([one and one.score for one in kept], float)
    strays = np.array([one is not None and one.stray for one in kept], bool)
    return Predictions(given, answers, strays, scores, kind.members, kind.credit, kind.names)
