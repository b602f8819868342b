"""A random order, drawn from the content, so a task keeps its place from cycle to cycle and nothing is rewritten."""

import hashlib

import numpy as np

from labelsift.core import Options
from labelsift.outputs import Outputs, Scores, declare
from labelsift.selectors.base import Selector


@declare(Selector, needs=())
def random(outputs: Outputs, options: Options) -> Scores:
    """A baseline to compare with."""
    digests = (hashlib.sha256(f"{outputs.seed} {key}".encode()).digest() for key in outputs.pool.keys)
    return Scores(np.array([int.from_bytes(digest[:6]) / 2**48 for digest in digests]), lambda row: "drawn at random")
