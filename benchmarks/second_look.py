"""With 5% of the labels flipped at random: how many of them the second-look list has at its top, against cleanlab."""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from benchmarks.common import load, print_table, run_of
from labelsift.compute.vectors import unit
from labelsift.models.head import STRENGTH
from labelsift.pipeline.slips import Cast, judge

METHODS = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")


def rows(name: str) -> Iterator[list[object]]:
    file_run = run_of(pool=load(name))
    tasks, truth, count = (
        file_run.with_labels(file_run.target, file_run.pool),
        file_run.codes.copy(),
        len(file_run.target.kind.classes),
    )
    vectors = unit(embeddings := file_run.corpus.embeddings(tasks), embeddings.mean(0))
    for seed in range(3):
        random = np.random.default_rng(seed)
        flipped = random.permutation(len(tasks)) < round(0.05 * len(tasks))
        file_run.codes[tasks] = labels = (truth[tasks] + flipped * random.integers(1, count, len(tasks))) % count
        data, votes = replace(file_run, labelled=tasks), file_run.names(file_run.target, tasks)
        votes = [Cast(position, 1, label) for position, label in enumerate(votes)]
        label_issues = judge(data, data.target, data.train(), tasks, votes).issues
        probs = cross_val_predict(LogisticRegression(C=STRENGTH, max_iter=200), vectors, labels, method="predict_proba")
        orders = [[doubt.position for doubt in label_issues]]
        orders += [np.argsort(get_label_quality_scores(labels, probs, method=method)) for method in METHODS]
        yield [f"seed {seed}", *(100 * flipped[order[: flipped.sum()]].sum() / flipped.sum() for order in orders)]


if __name__ == "__main__":
    header = ["Precision in the top 5%, %", "labelsift", *(f"cleanlab `{method}`" for method in METHODS)]
    found = list(rows(sys.argv[1] if sys.argv[1:] else "banking77/train.jsonl.gz"))
    print_table(header, [*found, ["mean", *np.mean([row[1:] for row in found], 0)]])
