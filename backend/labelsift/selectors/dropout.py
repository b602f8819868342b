"""Monte Carlo dropout: BALD (Houlsby et al., 2011) and the variation ratio, the baselines of Kim and Yoo.

Each sample is a whole pass of the model, so they cost `samples` times as much as the plain measures.
"""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from labelsift.core.options_base import Options
from labelsift.core.types import Array
from labelsift.outputs import Outputs, Scores
from labelsift.selectors.base import Selector
from labelsift.selectors.uncertainty import entropy

CELLS = 2**23


class DropoutOptions(Options):
    samples: int = Field(20, ge=2, le=500, description="Passes with dropout on.")


def _sampled(outputs: Outputs, samples: int) -> Iterator[tuple[Array, Array]]:
    """For a part of the pool at a time: the samples, and the share that disagree with the plain prediction."""
    pool, step = outputs.pool, max(CELLS // (samples * len(outputs.classes)), 1)
    for start in range(0, len(pool), step):
        rows = np.arange(start, min(start + step, len(pool)))
        probs = pool.take(rows).dropout(samples, outputs.seed)
        yield probs, (probs.argmax(2) != pool.predicted[rows, None]).mean(1)


def _scores(outputs: Outputs, samples: int, *, information: bool) -> Scores:
    parts = [
        (entropy(probs.mean(1)) - entropy(probs).mean(1) if information else ratio, ratio)
        for probs, ratio in _sampled(outputs, samples)
    ]
    values, ratios = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Scores(
        values,
        lambda row: f"{outputs.says(row)}, but not in {round(ratios[row] * samples)} of {samples} passes with dropout",
    )


BALD = Selector(
    "bald",
    "Find tasks where the model's own variants disagree; it needs dropout layers.",
    lambda outputs, options: _scores(outputs, options.samples, information=True),
    DropoutOptions,
    ("model", "probs", "dropout"),
)
VARIATION_RATIO = Selector(
    "variation-ratio",
    "As `bald`, by counting changed answers; most tasks tie at zero.",
    lambda outputs, options: _scores(outputs, options.samples, information=False),
    DropoutOptions,
    ("model", "probs", "dropout"),
)
