"""Junk in the top tenth under `gini`, with 20% pollution of four kinds, with the screen and without.

Name data sets as arguments to run only those, and give options as in `encoder=NAME`.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import labelsift
from benchmarks.common import load, print_table, take
from benchmarks.lenet import trained
from benchmarks.polluted import Polluted, junk_for, queue
from labelsift.offline.junk import WAYS

CHOSEN: dict[str, object] = dict(argument.split("=") for argument in sys.argv[1:] if "=" in argument)
NAMED = tuple(argument for argument in sys.argv[1:] if "=" not in argument)


@dataclass
class Case:
    pool: labelsift.Data
    known: labelsift.Data
    other: labelsift.Data
    model: str | None = None


def with_lenet(name: str, other: str) -> Case:
    known = load(f"{name}/train.npz", 20_000)
    return Case(
        load(f"{name}/test.npz"), known, load(f"{other}/test.npz"), trained(name + "-train", "lenet5", known, 10)
    )


def with_head(name: str, ending: str, other: str, labels: int, pool: int | None = None) -> Case:
    train = load(f"{name}/train.{ending}", 6000 if ending == "npz" else None)
    known = take(train, np.random.default_rng(0).permutation(len(train))[:labels])
    return Case(load(f"{name}/test.{ending}", pool), known, load(other, 2000))


def flowers() -> Case:
    photos = load("flowers/flowers.zip")
    order = np.random.default_rng(0).permutation(len(photos))
    return Case(take(photos, order[450:]), take(photos, order[:450]), load("cifar10/test.npz"))


CASES = {
    "MNIST, LeNet-5": lambda: with_lenet("mnist", "fashion_mnist"),
    "Fashion-MNIST, LeNet-5": lambda: with_lenet("fashion_mnist", "mnist"),
    "Fashion-MNIST, 2,000 labels": lambda: with_head("fashion_mnist", "npz", "mnist/test.npz", 2000, 2000),
    "CIFAR-10, 2,000 labels": lambda: with_head("cifar10", "npz", "flowers/flowers.zip", 2000, 2000),
    "Flowers, 450 labels": flowers,
    "Banking77, 2,000 labels": lambda: with_head("banking77", "jsonl.gz", "ag_news/test.jsonl.gz", 2000),
}


def measure(case: Case) -> list[str]:
    junk = {way: junk_for(case.pool, way, case.other) for way in WAYS}
    sets = Polluted.of({"clean": case.pool, **junk}, CHOSEN | {"model": case.model}, reference=case.known)
    sets.check_all()
    clean, cells, alarms = sets.rows["clean"], [], []
    for way in WAYS:
        model = (run := sets.pool(way)).train()
        (screened, flagged), (plain, _) = (queue(run, model, "gini", screened=on) for on in (True, False))
        ours, theirs = (np.isin(order[: len(order) // 10], sets.rows[way]).mean() for order in (screened, plain))
        cells.append(f"{100 * ours:.1f} ({100 * theirs:.0f})")
        alarms.append(np.isin(clean, flagged).mean())
    return [*cells, f"{100 * max(alarms):.1f}"]


def rows() -> Iterator[list[object]]:
    for name, case in CASES.items():
        if not NAMED or name.startswith(NAMED):
            yield [name, *measure(case())]


if __name__ == "__main__":
    print_table(["Junk, % (unscreened)", *WAYS, "Clean tasks flagged, %"], rows())
