"""Entities and answers: how well each score tells a model's failures, and what the default selector teaches.

Name `entities`, `answers` or `learning` as arguments to run only those.
"""

import sys
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

import labelsift
from benchmarks.common import load, print_table, run_of, take
from labelsift import options
from labelsift.kinds import KINDS
from labelsift.offline.replay import quality_on_test, replay
from labelsift.selectors import find

TAGGER = {"model": "dslim/bert-base-NER", "class_map": "PER:PER,ORG:ORG,LOC:LOC"}
SELECTORS = ("errors", "maxp", "margin", "entropy", "gini", "mnlp", "lsa", "mlsa", "mdsa", "mmdsa", "dsa")
WORDS = (1000, 2000, 4000)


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


def learning_rows(train: str, test: str) -> Iterator[list[object]]:
    data = load(train)
    file_run, words = run_of(pool=data, test=load(test)), np.array([len(text.split()) for text in data.texts])
    for selector in ("coverage", "mnlp", "maxp", "random"):
        runs = []
        for seed in range(3):
            spent, scores = [], []
            for step, (order, model) in enumerate(
                replay(file_run, options.for_ranking({}, selector), points=list(range(25, 1000, 25)), seed=seed), 1
            ):
                spent.append(words[order[: 25 * step]].sum())
                scores.append(100 * quality_on_test(file_run, model, order[: 25 * step]))
                if spent[-1] >= WORDS[-1]:
                    break
            runs.append(np.interp(WORDS, spent, scores))
        yield [f"`{selector}`", *np.mean(runs, 0)]


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["entities", "answers", "learning"]
    print_table(["Failure-detection AUC", "Failures", *(f"`{name}`" for name in SELECTORS)], auc_rows(wanted))
    if "learning" in wanted:
        header = ["Entity F1 on Universal NER, %", *(f"{count:,} words" for count in WORDS)]
        print_table(header, learning_rows("uner_en_ewt/dev.jsonl.gz", "uner_en_ewt/test.jsonl.gz"))
