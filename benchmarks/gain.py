"""Are the figures honest? Intervals, claims against random, and the stop notice, over many simulated audits."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from benchmarks.common import load, print_table, run_of, train_on
from labelsift import options
from labelsift.evaluation import stopping
from labelsift.evaluation.comparison import equal_labels, error_shares
from labelsift.evaluation.metrics import same
from labelsift.evaluation.report import Figure
from labelsift.offline.file_run import FileRun
from labelsift.offline.replay import replay

SETS = {"banking77": ("jsonl.gz", None, None), "ag_news": ("jsonl.gz", None, None), "cifar10": ("npz", 6000, 2000)}
POINTS = list(range(100, 2501, 100))
SAMPLES, RUNS, AUDIT = 1000, 200, 0.1


@cache
def file_run(name: str) -> FileRun:
    ending, train, test = SETS[name]
    return run_of(pool=load(f"{name}/train.{ending}", train), test=load(f"{name}/test.{ending}", test))


@cache
def split(name: str) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray], list[float]]:
    """One run of `coverage`: test labels; then at each point, test answers, answers on watched tasks, and ECE."""
    data, tested, watched, errors = file_run(name), [], [], []
    labels = np.array(data.target.kind.names(data.codes[data.test]))
    sample = np.random.default_rng(0).choice(data.pool, 2000, replace=False)
    for _, model in replay(
        data, options.for_ranking({"screen": False}, None), points=[*POINTS, POINTS[-1] + 1], seed=0
    ):
        answers, confidence = model.answers(data.test)
        tested.append(np.array(answers))
        watched.append(np.array(model.answers(sample)[0]))
        gaps = np.bincount((confidence * 10).astype(int), confidence - (tested[-1] == labels))
        errors.append(abs(gaps).sum() / len(labels))
    return labels, tested[:-1], watched[:-1], errors[:-1]


def interval_rows() -> Iterator[list[object]]:
    for name in SETS:
        labels, tested, _, errors = split(name)
        accuracy, random = file_run(name).target.kind.metrics[0], np.random.default_rng(0)
        for point in (300, 1000, 2500):
            before, after, size = tested[0], tested[POINTS.index(point)], round(point * AUDIT / (1 - AUDIT))
            truth = np.array([np.mean(after == labels), np.mean(after == labels) - np.mean(before == labels)])
            found = []
            for rows in random.integers(len(labels), size=(SAMPLES, size)):
                level = accuracy.estimate(after[rows], labels[rows], np.ones(size))
                gain = accuracy.change(before[rows], after[rows], labels[rows], np.ones(size))
                found.append(
                    [level.low <= truth[0] <= level.high, gain.low <= truth[1] <= gain.high, level.value - truth[0]]
                )
            yield [f"{name}, {point:,} ({size})", *(100 * np.mean(found, 0)), 100 * errors[POINTS.index(point)]]


def claims(data: FileRun, seed: int) -> list[tuple[bool, bool]]:
    """With the `random` selector: whether each comparison says "better", at each of eight cycles."""
    random, kind = np.random.default_rng(seed), data.target.kind
    order = random.permutation(data.with_labels(data.target, data.pool))[:1000]
    audit, wrong, said = random.random(len(order)) < AUDIT, np.zeros(len(order), bool), []
    labels = np.array(kind.names(data.codes[order]))

    def learn(taught: np.ndarray, asked: np.ndarray) -> list[str]:
        return train_on(data, taught, quick=True).answers(asked)[0]

    for end in range(200, 1001, 100):
        batch, done, judged = slice(end - 100, end), np.arange(len(order)) < end, np.arange(len(order)) >= 100
        wrong[batch] = learn(order[: end - 100][~audit[: end - 100]], order[batch]) != labels[batch]
        errors = error_shares(wrong[done & judged & ~audit], wrong[done & judged & audit], audit_share=AUDIT)
        sides = order[done & ~audit], order[done & audit], labels[done & audit]
        learning = equal_labels(learn, kind.metrics[0], *sides, audit_share=AUDIT)
        said.append((errors.verdict == "better", learning.verdict == "better"))
    return said


def claim_rows() -> Iterator[list[object]]:
    for name in ("ag_news", "cifar10"):
        said = np.array([claims(file_run(name), seed) for seed in range(RUNS)])
        yield [name, *(100 * said[:, -1].mean(0)), 100 * said[:, -1].any(1).mean(), 100 * said.any((1, 2)).mean()]


def stop_rows() -> Iterator[list[object]]:
    for name in SETS:
        labels, tested, watched, _ = split(name)
        data, random, notices = file_run(name), np.random.default_rng(0), []
        everything = train_on(data, data.pool, quick=True).answers(data.test)[0]
        curve = [np.mean(answers == labels) for answers in tested]
        best = max(*curve, same(everything, labels).mean())
        for dealt in random.integers(len(labels), size=(RUNS, POINTS[-1])):
            for now, point in enumerate(POINTS[1:], 1):
                then, rows = (point - stopping.stretch(point)) // 100 - 1, dealt[: round(point * AUDIT / (1 - AUDIT))]
                recent = data.target.kind.metrics[0].change(
                    tested[then][rows], tested[now][rows], labels[rows], np.ones(len(rows))
                )
                advice = stopping.advise(
                    None, None, Figure.of("accuracy", recent), watched[then] != watched[now], point - POINTS[then]
                )
                if advice.verdict == "flattened":
                    notices.append((point, best - curve[now]))
                    break
        first = f"{np.median([point for point, _ in notices]):,.0f}" if notices else "never"
        yield [name, 100 * len(notices) / RUNS, first, 100 * sum(left > 0.02 for _, left in notices) / RUNS]


if __name__ == "__main__":
    print_table(
        ["Labels (audit)", "Accuracy held, %", "Gain held, %", "Bias, points", "Calibration error, %"], interval_rows()
    )
    print_table(["Stop notice", "Came, % of runs", "Median labels", "With over 2 points to gain, %"], stop_rows())
    print_table(
        [
            '"Better than random", % of runs',
            "Errors, last cycle",
            "Learning, last cycle",
            "Either, last cycle",
            "Either, any cycle",
        ],
        claim_rows(),
    )
