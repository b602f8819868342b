"""Learning from the pool's own neighbourhoods, in a way that ends in a model which needs no pool.

A teacher reads each task together with its nearest neighbours. A head learns to say what the teacher says of the pool,
and landmarks keep what it says of some neighbourhoods.
"""

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from labelsift import compute
from labelsift.compute.cluster import heavy
from labelsift.compute.logistic import fit_logistic
from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.media import Corpus
from labelsift.media.corpus import distinct
from labelsift.models.head import ABSENT, Head, fit_head, softmax
from labelsift.models.landmarks import MOST, Landmarks
from labelsift.networks import Encoder

SAMPLE = 10_000  # a larger pool is stood for by so many of its tasks
MOST_LABELS = 3000  # more labels than this teach as much by themselves
NEIGHBOURS, FEWEST = 10, 3
CROWD = 10  # a class of average size must hold this many neighbourhoods, or they would reach into other classes
SHARPER = 1.5  # the teacher's logits are scaled by this
STRENGTH, STEPS = 30.0, 12


@dataclass(frozen=True)
class _Search:
    """Equal for equal features. Labelling leaves those as they were, so each fit can reuse the last search."""

    digest: bytes
    count: int
    device: str
    features: list[Array] = field(compare=False)
    """Emptied by the search, so that only its result stays in memory."""


@lru_cache(maxsize=8)
def _neighbours(search: _Search) -> Array:
    features = search.features.pop()
    return compute.nearest(features, features, search.count, skip=np.arange(len(features)), device=search.device)[1]


def with_neighbourhoods(
    head: Head, corpus: Corpus, encoder: Encoder, *, rows: Array, codes: Array, pool: Array, names: Array | None
) -> tuple[Head | None, Landmarks | None]:
    """A better head than `head`, which knows only the labels of `rows`, and landmarks. Each is None if of no use."""
    if corpus.inputs:  # such neighbours share a topic, while the label is often about how the inputs relate
        return None, None
    if not len(pool) or (head.bias > ABSENT / 2).sum() < 2:
        return None, None
    sample = distinct(corpus.keys, pool[at_most(len(pool), SAMPLE, 0)])  # copies are no neighbours
    if len(rows) > MOST_LABELS or np.isin(sample, rows).all():
        return None, _of_labels(head, corpus, encoder, rows, codes)
    if not (count := _neighbours_each(len(sample), head)):
        return None, None
    tasks = np.concatenate([sample, np.setdiff1d(rows, sample)])
    features = head.features(corpus.embeddings(tasks, encoder))
    inside, outside = np.split(features, [len(sample)])
    near = _neighbours(_Search(hashlib.sha1(inside.data).digest(), count, corpus.device, [inside]))
    near = np.concatenate([near, compute.nearest(outside, inside, count, device=corpus.device)[1]])
    order = np.argsort(tasks)
    return _taught(head, features, near, order[np.searchsorted(tasks, rows, sorter=order)], codes, names, corpus.device)


def _neighbours_each(tasks: int, head: Head) -> int:
    """How many neighbours a task takes among so many; 0 if that would be too few."""
    count = min(NEIGHBOURS, tasks // (CROWD * len(head.bias)))
    return count if count >= FEWEST else 0


def _of_labels(head: Head, corpus: Corpus, encoder: Encoder, rows: Array, codes: Array) -> Landmarks | None:
    """Landmarks among the labelled tasks, which need no teacher."""
    sample = at_most(len(rows), SAMPLE, 0)
    if not (count := _neighbours_each(len(sample), head)):
        return None
    features = head.features(corpus.embeddings(rows[sample], encoder))
    _, groups = compute.nearest(features[at_most(len(sample), MOST, 0)], features, count + 1, device=corpus.device)
    return Landmarks.of(features, codes[sample, None] == np.arange(len(head.bias)), codes[sample], groups)


@heavy
def _taught(
    head: Head, features: Array, near: Array, labelled: Array, codes: Array, names: Array | None, device: str
) -> tuple[Head, Landmarks]:
    """`near` and `labelled` are rows of `features`. The new head gets the scale of `head`, and so its calibration."""
    smoothed = unit(features + sum(features[column] for column in near.T) / near.shape[1])
    classes, known = len(head.bias), head.bias > ABSENT / 2
    teacher = fit_head(smoothed[labelled], codes, classes=classes, centre=np.zeros_like(head.centre), names=names)
    said = softmax(SHARPER * teacher.logits(smoothed)).astype(np.float32)
    said[labelled] = codes[:, None] == np.arange(classes)
    start = SHARPER * teacher.weight[known], SHARPER * teacher.bias[known]
    own_weight, own_bias = fit_logistic(features, said[:, known], *start, strength=STRENGTH, steps=STEPS, device=device)
    spreads = [(features @ one.T).std(1).mean() for one in (head.weight[known], own_weight)]
    weight, bias, scale = head.weight.copy(), head.bias.copy(), spreads[0] / max(spreads[1], 1e-6)
    weight[known], bias[known] = scale * own_weight, scale * own_bias
    others = np.setdiff1d(np.arange(len(features)), labelled)
    chosen = np.concatenate([labelled, others[at_most(len(others), max(MOST - len(labelled), 0), 0)]])
    landmarks = Landmarks.of(features, said, head.logits(features).argmax(1), np.column_stack([chosen, near[chosen]]))
    return Head(head.centre, weight, bias), landmarks
