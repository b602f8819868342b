"""Signs that a prediction is wrong, for `errors`. In each, higher means more doubt.

Rows are the pool and then the labelled tasks, which are judged without their own label.
"""

from dataclasses import dataclass

import numpy as np

from labelsift import compute
from labelsift.compute.vectors import compact
from labelsift.core import Array
from labelsift.outputs import Outputs, Tasks
from labelsift.selectors.by_unit import BLOCK
from labelsift.selectors.dsa import distance_surprise
from labelsift.selectors.nns import neighbourhood

WIDTH = 128
VOTERS, SEARCHED = 10, 30
TINY = 1e-7


@dataclass(frozen=True)
class Signals:
    predicted: Array
    columns: dict[str, Array]
    """A name's part before the colon says what kind of signal it is."""
    votes: Array | None
    """The labels of each row's nearest labelled neighbours."""


def gather_signals(outputs: Outputs) -> Signals:
    pool, labelled, known = outputs.pool, outputs.labelled, outputs.known
    probs = np.concatenate([pool.probs, labelled.held_out]) if len(labelled) else pool.probs
    predicted = probs.argmax(1)
    columns, votes = {"own:margin": lead(np.log(probs + TINY), predicted)}, None
    for name, (vectors, labelled_vectors) in _views(outputs).items():
        everyone = np.concatenate([vectors, labelled_vectors[: len(labelled)]])
        around = neighbourhood(probs, everyone, k=VOTERS, device=outputs.device)
        columns[f"nns:{name}"] = lead(np.log((around + probs) / 2 + TINY), predicted)
        if len(np.unique(known.labels)) > 1:
            found, votes = _against_labels(outputs, vectors, labelled_vectors, predicted)
            columns |= {f"{kind}:{name}": column for kind, column in found.items()}
    if "activations" in outputs.offers and outputs.reference is not labelled:
        reference = outputs.reference
        points = np.concatenate([pool.activations, labelled.activations])
        surprise = distance_surprise(
            points, predicted, reference.activations, reference.predicted, device=outputs.device
        )
        columns["dsa:model"] = np.nan_to_num(surprise, nan=3).clip(max=3)
    return Signals(predicted, columns, votes)


def _views(outputs: Outputs) -> dict[str, list[Array]]:
    """The pool and the known tasks in each representation there is; one, if both are the same."""
    pool, known, views = outputs.pool, outputs.known, {}
    if "activations" in outputs.offers:
        views["model"] = [pool.activations, known.activations]
    if "embeddings" in outputs.offers and not (views and np.array_equal(pool.activations, pool.embeddings)):
        views["encoder"] = [pool.embeddings, known.embeddings]
    return {name: compact(parts, width=WIDTH, seed=outputs.seed) for name, parts in views.items()}


def _against_labels(outputs: Outputs, pool: Array, known: Array, predicted: Array) -> tuple[dict[str, Array], Array]:
    count, labels, device = len(outputs.labelled), outputs.known.labels, outputs.device
    k = min(SEARCHED, len(known) - 1)
    of_pool = compute.nearest(pool, known, k, device=device)
    of_labelled = compute.nearest(known[:count], known, k, skip=np.arange(count), device=device)
    cosines, rows = (np.concatenate(parts) for parts in zip(of_pool, of_labelled, strict=True))
    distances, agrees = np.sqrt(np.maximum(2 - 2 * cosines, 1e-4)), labels[rows] == predicted[:, None]
    same, other = (np.where(which, distances, distances[:, -1:]).min(1) for which in (agrees, ~agrees))
    second = compute.kernel_scores(
        pool, known, labels, classes=len(outputs.classes), left_out=count, seed=outputs.seed, device=device
    )
    columns = {
        "votes": 1 - agrees[:, :VOTERS].mean(1),
        "distance": np.log(same / other).clip(-1, 1),
        "second": lead(np.concatenate(second), predicted),
    }
    return columns, labels[rows[:, :VOTERS]]


def lead(scores: Array, predicted: Array) -> Array:
    """How far the best other class is ahead of the predicted one."""
    chosen = np.arange(scores.shape[1]) == predicted[:, None]
    return np.asarray(np.where(chosen, -np.inf, scores).max(1) - scores[chosen])


def unit_signals(tasks: Tasks) -> Array:
    """Tasks × 4, over answer units: the doubt in all, the worst doubt, how much was found, and the length."""
    columns = []
    for units in (block.parts for block in tasks.blocks(BLOCK)):
        doubt = np.maximum(1 - units.probs.max(1), TINY)
        found = units.total((units.probs.argmax(1) > 0).astype(int))
        columns.append(np.column_stack([units.total(doubt), doubt[units.worst(doubt)], found + 0.5, units.counts]))
    return np.asarray(np.log(np.concatenate(columns)))
