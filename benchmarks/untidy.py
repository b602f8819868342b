"""`coverage` against random on pools as people have them: with junk to skip, a catch-all class, or a long tail."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.common import join, load, print_table, run_of, take
from labelsift.offline.file_run import FileRun
from labelsift.offline.replay import replay
from labelsift.options import for_ranking

SEEDS, POINTS = range(3), list(range(25, 301, 25))
POOL, JUNK, NAMED, RAREST = 3000, 300, 8, 0.04


def with_junk(seed: int) -> FileRun:
    """Questions to a bank among the news. They have no label, so they are skipped."""
    random, news, bank = np.random.default_rng(seed), load("ag_news/train.jsonl.gz"), load("banking77/train.jsonl.gz")
    junk = replace(take(bank, random.permutation(len(bank))[:JUNK]), labels=[None] * JUNK)
    pool = join(take(news, random.permutation(len(news))[:POOL]), junk)
    return run_of(pool=pool, test=load("ag_news/test.jsonl.gz"))


def with_catch_all(seed: int) -> FileRun:
    """All but a few of Banking77's classes are called Other."""
    sets = {"pool": load("banking77/train.jsonl.gz"), "test": load("banking77/test.jsonl.gz")}
    named = np.random.default_rng(seed).permutation(sorted(set(sets["pool"].labels)))[:NAMED].tolist()
    merged = {role: [label if label in named else "Other" for label in data.labels] for role, data in sets.items()}
    return run_of(**{role: replace(data, labels=merged[role], class_names=None) for role, data in sets.items()})


def with_long_tail(seed: int) -> FileRun:
    """Each class of the news keeps a smaller share of its tasks than the one before, in the test set too."""
    run, random = (
        run_of(pool=load("ag_news/train.jsonl.gz"), test=load("ag_news/test.jsonl.gz")),
        np.random.default_rng(seed),
    )
    shares = random.permutation(np.geomspace(1, RAREST, len(run.target.kind.classes)))
    pool, test = (rows[random.random(len(rows)) < shares[run.codes[rows]]] for rows in (run.pool, run.test))
    return replace(run, pool=pool, test=test, centring_rows=pool)


def figures(run: FileRun, selector: str, seed: int) -> list[float]:
    """Accuracy before any label; then the share that was skipped, accuracy and macro-F1 at the end."""
    *_, (order, model) = replay(run, for_ranking({}, selector), points=POINTS, seed=seed)
    truth, (first, last) = run.names(run.target, run.test), (one.answers(run.test)[0] for one in (run.train(), model))
    accuracies = [np.mean(np.array(answers) == truth) for answers in (first, last)]
    skipped = np.mean(run.codes[order[: POINTS[-1]]] < 0)
    return [accuracies[0], skipped, accuracies[1], f1_score(truth, last, average="macro")]


def rows() -> Iterator[list[object]]:
    pools = {
        "AG News with junk": with_junk,
        "Banking77 with Other": with_catch_all,
        "AG News, long tail": with_long_tail,
    }
    for title, made in pools.items():
        found = [[figures(made(seed), selector, seed) for selector in ("coverage", "random")] for seed in SEEDS]
        ours, theirs = 100 * np.mean(found, 0)
        yield [title, f"{ours[0]:.1f}", *(f"{ours[n]:.1f} ({theirs[n]:.1f})" for n in (1, 2, 3))]


if __name__ == "__main__":
    print_table(["Pool", "Accuracy before any label", "Skipped, % (random)", "Accuracy", "Macro-F1"], rows())
