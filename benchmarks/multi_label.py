"""Sets of classes: micro-F1 by labels, with the classes' own names, with letters, and with the names mixed up.

No set here was labelled with sets of classes, so each is derived from other labels. Name sets to run only those.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.common import data_file, load, print_table, run_of, take
from benchmarks.learning import curve, renamed
from labelsift import Data
from labelsift.kinds import KINDS
from labelsift.offline.file_run import FileRun
from labelsift.offline.replay import quality_on_test

SETS = ("banking77", "banking77-joined", "ag_news-joined", "wnut17", "aquarium")
POINTS = (25, 50, 100, 200, 300)
JOINED = {"train": 3000, "test": 1000}


def joined(name: str, split: str) -> Data:
    """One to three texts as one, with all their classes."""
    data, random = load(f"{name}/{split}.jsonl.gz"), np.random.default_rng(0)
    groups = [random.choice(len(data), random.integers(1, 4), replace=False) for _ in range(JOINED[split])]
    return Data(
        texts=[" ".join(data.texts[row] for row in group) for group in groups],
        labels=[sorted({data.labels[row] for row in group}) for group in groups],
    )


def as_sets(data: Data) -> Data:
    """Each task gets the classes that its label holds."""
    kind = KINDS[data.kind or "classes"]
    return replace(data, labels=[kind.classes_in([one]) for one in kind.labels_in(data)], kind="multi-label")


def run_on(name: str) -> FileRun:
    if name == "aquarium":
        data, pictures = as_sets(load(name)), json.loads(data_file(f"{name}/annotations.json").read_text())["images"]
        held = np.array([picture["split"] != "train" for picture in pictures])
        return run_of(pool=take(data, np.flatnonzero(~held)), test=take(data, np.flatnonzero(held)))
    source, _, is_joined = name.partition("-")
    pool, test = (joined(source, one) if is_joined else as_sets(load(f"{name}/{one}.jsonl.gz")) for one in JOINED)
    return run_of(pool=pool, test=test)


def rows(names: list[str]) -> Iterator[list[object]]:
    for name in names:
        classes = list((run := run_on(name)).target.kind.classes)
        letters, mixed = [f"C{n}" for n in range(len(classes))], classes[2:] + classes[:2]
        ways = {"own": classes, "own, random order": classes, "letters": letters, "mixed up": mixed}
        for way, called in ways.items():
            own, selector = renamed(run, called), "random" if "random" in way else "coverage"
            unaided = 100 * quality_on_test(own, own.train(), own.labelled)
            figures = curve(own, selector, range(POINTS[0], POINTS[-1] + 1, POINTS[0]), screen=False)
            yield [name, way, *(f"{one:.1f}" for one in (unaided, *figures[np.array(POINTS) // POINTS[0] - 1]))]


if __name__ == "__main__":
    print_table(["Micro-F1 (%)", "Names", "No label", *map(str, POINTS)], rows(sys.argv[1:] or list(SETS)))
