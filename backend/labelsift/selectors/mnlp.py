"""Maximum normalised log-probability (Shen et al., 2018): the mean doubt over a task's answer units."""

import numpy as np

from labelsift.core import Options
from labelsift.outputs import Outputs, Scores, declare
from labelsift.selectors.base import Selector
from labelsift.selectors.by_unit import BLOCK


@declare(Selector, needs=("model", "parts"))
def mnlp(outputs: Outputs, options: Options) -> Scores:
    """Entities: the most doubt per word, so long texts are not favoured."""
    blocks = (block.parts for block in outputs.pool.blocks(BLOCK))
    values = np.concatenate([units.total(-np.log(units.probs.max(1) + 1e-300)) / units.counts for units in blocks])
    return Scores(values, lambda row: f"{outputs.says(row)}; {np.exp(-values[row]):.0%} sure of the average part")
