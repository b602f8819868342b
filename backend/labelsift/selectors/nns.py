"""Nearest-neighbour smoothing: Bao et al., "In Defense of Simple Techniques for Neural Network Test
Case Selection" (ISSTA 2023)."""

from typing import Literal

import numpy as np
from pydantic import Field

from labelsift import compute
from labelsift.compute.vectors import unit
from labelsift.core import Array, Options
from labelsift.outputs import Outputs, Scores, declare
from labelsift.selectors.base import Selector
from labelsift.selectors.uncertainty import MEASURES, Measure


class NnsOptions(Options):
    k: int = Field(10, ge=1, le=200, description="Neighbours in the pool.")
    alpha: float = Field(0.5, ge=0, le=1, description="Weight of the task's own probabilities.")
    measure: Measure = Field("gini", description="Uncertainty measure for the blend.")
    representation: Literal["model", "encoder"] = Field(
        "model", description="Find neighbours by the model's activations, or by the pretrained encoder."
    )


def neighbourhood(probs: Array, vectors: Array, *, k: int, device: str) -> Array:
    """The mean probabilities of each row's `k` nearest other rows by cosine; its own if it is alone."""
    vectors = unit(vectors)
    _, rows = compute.nearest(vectors, vectors, k, skip=np.arange(len(vectors)), device=device)
    return np.asarray(sum(probs[column] for column in rows.T) / rows.shape[1]) if rows.size else probs


@declare(Selector, NnsOptions, needs=("model", "probs", "activations"))
def nns(outputs: Outputs, options: NnsOptions) -> Scores:
    """Find errors without labels, also confident ones that similar tasks contradict."""
    pool = outputs.pool
    vectors = pool.activations if options.representation == "model" else pool.embeddings
    around = neighbourhood(pool.probs, vectors, k=options.k, device=outputs.device)

    def reason(row: int) -> str:
        best = around[row].argmax()
        return f"{outputs.says(row)}, similar tasks lean to {outputs.classes[best]} ({around[row, best]:.0%})"

    return Scores(MEASURES[options.measure](options.alpha * pool.probs + (1 - options.alpha) * around), reason)
