"""Accuracy per label: `coverage` against `margin`, random, and scikit-activeml's DropQuery.

DropQuery runs as a selector, so it gets the same embeddings and head. The screen, which all would share, is off.
Name sets as arguments to run only those.
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import DropQuery
from sklearn.linear_model import LogisticRegression

import labelsift
from benchmarks.common import load, print_table
from labelsift import selectors
from labelsift.compute.vectors import unit
from labelsift.models.head import STRENGTH
from labelsift.offline.simulate import labels_to_reach
from labelsift.selectors.base import picks_first

NAMES = ["coverage", "dropquery", "margin", "random"]
SETS = {  # file ending, training tasks, test tasks, batch, budget
    "banking77": ("jsonl.gz", None, None, 100, 2000),
    "ag_news": ("jsonl.gz", None, None, 50, 500),
    "cifar10": ("npz", 6000, 2000, 50, 500),
    "fashion_mnist": ("npz", 6000, 2000, 50, 500),
}


def drop_query(outputs: labelsift.Outputs, options: labelsift.Options) -> labelsift.Scores:
    vectors = np.concatenate([outputs.pool.embeddings, outputs.known.embeddings])
    labels = np.concatenate([outputs.pool.labels, outputs.known.labels])
    shared = {"missing_label": -1, "random_state": outputs.seed}
    head = SklearnClassifier(
        LogisticRegression(C=STRENGTH, max_iter=200), classes=range(len(outputs.classes)), **shared
    )
    picks = DropQuery(**shared).query(unit(vectors, vectors.mean(0)), labels, head, batch_size=outputs.places)
    return labelsift.Scores(picks_first(picks, np.zeros(len(outputs.pool))))


def rows() -> Iterator[list[object]]:
    selectors.registry()["dropquery"] = labelsift.Selector("dropquery", "The peer.", drop_query, needs=())
    for name, (ending, train, test, batch, budget) in SETS.items():
        if sys.argv[1:] and name not in sys.argv:
            continue
        data = load(f"{name}/train.{ending}", train), load(f"{name}/test.{ending}", test)
        result = labelsift.simulate(
            *data, selectors=NAMES, batch=batch, budget=budget, seeds=3, options={"screen": False}
        )
        needed = labels_to_reach(result.labels, result.curves["coverage"], result.baseline[-1])
        means = [100 * float(np.mean(result.curves[selector])) for selector in NAMES]
        yield [name, f"{budget:,} by {batch}", *means, f"{result.baseline[-1]:.1%} at {needed}"]


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The number of unique classes")
    print_table(["Mean accuracy over the curve (%)", "Labels", *NAMES, "`coverage` reaches random's last"], rows())
