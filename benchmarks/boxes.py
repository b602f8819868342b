"""Our detector on `aquarium` and `bccd`, with simulated labels: learning curves, pre-fill, and a retraining's time."""

import argparse
import json
from dataclasses import replace

import numpy as np

from benchmarks.common import data_file, join, load, print_table, run_of, take, timed
from labelsift import options
from labelsift.offline.file_run import FileRun
from labelsift.offline.replay import replay
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import answers_by_id, select
from labelsift_connectors.labels import as_boxes

POINTS = {"aquarium": [20, 40, 60, 80, 100, 120, 140, 200, 300, 400], "bccd": [20, 40, 80, 140, 200]}
SEEDS, SHARE, BCCD_TEST = 3, 0.9, 64


def run_on(name: str) -> FileRun:
    """The pictures that are held out are aquarium's own test split, and a random part of bccd."""
    data, pictures = load(name), json.loads(data_file(f"{name}/annotations.json").read_text())["images"]
    if name == "aquarium":
        held = np.array([picture["split"] == "test" for picture in pictures])
    else:
        held = np.random.default_rng(0).permutation(len(data)) < BCCD_TEST
    return run_of(pool=take(data, np.flatnonzero(~held)), test=take(data, np.flatnonzero(held)))


def count_boxes(labels: list[str]) -> int:
    return sum(len(as_boxes(label)) for label in labels)


def curve(run: FileRun, selector: str, seed: int, points: list[int]) -> list[list[float]]:
    """At each point: the boxes labelled, mAP50, mAP50-95, and the pre-fill's precision and recall.

    Coverage draws little at random, so each seed has its own share of the pool.
    """
    run = replace(run, pool=np.random.default_rng(seed).permutation(run.pool)[: round(SHARE * len(run.pool))])
    kind, labels, rows = run.target.kind, run.names(run.target, run.test), []
    steps = replay(run, options.for_ranking({}, selector).for_kind(type(kind)), points=points, seed=seed)
    for point, (order, model) in zip(points, steps, strict=True):
        answers = model.answers(run.test)[0]
        right = kind.recalled(answers, labels)[0].sum()
        shares = [metric.of(answers, labels) for metric in kind.metrics]
        shares += [right / max(count_boxes(answers), 1), right / count_boxes(labels)]
        rows.append([count_boxes(run.names(run.target, order[:point])), *shares])
    return rows


def print_curves(points: list[int], curves: dict[str, list[list[list[float]]]]) -> None:
    """`curves` has each selector's `curve` for each seed."""
    header = ["Order", "Pictures", "Boxes", "mAP50", "Its range", "mAP50-95", "Pre-fill precision", "Recall"]
    rows = [
        [selector, point, f"{boxes:,.0f}", f"{loose:.3f}", f"{own[:, 1].min():.3f} to {own[:, 1].max():.3f}", *rest]
        for selector, seeds in curves.items()
        for point, own in zip(points, np.swapaxes(seeds, 0, 1), strict=True)
        for boxes, loose, *rest in [own.mean(0).tolist()]
    ]
    print_table(header, rows)


def retraining() -> None:
    """What a cycle does with 200 labels and a pool of 600. Aquarium has too few pictures, so bccd fills the pool up."""
    aquarium = load("aquarium")
    order = np.random.default_rng(0).permutation(len(aquarium))
    pool = join(take(aquarium, order[200:]), take(load("bccd"), range(800 - len(aquarium))))
    run = run_of(pool=replace(pool, kind="boxes"), labeled=take(aquarium, order[:200]))
    target, training = run.target, run.training_set(run.target)

    def cycle(start: dict[str, np.ndarray] | None) -> None:
        model = target.source.train(run.corpus, target.kind, replace(training, start=start))
        model.held_back(training.rows, training.codes)
        outputs = run.outputs(model)
        select({target: outputs}, screen(outputs, target.source.options))
        answers_by_id(model, run.pool, run.pool)

    earlier = replace(run, labelled=run.labelled[:180]).train().weights()
    cycle(earlier)  # this fills the caches
    starts = {"the version with 180 labels": earlier, "nothing": None}
    times = ((name, sorted(timed(lambda one=start: cycle(one))[1] for _ in range(3))) for name, start in starts.items())
    print_table(["Starting from", "Seconds", "Range"], ([name, b, f"{a:.1f} to {c:.1f}"] for name, (a, b, c) in times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*POINTS, "retraining"])
    if (part := parser.parse_args().part) == "retraining":
        retraining()
        return
    run, points = run_on(part), POINTS[part]
    curves = {name: [curve(run, name, seed, points) for seed in range(SEEDS)] for name in ("coverage", "random")}
    print_curves(points, curves)


if __name__ == "__main__":
    main()
