"""Monte Carlo dropout: BALD (Houlsby et al., 2011) and the variation ratio, the baselines of Kim and Yoo.

Each sample is a whole pass of the model, so they cost `samples` times as much as the plain measures.
"""

import numpy as np
from pydantic import Field

from labelsift.compute.vectors import blocks
from labelsift.core import Options
from labelsift.outputs import Need, Outputs, Scores, declare
from labelsift.selectors.base import Selector
from labelsift.selectors.uncertainty import entropy

NEEDS: tuple[Need, ...] = ("model", "probs", "dropout")
CELLS = 2**23


class DropoutOptions(Options):
    samples: int = Field(20, ge=2, le=500, description="Passes with dropout on.")


def _score(outputs: Outputs, options: DropoutOptions, *, information: bool) -> Scores:
    """By mutual information, or else by the share of passes that disagree with the plain prediction."""
    pool, samples = outputs.pool, options.samples
    step, values, ratios = max(CELLS // (samples * len(outputs.classes)), 1), np.empty(len(pool)), np.empty(len(pool))
    for rows in blocks(np.arange(len(pool)), step):
        probs = pool.take(rows).dropout(samples, outputs.seed)
        ratios[rows] = (probs.argmax(2) != pool.predicted[rows, None]).mean(1)
        values[rows] = entropy(probs.mean(1)) - entropy(probs).mean(1) if information else ratios[rows]

    def reason(row: int) -> str:
        return f"{outputs.says(row)}, but not in {round(ratios[row] * samples)} of {samples} passes with dropout"

    return Scores(values, reason)


@declare(Selector, DropoutOptions, NEEDS)
def bald(outputs: Outputs, options: DropoutOptions) -> Scores:
    """Find tasks where the model's own variants disagree; it needs dropout layers."""
    return _score(outputs, options, information=True)


@declare(Selector, DropoutOptions, NEEDS)
def variation_ratio(outputs: Outputs, options: DropoutOptions) -> Scores:
    """As `bald`, by counting changed answers; most tasks tie at zero."""
    return _score(outputs, options, information=False)
