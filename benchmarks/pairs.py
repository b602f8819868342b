"""Pairs of sentences: accuracy on SICK with default settings, and how many pairs are flagged as copies.

With the argument `dev`, accuracy is measured on the development split, which is the one to choose settings on.
"""

import sys

import labelsift
from benchmarks.common import data_file, print_table
from labelsift_connectors.files import Columns, Data, read_data

BATCH, BUDGET = 50, 500
COPIES = ("duplicate", "near-duplicate")


def pairs(split: str) -> Data:
    return read_data(data_file(f"sick/{split}.jsonl.gz"), Columns(content="premise,hypothesis", label="label"))


def main(split: str = "test") -> None:
    train, test = pairs("train"), pairs(split)
    result = labelsift.simulate(train, test, batch=BATCH, budget=BUDGET, seeds=3)
    shown = [result.labels.index(count) for count in (100, 250, BUDGET)]
    rows = (
        [f"`{name}`", *(f"{100 * curve[at]:.1f} ± {100 * result.spread[name][at]:.1f}" for at in shown)]
        for name, curve in result.curves.items()
    )
    print_table([f"Accuracy on {split} (%)", *(f"{result.labels[at]} labels" for at in shown)], rows)
    print_table(["Split", "Pairs", *(f"`{name}`, %" for name in COPIES)], map(copies, ("train", split)))


def copies(split: str) -> list[object]:
    flags = [line.flag for line in labelsift.rank(pairs(split))]
    return [split, f"{len(flags):,}", *(100 * flags.count(name) / len(flags) for name in COPIES)]


if __name__ == "__main__":
    main(*sys.argv[1:])
