"""Pairs of sentences: accuracy on SICK with default settings, and how many pairs are flagged as copies.

With the argument `dev`, accuracy is measured on the development split, which is the one to choose settings on.
With `beside`, it is that on Banking77 where each text has a second one beside it, or is cut in two.
"""

import sys
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

import labelsift
from benchmarks.common import data_file, load, print_table, run_of
from benchmarks.learning import curve
from labelsift.offline.replay import quality_on_test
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


def with_one_of(others: Sequence[str], texts: Sequence[str]) -> list[tuple[str, str]]:
    drawn = np.random.default_rng(0).integers(len(others), size=len(texts))
    return [(others[n], text) for n, text in zip(drawn, texts, strict=True)]


def in_halves(texts: Sequence[str]) -> list[tuple[str, str]]:
    return [(" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])) for words in map(str.split, texts)]


def two_inputs() -> Iterator[list[object]]:
    points, splits = range(BATCH, BUDGET + 1, BATCH), [load(f"banking77/{one}.jsonl.gz") for one in ("train", "test")]
    for title, inputs_of in {
        "Beside one of six subject lines": partial(with_one_of, SUBJECTS),
        "Beside a film review": partial(with_one_of, load("sst2/train.jsonl.gz").texts),
        "Cut in two": in_halves,
    }.items():
        pool, test = (Data(inputs=inputs_of(data.texts), labels=data.labels) for data in splits)
        run = run_of(pool=pool, test=test)
        at_first = 100 * quality_on_test(run, run.train(), run.labelled)
        for selector in ("coverage", "random"):
            found = curve(run, selector, points, screen=True)
            yield [title, f"`{selector}`", *(f"{one:.1f}" for one in (at_first, *found[np.isin(points, SHOWN)]))]


if __name__ == "__main__":
    if sys.argv[1:] == ["beside"]:
        print_table(["Each text", "Order", "No label", *(f"{count} labels" for count in SHOWN)], two_inputs())
    else:
        main(*sys.argv[1:])
