"""The pool's own neighbourhoods, from which a kind's teacher learns."""

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from labelsift import compute
from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.media import Corpus
from labelsift.media.corpus import distinct
from labelsift.models.embedder import Embedder
from labelsift.models.head import ABSENT, Head
from labelsift.models.landmarks import MOST

SAMPLE = 10_000  # a larger pool is stood for by so many of its tasks
MOST_LABELS = 3000  # more labels than this teach as much by themselves
NEIGHBOURS, FEWEST = 10, 3
CROWD = 10  # a class of average size must hold this many neighbourhoods, or they would reach into other classes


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


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """A sample of tasks. All that names a task here is a row of `features`."""

    features: Array
    labelled: Array
    labels: Array
    """One for each that is `labelled`."""
    groups: Array
    """For each landmark to be: a task, and then its neighbours."""
    near: Array | None = None
    """Every task's neighbours. None if all are labelled, and need no teacher."""

    @property
    def smoothed(self) -> Array:
        """What a teacher reads."""
        assert self.near is not None
        return unit(self.features + sum(self.features[column] for column in self.near.T) / self.near.shape[1])


def neighbourhoods_of(
    head: Head, corpus: Corpus, embedder: Embedder, *, rows: Array, labels: Array, pool: Array
) -> Neighbourhoods | None:
    """Among the `head`'s features. None if they are of no use."""
    if not embedder.suits_neighbours(corpus):
        return None
    if not len(pool) or (head.bias > ABSENT / 2).sum() < 2:
        return None
    sample = distinct(corpus.keys, pool[at_most(len(pool), SAMPLE, 0)])  # copies are no neighbours
    if len(rows) > MOST_LABELS or np.isin(sample, rows).all():
        return _of_labels(head, corpus, embedder, rows, labels)
    if not (count := _neighbours_each(len(sample), head)):
        return None
    tasks = np.concatenate([sample, np.setdiff1d(rows, sample)])
    features = head.features(embedder.embeddings(corpus, tasks))
    inside, outside = np.split(features, [len(sample)])
    near = _neighbours(_Search(hashlib.sha1(inside.data).digest(), count, corpus.device, [inside]))
    near = np.concatenate([near, compute.nearest(outside, inside, count, device=corpus.device)[1]])
    order = np.argsort(tasks)
    labelled = order[np.searchsorted(tasks, rows, sorter=order)]
    others = np.setdiff1d(np.arange(len(tasks)), labelled)
    chosen = np.concatenate([labelled, others[at_most(len(others), max(MOST - len(labelled), 0), 0)]])
    return Neighbourhoods(features, labelled, labels, np.column_stack([chosen, near[chosen]]), near)


def _neighbours_each(tasks: int, head: Head) -> int:
    """How many neighbours a task takes among so many; 0 if that would be too few."""
    count = min(NEIGHBOURS, tasks // (CROWD * len(head.bias)))
    return count if count >= FEWEST else 0


def _of_labels(head: Head, corpus: Corpus, embedder: Embedder, rows: Array, labels: Array) -> Neighbourhoods | None:
    sample = at_most(len(rows), SAMPLE, 0)
    if not (count := _neighbours_each(len(sample), head)):
        return None
    features = head.features(embedder.embeddings(corpus, rows[sample]))
    _, groups = compute.nearest(features[at_most(len(sample), MOST, 0)], features, count + 1, device=corpus.device)
    return Neighbourhoods(features, np.arange(len(sample)), labels[sample], groups)
