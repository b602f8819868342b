"""The screen on photos with 20% foreign pictures, and on the demo's digits: means of three draws of simulated labels.

Name `photos` or `demo` as an argument to run only that. Further arguments are options, as in `encoder=NAME`.
"""

import base64
import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import labelsift
from benchmarks.common import load, print_table, take
from benchmarks.polluted import Polluted, queue
from labelsift import options
from labelsift.demo.digits import sample_images
from labelsift.offline.replay import replay

SEEDS = range(3)
CLOTHES = 1400
SKIPS = 5  # for each foreign picture that a careless annotator labels
CHOSEN = dict(argument.split("=") for argument in sys.argv[1:] if "=" in argument)


def flagged_shares(labels: np.ndarray, flagged: np.ndarray) -> list[float]:
    """In all, and in the class that has most."""
    return [flagged.mean(), max(flagged[labels == label].mean() for label in np.unique(labels))]


def on_photos(sets: Polluted, foreign: str, labels: int, careless: int, seed: int) -> list[float]:
    """So many further labels, drawn at random, are on foreign pictures."""
    random = np.random.default_rng(seed)
    known, good = np.split(random.permutation(sets.rows["clean"]), [labels])
    seen, junk = np.split(random.permutation(sets.rows[foreign])[: len(good) // 5], [careless * (1 + SKIPS)])
    pool, codes = np.concatenate([good, junk]), sets.run.codes.copy()
    codes[seen[:careless]] = random.choice(codes[known], careless)
    run = replace(sets.run, labels={sets.run.target: codes}, centring_rows=np.concatenate([pool, known]))
    run = replace(run, pool=pool, labelled=np.concatenate([known, seen[:careless]]), skipped=seen[careless:])
    model = run.train()
    queues = [queue(run, model, selector, screened=on) for selector in ("gini", "coverage") for on in (True, False)]
    flagged = queues[0][1]
    tops = [np.isin(order[: len(pool) // 10], junk).mean() for order, _ in queues]
    return [*tops, np.isin(junk, flagged).mean(), *flagged_shares(run.codes[good], np.isin(good, flagged))]


def photo_rows() -> Iterator[list[object]]:
    clothing, flowers = load("clothing/clothing.zip"), load("flowers/flowers.zip")
    clothing = take(clothing, np.random.default_rng(0).permutation(len(clothing))[:CLOTHES])
    cases = {
        "flowers": (flowers, {"clothing": take(clothing, range(400)), "CIFAR-10": load("cifar10/test.npz", 130)}),
        "clothing": (clothing, {"flowers": flowers}),
    }
    for name, (clean, others) in cases.items():
        junk = {title: replace(other, labels=[None] * len(other)) for title, other in others.items()}
        sets = Polluted.of({"clean": clean, **junk}, CHOSEN)
        for foreign in others:
            for labels, careless in ((36, 0), (100, 0), (100, 3), (450, 0)):
                mean = 100 * np.mean([on_photos(sets, foreign, labels, careless, seed) for seed in SEEDS], axis=0)
                tops = (f"{mean[n]:.1f} ({mean[n + 1]:.0f})" for n in (0, 2))
                said = f"{labels}, and {careless} on junk" if careless else labels
                yield [f"{name}, {foreign}", said, *tops, *(f"{share:.1f}" for share in mean[4:])]


def demo_rows() -> Iterator[list[object]]:
    """The labels are those that the queue asks for, 50 at a time."""
    digits = {uri: label for uri, label in sample_images() if label}
    images = [base64.b64decode(uri.partition(",")[2]) for uri in digits]
    run = Polluted.of({"clean": labelsift.Data(images=images, labels=list(digits.values()))}, CHOSEN).run
    points, found = list(range(50, 451, 50)), dict[int, list[list[float]]]()
    for seed in SEEDS:
        steps = replay(run, options.for_ranking({"screen": False}, None), points=points, seed=seed)
        for labels, (order, model) in zip(points, steps, strict=True):
            if labels in (50, 200, 450):
                now = run.after(order[:labels], order[labels:])
                flagged = np.isin(now.pool, queue(now, model, "random", screened=True)[1])
                found.setdefault(labels, []).append(flagged_shares(run.codes[now.pool], flagged))
    for labels, shares in found.items():
        yield [labels, *(f"{100 * share:.1f}" for share in np.mean(shares, axis=0))]


if __name__ == "__main__":
    flagged = ["Good tasks flagged, %", "In the worst class, %"]
    if "demo" not in sys.argv:
        junk = ["Junk under `gini`, % (unscreened)", "Under `coverage`", "Junk flagged, %"]
        print_table(["Pool, foreign pictures", "Labels", *junk, *flagged], photo_rows())
    if "photos" not in sys.argv:
        print_table(["Labels in the demo", *flagged], demo_rows())
