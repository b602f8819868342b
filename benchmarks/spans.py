"""Entities and answers: how well each score tells a model's failures, and what the default selector teaches.

Name `entities`, `answers` or `learning` as arguments to run only those. After `learning`, sets and selectors can be
named too, as in `learning wnut17 mnlp`.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

import labelsift
from benchmarks.common import load, print_table, run_of, take
from labelsift import options
from labelsift.core import Array
from labelsift.kinds import KINDS
from labelsift.offline.file_run import FileRun
from labelsift.offline.replay import quality_on_test, replay
from labelsift.selectors import find

TAGGER = {"model": "dslim/bert-base-NER", "class_map": "PER:PER,ORG:ORG,LOC:LOC"}
SELECTORS = ("errors", "maxp", "margin", "entropy", "gini", "mnlp", "lsa", "mlsa", "mdsa", "mmdsa", "dsa")
TEACHING = ("coverage", "random")
POOLS = {"uner_en_ewt": ("dev", None), "wnut17": ("train", 1200)}  # each has about 25,000 words
WORDS, BATCH = (1000, 2000, 4000), 25


def aucs(pool: labelsift.Data, reference: labelsift.Data, chosen: dict[str, str]) -> list[object]:
    found, kind = [], KINDS[pool.kind]
    for selector in SELECTORS:
        if not kind.suits(find(selector).needs):
            found.append("")
            continue
        ranking = labelsift.rank(pool, reference=reference, selector=selector, options={"screen": False, **chosen})
        truth = pool.label_names()
        failed = kind(()).credit([line.predicted for line in ranking], [truth[line.id] for line in ranking]) < 1
        found.append(f"{roc_auc_score(failed, [line.score for line in ranking]):.3f}")
    return [f"{failed.mean():.0%} of {len(pool):,}", *found]


def auc_rows(wanted: list[str]) -> Iterator[list[object]]:
    if "entities" in wanted:
        yield ["Universal NER", *aucs(load("uner_en_ewt/test.jsonl.gz"), load("uner_en_ewt/dev.jsonl.gz"), TAGGER)]
    if "answers" in wanted:  # the file is sorted by article, and the two parts share none
        squad, random = load("squad/dev.jsonl.gz"), np.random.default_rng(0)
        reference, pool = (
            take(squad, random.choice(rows, 600, replace=False)) for rows in (range(4500), range(5500, len(squad)))
        )
        yield ["SQuAD", *aucs(pool, reference, {})]


def learning_curve(file_run: FileRun, words: Array, selector: str, seed: int) -> Array:
    """F1 at each count of `WORDS`, between the batches on either side of it."""
    points, spent, steps = list(range(BATCH, len(words), BATCH)), [], []
    rounds = replay(file_run, options.for_ranking({}, selector), points=points, seed=seed)
    for point, (order, model) in zip(points, rounds, strict=True):
        spent.append(words[order[:point]].sum())
        steps.append((model, order[:point]))
        if spent[-1] >= WORDS[-1]:
            break
    after = np.searchsorted(spent, WORDS)
    near = np.union1d(after, (after - 1).clip(0))
    return np.interp(WORDS, np.take(spent, near), [100 * quality_on_test(file_run, *steps[n]) for n in near])


def learning_rows(sets: Iterable[str], selectors: Sequence[str]) -> Iterator[list[object]]:
    for name in sets:
        pool, size = POOLS[name]
        data = load(f"{name}/{pool}.jsonl.gz", size)
        file_run = run_of(pool=data, test=load(f"{name}/test.jsonl.gz"))
        words = np.array([len(text.split()) for text in data.texts])
        for selector in selectors:
            runs = np.array([learning_curve(file_run, words, selector, seed) for seed in range(3)])
            yield [f"`{name}`", f"`{selector}`", *runs.mean(0), f"{runs[:, -1].min():.1f} to {runs[:, -1].max():.1f}"]


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["entities", "answers", "learning"]
    if {"entities", "answers"} & set(wanted):
        print_table(["Failure-detection AUC", "Failures", *(f"`{name}`" for name in SELECTORS)], auc_rows(wanted))
    if "learning" in wanted:
        header = ["Entity F1, %", "Selector", *(f"{count:,} words" for count in WORDS), "Range of the last"]
        sets = [name for name in wanted if name in POOLS] or list(POOLS)
        selectors = [name for name in wanted if name in (*TEACHING, *SELECTORS)] or TEACHING
        print_table(header, learning_rows(sets, selectors))
