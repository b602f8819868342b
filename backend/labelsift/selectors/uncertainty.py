"""The four plain measures of uncertainty, as compared by Bao et al. (ISSTA 2023).

Prefer them for a quick search for a model's errors. They pick look-alikes, so they teach less than `coverage`.
"""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from labelsift.core import Array, Options
from labelsift.outputs import Outputs, Scores
from labelsift.selectors.base import Selector

Measure: TypeAlias = Literal["gini", "maxp", "margin", "entropy"]


def gini(probs: Array) -> Array:
    return np.asarray(1 - np.square(probs, dtype=np.float64).sum(-1))


def maxp(probs: Array) -> Array:
    return np.asarray(1 - probs.max(-1).astype(np.float64))


def margin(probs: Array) -> Array:
    top = np.partition(probs, -2, axis=-1).astype(np.float64)
    return np.asarray(1 - (top[..., -1] - top[..., -2]))


def entropy(probs: Array) -> Array:
    return np.asarray(-(probs * np.log(np.maximum(probs, 1e-300, dtype=np.float64))).sum(-1))


MEASURES: dict[Measure, Callable[[Array], Array]] = {"gini": gini, "maxp": maxp, "margin": margin, "entropy": entropy}


def hesitation(outputs: Outputs, row: int) -> str:
    if "probs" not in outputs.offers:
        return outputs.says(row)
    second = outputs.pool.runner_up.item(row)
    return f"{outputs.says(row)}, next {outputs.classes[second]} ({outputs.pool.probs.item(row, second):.0%})"


def _selector(name: Measure, when: str) -> Selector:
    def score(outputs: Outputs, options: Options) -> Scores:
        return Scores(MEASURES[name](outputs.pool.probs), lambda row: hesitation(outputs, row))

    return Selector(name, when, score, needs=("model", "parts"), by_part=True)


GINI = _selector("gini", "Find errors cheaply: the impurity of the probabilities (DeepGini).")
MAXP = _selector("maxp", "Find errors cheaply: the lowest top probability first.")
MARGIN = _selector("margin", "Teach cheaply: the closest calls between two classes first.")
ENTROPY = _selector("entropy", "Find tasks whose probability is spread over many classes.")
