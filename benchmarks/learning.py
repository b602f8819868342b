"""Accuracy per label: `coverage` against random, with the classes' own names and with letters in their place.

Name sets as arguments to run only those. With `peers`, `margin` and scikit-activeml's DropQuery run too. DropQuery runs
as a selector, so it gets the same embeddings and head. With `targets`, only the table of early figures is made.
"""

import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

import labelsift
from benchmarks.common import data_file, load, print_table, run_of, take
from labelsift import selectors
from labelsift.compute.vectors import unit
from labelsift.models.head import STRENGTH
from labelsift.offline.file_run import FileRun
from labelsift.offline.replay import quality_on_test, replay
from labelsift.offline.simulate import labels_to_reach
from labelsift.options import for_ranking
from labelsift.selectors.base import picks_first
from labelsift_connectors.files import read_data

SETS = {  # batch, budget
    "banking77": (100, 2000),
    "ag_news": (50, 500),
    "sst2": (50, 500),
    "cifar10": (50, 500),
    "fashion_mnist": (50, 500),
}
TARGETS = {  # batch, the labels that `coverage` may take, and those of the random order that it is held against
    "banking77": (100, 500, 2000),
    "sst2": (50, 350, 500),
    "clothing": (10, 50, 50),
}
FIRST = range(10, 101, 10)
CLOTHES, SEEDS = 1400, 3


def run_on(name: str) -> FileRun:
    if name == "clothing":
        photos = read_data(data_file("clothing/clothing.zip"))
        is_test = np.array([PurePath(str(one)).name.startswith("test_") for one in photos.ids or ()])
        part = np.random.default_rng(0).permutation(len(photos))[:CLOTHES]
        return run_of(pool=take(photos, part[~is_test[part]]), test=take(photos, np.flatnonzero(is_test)))
    if name in ("cifar10", "fashion_mnist"):
        return run_of(pool=load(f"{name}/train.npz", 6000), test=load(f"{name}/test.npz", 2000))
    return run_of(pool=load(f"{name}/train.jsonl.gz"), test=load(f"{name}/test.jsonl.gz"))


def renamed(run: FileRun, names: Sequence[str]) -> FileRun:
    old, kind = run.target.kind, type(run.target.kind)(tuple(names))
    labels = [old.renamed(label, dict(zip(old.classes, names, strict=True))) for label in old.names(run.codes)]
    target = replace(run.target, kind=kind)
    return replace(run, target=target, labels={target: np.where(run.codes < 0, -1, kind.codes(labels))})


def lettered(run: FileRun) -> FileRun:
    """The classes are called A to Z, then A1, B1 and so on."""
    return renamed(run, [f"{chr(ord('A') + n % 26)}{n // 26 or ''}" for n in range(len(run.target.kind.classes))])


def curve(run: FileRun, selector: str, points: Sequence[int], *, screen: bool) -> np.ndarray:
    """The test accuracy at each of the points, in percent, as `simulate` gives it."""
    options = for_ranking({"screen": screen}, selector)
    runs = (zip(points, replay(run, options, points=list(points), seed=seed), strict=True) for seed in range(SEEDS))
    found = [[quality_on_test(run, model, order[:point]) for point, (order, model) in steps] for steps in runs]
    return 100 * np.mean(found, 0)


def drop_query(outputs: labelsift.Outputs, options: labelsift.Options) -> labelsift.Scores:
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import DropQuery
    from sklearn.linear_model import LogisticRegression

    vectors = np.concatenate([outputs.pool.embeddings, outputs.known.embeddings])
    labels = np.concatenate([outputs.pool.labels, outputs.known.labels])
    shared = {"missing_label": -1, "random_state": outputs.seed}
    head = SklearnClassifier(
        LogisticRegression(C=STRENGTH, max_iter=200), classes=range(len(outputs.classes)), **shared
    )
    picks = DropQuery(**shared).query(unit(vectors, vectors.mean(0)), labels, head, batch_size=outputs.places)
    return labelsift.Scores(picks_first(picks, np.zeros(len(outputs.pool))))


def whole_curves(names: list[str], rivals: list[str]) -> Iterator[list[object]]:
    """The screen, which all would share, is off. The first of the `rivals` is random."""
    selectors.registry()["dropquery"] = labelsift.Selector("dropquery", "The peer.", drop_query, needs=())
    for name in names:
        run, (batch, budget) = run_on(name), SETS[name]
        trials = [(run, "coverage"), (lettered(run), "coverage"), *((run, rival) for rival in rivals)]
        points = range(batch, budget + 1, batch)
        curves = [curve(*trial, points, screen=False) for trial in trials]
        reached = f"{curves[2][-1]:.1f}% at {labels_to_reach(points, curves[0].tolist(), curves[2][-1])}"
        yield [name, f"{budget:,} by {batch}", *(float(one.mean()) for one in curves), reached]


def early_figures(names: list[str]) -> Iterator[list[object]]:
    """With the default settings."""
    for name in names:
        run, (batch, allowed, budget) = run_on(name), TARGETS[name]
        points = range(batch, allowed + 1, batch)
        ours, [theirs] = curve(run, "coverage", points, screen=True), curve(run, "random", [budget], screen=True)
        unaided = 100 * quality_on_test(run, run.train(), run.labelled)
        reached = labels_to_reach(points, ours.tolist(), theirs) or f"over {allowed}"
        yield [name, unaided, f"{ours[-1]:.2f} at {allowed} by {batch}", f"{theirs:.2f} at {budget:,}", reached]


def first_labels() -> Iterator[list[object]]:
    run = run_on("sst2")
    for title, own in {"sst2": run, "sst2, as A and B": lettered(run)}.items():
        yield [title, *(float(curve(own, selector, FIRST, screen=True).mean()) for selector in ("coverage", "random"))]


def main(arguments: list[str]) -> None:
    warnings.filterwarnings("ignore", "The number of unique classes|.*'base_estimator' could not be fitted")
    asked = set(arguments) - {"peers", "targets"} or {*SETS, *TARGETS}
    header = ["Accuracy (%)", "Before any label", "coverage", "random", "Labels that `coverage` needs for that"]
    print_table(header, early_figures([name for name in TARGETS if name in asked]))
    if "sst2" in asked:
        print_table(["Mean accuracy over the first 100 labels (%)", "coverage", "random"], first_labels())
    if "targets" not in arguments:
        rivals = ["random", *(["margin", "dropquery"] if "peers" in arguments else [])]
        header = ["Mean accuracy over the curve (%)", "Labels", "coverage", "coverage, as A, B, C", *rivals]
        rows = whole_curves([name for name in SETS if name in asked], rivals)
        print_table([*header, "`coverage` reaches random's last"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
