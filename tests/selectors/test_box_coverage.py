"""Coverage of the objects in pictures."""

from dataclasses import dataclass

import numpy as np

from labelsift.outputs import Objects, Outputs, Source, Tasks
from labelsift.selectors import find, run

FISH, RAY, OTHER_FISH = (0, 0), (1, 1), (0, 2)  # a class, and a look


@dataclass
class Tanks(Source):
    pictures: list
    scenes: list
    offers = frozenset({"model", "embeddings", "objects"})

    def embeddings(self, rows):
        return np.eye(3)[self.scenes][rows]

    def objects(self, rows, labels):
        found = [(*one, n) for n, row in enumerate(rows) for one in self.pictures[row]]
        classes, looks, owners = np.array(found, int).reshape(-1, 3).T
        return Objects(np.eye(3)[looks], classes, np.where(labels[owners] < 0, 0.6, 1), owners)


def order(labelled, pool, scenes=None, **options):
    source, count = Tanks([*labelled, *pool], scenes or [0] * len(labelled + pool)), len(labelled)
    known = Tasks(source, np.arange(count), np.zeros(count, int))
    outputs = Outputs(Tasks(source, count + np.arange(len(pool)), np.full(len(pool), -1)), known, known, ("a", "b"))
    coverage = find("coverage")
    return np.argsort(-run(coverage, outputs, coverage.options(**options)).values).tolist()


def test_a_rare_class_and_a_new_look_come_before_more_of_the_same():
    pool = [[FISH] * 3] * 4 + [[OTHER_FISH]] * 3 + [[RAY]]
    first, second, *_ = order([[FISH] * 3] * 5, pool)
    assert (pool[first], pool[second]) == ([RAY], [OTHER_FISH])


def test_the_dearer_a_box_is_the_later_a_crowded_picture_comes():
    pool = [[RAY, *[FISH] * 30], [RAY]]
    assert order([[FISH]] * 9, pool, box_cost=0) == [0, 1]
    assert order([[FISH]] * 9, pool, box_cost=1) == [1, 0]


def test_where_the_model_finds_nothing_an_unlabelled_scene_comes_first():
    assert order([[FISH]] * 2, [[]] * 5, scenes=[0, 0, 0, 0, 0, 1, 1])[0] in (3, 4)
