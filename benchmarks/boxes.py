"""Our detector on `aquarium` and `bccd`, with simulated labels: learning curves, pre-fill, and a retraining's time."""

import argparse
import json
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.common import data_file, join, load, print_table, run_of, take, timed, train_on
from labelsift import options
from labelsift.kinds.boxes.matching import paired
from labelsift.media.image.patches import Patches
from labelsift.offline.file_run import FileRun
from labelsift.offline.replay import quality_on_test, replay
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import answers_by_id, select
from labelsift_connectors.labels import as_boxes

POINTS = {
    "aquarium": {"coverage": [*range(20, 141, 20), 200, 300, 400], "random": [40, 80, 140, 200, 400]},
    "bccd": {"coverage": [20, 40, 80, 140, 200, 270], "random": [40, 80, 140, 200]},
}
SEEDS, SHARE, BCCD_TEST, MATCHED = 3, 0.9, 64, 200
WORTH_MOVING = 0.3  # the overlap with an object from which a pre-filled box is corrected rather than deleted
ENCODED = 16  # pictures, to time a first encoding by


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
    """At each point: the boxes labelled, mAP50, mAP50-95, and three shares for the pre-fill.

    Those are its boxes that are right, its boxes that lie on an object, and the objects that get a right box.
    Coverage draws little at random, so each seed has its own share of the pool.
    """
    run = replace(run, pool=np.random.default_rng(seed).permutation(run.pool)[: round(SHARE * len(run.pool))])
    kind, labels, rows = run.target.kind, run.names(run.target, run.test), []
    steps = replay(run, options.for_ranking({}, selector).for_kind(type(kind)), points=points, seed=seed)
    for point, (order, model) in zip(points, steps, strict=True):
        answers = model.answers(run.test)[0]
        right, shown = kind.recalled(answers, labels)[0].sum(), max(count_boxes(answers), 1)
        near = sum(len(paired(*map(as_boxes, pair), WORTH_MOVING)) for pair in zip(answers, labels, strict=True))
        shares = [metric.of(answers, labels) for metric in kind.metrics]
        shares += [right / shown, near / shown, right / count_boxes(labels)]
        rows.append([count_boxes(run.names(run.target, order[:point])), *shares])
    return rows


def print_curves(points: dict[str, list[int]], curves: dict[str, list[list[list[float]]]]) -> None:
    """`curves` has each selector's `curve` for each seed."""
    header = ["Order", "Pictures", "Boxes", "mAP50", "Its range", "mAP50-95", "Right", "On an object", "Found"]
    rows = [
        [selector, point, f"{boxes:,.0f}", f"{loose:.3f}", f"{own[:, 1].min():.3f} to {own[:, 1].max():.3f}", *rest]
        for selector, seeds in curves.items()
        for point, own in zip(points[selector], np.swapaxes(seeds, 0, 1), strict=True)
        for boxes, loose, *rest in [own.mean(0).tolist()]
    ]
    print_table(header, rows)
    ours, theirs = (np.mean(curves[selector], 0) for selector in ("coverage", "random"))
    boxes, wanted, *_ = theirs[points["random"].index(MATCHED)]
    print(f"\n{MATCHED} random pictures have {boxes:,.0f} boxes, and give an mAP50 of {wanted:.3f}.")
    if len(reached := np.flatnonzero(ours[:, 1] >= wanted)):
        print(f"Coverage first has that at {points['coverage'][reached[0]]}, with {ours[reached[0], 0]:,.0f} boxes.")


def warm_and_cold(run: FileRun, seed: int) -> list[float]:
    """mAP50 with 140 random pictures: trained further at every 20 from 80, as in a project; and from nothing."""
    order, target = np.random.default_rng(seed).permutation(run.pool), run.target
    model = train_on(run, order[:80])
    for count in (100, 120, 140):
        training = replace(replace(run, labelled=order[:count]).training_set(target), start=model.weights())
        model = target.source.train(run.corpus, target.kind, training)
    return [quality_on_test(run, one, order[:140]) for one in (model, train_on(run, order[:140]))]


def retraining() -> None:
    """Retrain on 200 pictures, and rank and pre-fill 600. Aquarium has too few, so bccd fills the pool up."""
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
    encoder, some = Patches(run.corpus, run.corpus.encoder).encoder, list(map(run.corpus.load, range(ENCODED)))
    encoder(some[:1])  # this loads the network

    def row(name: str, work: Callable[[], object], scale: float = 1) -> list[str]:
        low, median, high = sorted(timed(work)[1] * scale for _ in range(3))
        return [name, f"{median:.0f}", f"{low:.0f} to {high:.0f}"]

    jobs = [
        ("Retraining and ranking, from the version with 180 labels", lambda: cycle(earlier), 1),
        ("The same, from nothing", lambda: cycle(None), 1),
        ("Encoding the patches of all 800", lambda: encoder(some), 800 / ENCODED),
    ]
    print_table(["Work", "Seconds", "Range"], (row(*job) for job in jobs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*POINTS, "warm", "retraining"])
    if (part := parser.parse_args().part) == "retraining":
        retraining()
        return
    if part == "warm":
        run = run_on("aquarium")
        print_table(["Seed", "Trained further", "From nothing"], ([n, *warm_and_cold(run, n)] for n in range(SEEDS)))
        return
    run, points = run_on(part), POINTS[part]
    print_curves(points, {name: [curve(run, name, seed, points[name]) for seed in range(SEEDS)] for name in points})


if __name__ == "__main__":
    main()
