"""Maximum normalised log-probability (Shen et al., 2018): the mean doubt over a task's parts."""

import numpy as np

from labelsift.core import Options
from labelsift.outputs import Outputs, Scores
from labelsift.selectors.base import Selector
from labelsift.selectors.by_unit import BLOCK


def score(outputs: Outputs, options: Options) -> Scores:
    blocks = (block.parts for block in outputs.pool.blocks(BLOCK))
    values = np.concatenate([parts.total(-np.log(parts.probs.max(1) + 1e-300)) / parts.counts for parts in blocks])
    return Scores(values, lambda row: f"{outputs.says(row)}; {np.exp(-values[row]):.0%} sure of the average part")


MNLP = Selector(
    "mnlp", "Entities: the most doubt per word, so long texts are not favoured.", score, needs=("model", "parts")
)
