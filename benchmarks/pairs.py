"""Pairs of sentences: accuracy on SICK with default settings, and how many pairs are flagged as copies.

With the argument `dev`, accuracy is measured on the development split, which is the one to choose settings on.
With `beside`, it is that on Banking77 where each text has a second one beside it, which says nothing of its class.
"""

import sys
from collections.abc import Iterator, Sequence

import numpy as np

import labelsift
from benchmarks.common import data_file, load, print_table, run_of
from benchmarks.learning import curve
from labelsift_connectors.files import Columns, Data, read_data

BATCH, BUDGET = 50, 500
COPIES = ("duplicate", "near-duplicate")
SUBJECTS = ("Question", "Help please", "Re: my account", "Urgent", "Hello", "Problem")
SHOWN = (100, 250, BUDGET)


def pairs(split: str) -> Data:
    return read_data(data_file(f"sick/{split}.jsonl.gz"), Columns(content="premise,hypothesis", label="label"))


def main(split: str = "test") -> None:
    train, test = pairs("train"), pairs(split)
    result = labelsift.simulate(train, test, batch=BATCH, budget=BUDGET, seeds=3)
    shown = [result.labels.index(count) for count in SHOWN]
    rows = (
        [f"`{name}`", *(f"{100 * curve[at]:.1f} ± {100 * result.spread[name][at]:.1f}" for at in shown)]
        for name, curve in result.curves.items()
    )
    print_table([f"Accuracy on {split} (%)", *(f"{result.labels[at]} labels" for at in shown)], rows)
    print_table(["Split", "Pairs", *(f"`{name}`, %" for name in COPIES)], map(copies, ("train", split)))


def copies(split: str) -> list[object]:
    flags = [line.flag for line in labelsift.rank(pairs(split))]
    return [split, f"{len(flags):,}", *(100 * flags.count(name) / len(flags) for name in COPIES)]


def with_one_of(others: Sequence[str], split: str) -> Data:
    data = load(f"banking77/{split}.jsonl.gz")
    drawn = np.random.default_rng(0).integers(len(others), size=len(data))
    return Data(inputs=[(others[n], text) for n, text in zip(drawn, data.texts, strict=True)], labels=data.labels)


def beside_the_point() -> Iterator[list[object]]:
    points = range(BATCH, BUDGET + 1, BATCH)
    for title, others in {
        "One of six subject lines": SUBJECTS,
        "A film review": load("sst2/train.jsonl.gz").texts,
    }.items():
        run = run_of(pool=with_one_of(others, "train"), test=with_one_of(others, "test"))
        for selector in ("coverage", "random"):
            found = curve(run, selector, points, screen=True)
            yield [title, f"`{selector}`", *(f"{found[points.index(count)]:.1f}" for count in SHOWN)]


if __name__ == "__main__":
    if sys.argv[1:] == ["beside"]:
        print_table(["Beside each text", "Order", *(f"{count} labels" for count in SHOWN)], beside_the_point())
    else:
        main(*sys.argv[1:])
