"""Are the figures honest and of use? Intervals, the lead over random, false claims and the stop notice.

Each set gets a few simulated labelling runs, and many audits are drawn on each from a held-out part, which also gives
the truth. Name tables (intervals, stop, saved, lead, claims) or sets as arguments to run only those.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.common import load, print_table, run_of, take, train_on
from labelsift import options
from labelsift.core import NO_ROWS
from labelsift.evaluation import lead, stopping
from labelsift.evaluation.assisted import Weighting
from labelsift.evaluation.comparison import Supply, error_shares
from labelsift.evaluation.report import Comparison, Point, Replay
from labelsift.models.base import Model
from labelsift.offline.file_run import FileRun
from labelsift.offline.replay import replay
from labelsift.pipeline.estimator import Estimator, Sample
from labelsift.pipeline.random_order import STAGES, replay_random

SETS = {  # the file; how many of its tasks are read; of those, shuffled, how many are the pool and how many held out
    "banking77": ("banking77/train.jsonl.gz", None, 4000, 0),
    "ag_news": ("ag_news/train.jsonl.gz", None, 3500, 1499),
    "clothing": ("clothing/clothing.zip", None, 2000, 1500),
    "cifar10": ("cifar10/train.npz", 3000, 2000, 1000),
}
AUDIT = 0.1
POINTS = (20, 50, 100, 150, 200, 300, 400, 500, 600, 800, 1000)
JUDGED_AT, LEAD_AT = (100, 300, 1000), 300
LOOKS = (40, 70, 100, 150, 200, 250, 300, 400)
AUDITS, STOPS, SEEDS, RANDOM_RUNS = 1000, 100, 3, 50


@cache
def file_run(name: str) -> FileRun:
    file, limit, pool, held_out = SETS[name]
    rows = np.random.default_rng(0).permutation(len(data := load(file, limit)))
    test = take(data, rows[pool : pool + held_out]) if held_out else load(file.replace("train", "test"))
    return run_of(pool=take(data, rows[:pool]), test=test)


def beside(labels: int) -> int:
    """The audit tasks that come with so many others."""
    return round(labels * AUDIT / (1 - AUDIT))


def is_right(run: FileRun, model: Model, rows: np.ndarray) -> np.ndarray:
    return model.probs(rows).argmax(1) == run.codes[rows]


def accuracy(run: FileRun, model: Model) -> float:
    return float(is_right(run, model, run.test).mean())


def labelled(run: FileRun, selector: str, points: Sequence[int], seed: int) -> tuple[np.ndarray, dict[int, Model]]:
    """The order, and the model at each point. The last step of a replay is not calibrated, so one is added."""
    steps = replay(run, options.for_ranking({"screen": False}, selector), points=[*points, points[-1] + 1], seed=seed)
    found = dict(zip(points, steps, strict=False))
    return found[points[-1]][0], {point: model for point, (_, model) in found.items()}


@cache
def usual_run(name: str) -> tuple[np.ndarray, dict[int, Model]]:
    return labelled(file_run(name), "coverage", POINTS, 0)


def estimator(run: FileRun, model: Model, audit: np.ndarray, labels: int) -> Estimator:
    """Once the audit tasks that go with so many training labels have been labelled."""
    done, ones = audit[: beside(labels)], np.ones(beside(labels))
    weighting = Weighting.of(ones, ones, np.ones(len(audit)))
    return Estimator(run.target.kind, model, Sample(done, run.names(run.target, done), weighting, audit[len(done) :]))


def audits(run: FileRun, count: int) -> np.ndarray:
    return np.random.default_rng(0).choice(run.test, (count, beside(len(run.pool))))


def answers_of(run: FileRun, model: Model) -> np.ndarray:
    return np.array(model.answers(np.arange(len(run.codes)))[0], object)


def audited(run: FileRun, first: Model, model: Model, labels: int) -> list[float]:
    """How often each interval held, its width against that from the labels alone, and the errors of the accuracy."""
    level, before, found = accuracy(run, model), answers_of(run, first), []
    gain = level - accuracy(run, first)
    for audit in audits(run, AUDITS):
        ours = estimator(run, model, audit, labels)
        done, names = ours.sample.labelled, ours.sample.labels
        plain = replace(ours, sample=Sample.plain(done, names, np.ones(len(done))))
        figures = ours.quality, ours.gain_over(before[audit]), plain.quality, plain.gain_over(before[done])
        held = [one.low <= true <= one.high for one, true in zip(figures, (level, gain), strict=False)]
        off = [ours.quality.value - level, abs(ours.quality.value - level), abs(plain.quality.value - level)]
        found.append([*held, *off, *(one.high - one.low for one in figures)])
    means = 100 * np.mean(found, 0)
    return [100 * level, *means[:2], *(means[5:7] / means[7:]), *means[2:5]]


def poor_models(run: FileRun) -> dict[int, Model]:
    """Heads on embeddings that are drowned in noise, with labels in a random order."""
    random, clean = np.random.default_rng(0), run.corpus.embeddings(np.arange(len(run.codes)))
    noisy = replace(run.corpus, given=clean + random.normal(0, 4 * clean.std(0).mean(), clean.shape).astype(np.float32))
    order = random.permutation(run.pool)
    return {point: train_on(replace(run, corpus=noisy), order[:point]) for point in (POINTS[0], *JUDGED_AT)}


def interval_rows(name: str) -> Iterator[list[object]]:
    run, (_, models) = file_run(name), usual_run(name)
    named, poor = run.train(), poor_models(run)
    first = named if "model" in named.offers else models[POINTS[0]]
    for labels in JUDGED_AT:
        yield [name, "ours", labels, *audited(run, first, models[labels], labels)]
    yield [name, "ours, since 100 labels", 300, *audited(run, models[100], models[300], 300)]
    for labels in JUDGED_AT:
        yield [name, "poor", labels, *audited(run, poor[POINTS[0]], poor[labels], labels)]
    for labels in JUDGED_AT:
        too_sure = replace(poor[labels], factor=4 * poor[labels].calibration)
        yield [name, "poor and too sure", labels, *audited(run, poor[POINTS[0]], too_sure, labels)]


def stop_rows(name: str) -> Iterator[list[object]]:
    run, (_, models) = file_run(name), usual_run(name)
    answers = {point: answers_of(run, model) for point, model in models.items()}
    level = {point: accuracy(run, model) for point, model in models.items()}
    best = max(*level.values(), accuracy(run, train_on(run, run.pool, quick=True)))
    first: dict[str, list[int]] = {"slowing": [], "flattened": []}
    for audit in audits(run, STOPS):
        said: dict[str, int] = {}
        for now in POINTS[3:]:
            then = max(point for point in POINTS if point <= now - stopping.stretch(now))
            gain = estimator(run, models[now], audit, now).gain_over(answers[then][audit])
            recent = stopping.Recent(then, now, (answers[then] != answers[now])[run.pool[:2000]], gain, True)
            said.setdefault(stopping.advise(None, None, recent, len(run.pool) - now).verdict, now)
        for verdict in first.keys() & said.keys():
            first[verdict].append(said[verdict])
    for verdict, points in first.items():
        left = np.array([100 * (best - level[point]) for point in points])
        came = [int(np.median(points)), float(np.median(left)), float(left.max())] if points else ["", "", ""]
        yield [name, verdict, 100 * len(points) / STOPS, *came]


def replayed(run: FileRun, model: Model, picked: np.ndarray, audit: np.ndarray, stages: Sequence[float]) -> Replay:
    hidden = replace(run, labels={run.target: np.where(np.isin(np.arange(len(run.codes)), picked), run.codes, -1)})
    rows = {"earlier": NO_ROWS, "picked": picked, "drawable": run.pool, "judged": audit}
    return replay_random(hidden, run.target, model, **rows, stages=stages)


def compared(run: FileRun, model: Model, picked: np.ndarray, audit: np.ndarray) -> Comparison:
    """The lead rests on the last stage of a replay, so the others are left out."""
    return lead.told(replayed(run, model, picked, audit, STAGES[-1:]), [], len(picked))[1]


@cache
def accuracy_at_random(name: str) -> float:
    run = file_run(name)
    orders = (np.random.default_rng(100 + seed).permutation(run.pool)[:LEAD_AT] for seed in range(8))
    return float(np.mean([accuracy(run, train_on(run, order, quick=True)) for order in orders]))


def saved_rows(name: str) -> Iterator[list[object]]:
    """The audits share one replay, and each has its own curve."""
    run, (order, models) = file_run(name), usual_run(name)
    answers = {point: answers_of(run, model) for point, model in models.items() if point <= LEAD_AT}
    drawn, said = audits(run, STOPS), []
    shared = replayed(run, models[LEAD_AT], order[:LEAD_AT], drawn[0], STAGES)
    for audit in drawn:
        ours = estimator(run, models[LEAD_AT], audit, LEAD_AT)
        curve = [Point(labels=point, quality=ours.quality_of(own[audit])) for point, own in answers.items()]
        said.append(lead.told(shared, curve, LEAD_AT)[2])
    levels = [accuracy(run, models[point]) for point in answers]
    true = lead.labels_saved(list(answers), levels, [accuracy_at_random(name)] * len(levels))
    yield [name, true, *np.quantile(said, [0.5, 0.1, 0.9]).astype(int)]


def easiest_first(run: FileRun, seed: int) -> np.ndarray:
    """An order that loses: after a random start, the tasks that the model is surest of."""
    picked = np.random.default_rng(seed).permutation(run.pool)[: LEAD_AT // 10]
    while len(picked) < LEAD_AT:
        rest = np.setdiff1d(run.pool, picked)
        surest = np.argsort(-train_on(run, picked, quick=True).probs(rest).max(1))
        picked = np.concatenate([picked, rest[surest[: 3 * LEAD_AT // 10]]])
    return picked


def lead_rows(name: str) -> Iterator[list[object]]:
    run, random = file_run(name), accuracy_at_random(name)
    for selector in ("coverage", "gini", "easiest first"):
        found = []
        for seed, audit in enumerate(audits(run, SEEDS)):
            if selector == "easiest first":
                model = train_on(run, order := easiest_first(run, seed))
            else:
                part = np.random.default_rng(seed).permutation(run.pool)[len(run.pool) // 10 :]  # so that runs differ
                order, models = labelled(replace(run, pool=part), selector, (50, 100, 200, LEAD_AT), seed)
                model = models[LEAD_AT]
            said, true = compared(run, model, order[:LEAD_AT], audit), accuracy(run, model) - random
            found.append((true, said.difference.value, said.difference.low <= true <= said.difference.high))
        true, said, held = np.transpose(found)
        large = abs(true) > 0.03
        signs = f"{(np.sign(true) == np.sign(said))[large].sum()} of {large.sum()}"
        means = (100 * one.mean() for one in (true, said, abs(true - said)))
        yield [name, selector, *means, signs, f"{held.sum():.0f} of {SEEDS}"]


def claims(run: FileRun, seed: int, audit: np.ndarray) -> list[bool]:
    """With a random order: whether the comparison of errors, and that of learning, ever said "better"."""
    order, model, dealt = np.random.default_rng(1000 + seed).permutation(run.pool), run.train(), 0
    ours, theirs, said = np.zeros(0, bool), np.zeros(0, bool), []
    for look in LOOKS:
        if "model" in model.offers:
            ours = np.append(ours, ~is_right(run, model, order[dealt:look]))
            theirs = np.append(theirs, ~is_right(run, model, audit[beside(dealt) : beside(look)]))
        model, dealt = train_on(run, order[:look]), look
        both = error_shares(ours, theirs, Supply(len(order) - look, AUDIT)), compared(run, model, order[:look], audit)
        said.append([one.verdict == "better" for one in both])
    return list(np.any(said, 0))


def claim_rows(name: str) -> Iterator[list[object]]:
    run = file_run(name)
    said = np.array([claims(run, seed, audit) for seed, audit in enumerate(audits(run, RANDOM_RUNS))])
    yield [name, RANDOM_RUNS, *said.sum(0), said.any(1).sum()]


TABLES = {
    "intervals": (
        interval_rows,
        "Model|Labels|Accuracy, %|Accuracy held, %|Gain held, %|Width of accuracy|Width of gain|Bias|Error|Plain error",
    ),
    "stop": (stop_rows, "Verdict|Came, % of runs|Median labels|Points left to gain, median|At most"),
    "saved": (saved_rows, "Labels saved|Median estimate|10% of estimates under|10% over"),
    "lead": (lead_rows, "Order|True lead|Estimate|Mean error|Right sign|Range held"),
    "claims": (claim_rows, 'Runs|"Better" at errors|"Better" at learning|Either'),
}

if __name__ == "__main__":
    names = [name for name in SETS if name in sys.argv] or SETS
    for rows_of, header in [TABLES[one] for one in TABLES if one in sys.argv] or TABLES.values():
        print_table(["Set", *header.split("|")], (row for name in names for row in rows_of(name)))
