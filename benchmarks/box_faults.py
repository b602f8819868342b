"""With 5% of the boxes dropped or renamed at random: how many of the first pictures in Second look hold such a fault.

python -m benchmarks.box_faults [SET ...]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.common import load, print_table, run_of, train_on
from labelsift.kinds.boxes.matching import compare
from labelsift.offline.file_run import FileRun
from labelsift_connectors.labels import as_boxes, of_boxes

PICTURES, SPOILED, FIRST, SEEDS = 200, 0.05, 20, 3


def spoiled(label: str, classes: tuple[str, ...], random: np.random.Generator) -> str:
    """Half of the faults drop a box, and half give it any other class."""
    boxes = []
    for box in as_boxes(label):
        if (draw := random.random()) >= SPOILED:
            boxes.append(box)
        elif draw < SPOILED / 2:
            boxes.append(box._replace(name=str(random.choice([name for name in classes if name != box.name]))))
    return of_boxes(boxes)


def counts(run: FileRun, seed: int) -> list[float]:
    """A fault is pointed out if the suggestion has a box that the true label has and the spoiled one lacks."""
    random, kind, codes = np.random.default_rng(seed), run.target.kind, run.codes.copy()
    rows = run.with_labels(run.target, random.permutation(run.pool))[:PICTURES]
    truth = run.names(run.target, rows)
    labels = [spoiled(label, kind.classes, random) for label in truth]
    codes[rows] = kind.codes(labels)
    model = train_on(replace(run, labels={run.target: codes}), rows)
    issues = sorted(kind.label_issues(model, rows, codes[rows]), key=lambda issue: -issue.score)
    faulty = np.array(labels) != np.array(truth)
    mended = [
        len(compare(one.suggested, truth[one.position]).found)
        > len(compare(labels[one.position], truth[one.position]).found)
        for one in issues
    ]
    listed = faulty[[one.position for one in issues]]
    return [
        FIRST * faulty.mean(),
        *map(int, (listed[:FIRST].sum(), sum(mended[:FIRST]), len(issues), listed.sum(), faulty.sum())),
    ]


def rows_of(name: str) -> Iterator[list[object]]:
    run = run_of(pool=load(name))
    return ([name, seed, *counts(run, seed)] for seed in range(SEEDS))


if __name__ == "__main__":
    header = ["Set", "Seed", f"Faulty of {FIRST}: at random", "in Second look", "and pointed out"]
    header += ["Listed", "Faulty of those", f"Faulty of {PICTURES}"]
    print_table(header, (row for name in sys.argv[1:] or ("aquarium", "bccd") for row in rows_of(name)))
