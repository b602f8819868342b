"""With simulated annotators: who is flagged, and how right the merged labels are, against majority vote and CROWDLAB.

Arguments narrow it to `flags` or `votes`, and to some of the sets. With `random`, tasks do not come from our queue.
`looks` gives instead the false flags of a team that is tested in every cycle, on made-up tasks.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from cleanlab.multiannotator import get_label_quality_multiannotator, get_majority_vote_label

from benchmarks.common import load, print_table, run_of
from labelsift import options
from labelsift.core import NO_ROWS
from labelsift.evaluation.slips import rates_of_choices
from labelsift.models.base import Model
from labelsift.offline.file_run import FileRun
from labelsift.offline.replay import replay
from labelsift.pipeline.slips import Cast, judge
from labelsift.pipeline.votes import settle
from labelsift_connectors.labels import Vote

SETS = {
    "banking77": ("banking77/train.jsonl.gz", None),
    "ag_news": ("ag_news/train.jsonl.gz", None),
    "clothing": ("clothing/clothing.zip", None),
    "cifar10": ("cifar10/train.npz", 3000),
}
RUNS, MERGES, QUEUES, POOL = 300, 6, 4, 3000
EACH, AUDITED = 100, 10  # labels of an annotator, and how many of them are audit labels, which are not judged
TEAMS = {"unequal": (0.02, 0.05, 0.1, 0.3, 0.4), "equal": (0.15,) * 5}


@cache
def whole(name: str) -> FileRun:
    return run_of(pool=load(*SETS[name]))


@cache
def project(name: str, seed: int) -> FileRun:
    """A random part of the set, so that runs differ in their tasks."""
    run = whole(name)
    rows = np.random.default_rng(seed).permutation(run.with_labels(run.target, run.pool))
    pool = np.sort(rows[: min(POOL, len(rows) * 3 // 4)])
    return replace(run, pool=pool, centring_rows=pool)


@cache
def queue(name: str, seed: int) -> np.ndarray:
    steps = replay(project(name, seed), options.for_ranking({"screen": False}, None), points=[50, 150, 300], seed=seed)
    return list(steps)[-1][0]


def fitted(run: FileRun, rows: np.ndarray, codes: np.ndarray) -> tuple[FileRun, Model]:
    """Votes are judged by the heads of the folds, so the head that also learns from the pool is left out."""
    labels = run.codes.copy()
    labels[rows] = codes
    run = replace(run, labels={run.target: labels}, labelled=rows)
    training = replace(run.training_set(run.target), pool=NO_ROWS)
    return run, run.target.source.train(run.corpus, run.target.kind, training)


@cache
def by_all_labels(name: str) -> np.ndarray:
    """For each row, out-of-fold probabilities from a model of the whole set, which the product never sees."""
    run = whole(name)
    rows = run.with_labels(run.target, run.pool)
    probs = np.zeros((len(run.codes), len(run.target.kind.classes)))
    probs[rows] = fitted(run, rows, run.codes[rows])[1].held_out(rows, run.codes[rows])
    return probs


def slipped(truth: np.ndarray, rates: np.ndarray, classes: int, random: np.random.Generator) -> np.ndarray:
    return (truth + (random.random(truth.shape) < rates) * random.integers(1, classes, truth.shape)) % classes


def trial(name: str, order: str, seed: int) -> list[float]:
    run, random, count = project(name, seed % QUEUES), np.random.default_rng(seed), 3 * (EACH - AUDITED)
    rows = queue(name, seed % QUEUES)[:count] if order == "queue" else random.choice(run.pool, count, replace=False)
    truth, kind, people = run.codes[rows], run.target.kind, 1 + random.permutation(count) % 3

    def judged(codes: np.ndarray, *teams: np.ndarray) -> Iterator:
        data, model = fitted(run, rows, codes)
        for team in teams:
            votes = list(map(Cast, range(count), team.tolist(), kind.names(codes)))
            yield judge(data, data.target, model, rows, votes)

    codes = slipped(truth, 0.15 * (people == 1), len(kind.classes), random)
    [found] = judged(codes, people)
    own, listed = found.rates.get(1), np.isin(np.arange(count), [one.position for one in found.issues])
    second, first = np.sort(by_all_labels(name)[rows])[:, -2:].T
    by_hardness = 1 + np.argsort(np.argsort(first - second)) * 3 // count
    equals = judged(slipped(truth, random.choice([0, 0.05]), len(kind.classes), random), people, by_hardness)
    return [
        bool(own and own.stands_out),
        *(any(rate.stands_out for rate in one.rates.values()) for one in equals),
        own.value if own else np.nan,
        own.low <= 0.15 <= own.high if own else np.nan,
        listed[codes != truth].mean(),
        listed[codes == truth].mean(),
    ]


def flag_rows(names: list[str], order: str) -> Iterator[list[object]]:
    for name in names:
        found = np.nanmean([trial(name, order, seed) for seed in range(RUNS)], 0)
        yield [name, *(f"{100 * share:.1f}" for share in found)]


def merged(name: str, rates: tuple[float, ...], overlap: int, seed: int) -> list[float]:
    """A task that we leave without a label counts as wrong. cleanlab gets our model's out-of-fold probabilities."""
    run, random, rows = project(name, seed % QUEUES), np.random.default_rng(seed), queue(name, seed % QUEUES)[:300]
    truth, kind = run.codes[rows], run.target.kind
    votes = slipped(np.repeat(truth[:, None], len(rates), 1), np.array(rates), len(kind.classes), random).astype(float)
    votes[random.random(votes.shape).argsort(1) >= overlap] = np.nan
    shared = {
        row: {person + 1: kind.classes[int(own[person])] for person in np.flatnonzero(own >= 0).tolist()}
        for row, own in zip(rows.tolist(), votes, strict=True)
    }
    as_votes = [
        [Vote(label=label, annotator=person, ground_truth=False, at=0) for person, label in said.items()]
        for said in shared.values()
    ]
    plain = kind.codes(list(map(kind.agree, as_votes)))
    data, _ = fitted(run, rows, plain)
    settled = settle(data, data.target, shared, np.zeros(len(run.codes), bool))
    ours = np.where(np.isin(rows, list(settled)), kind.codes([settled.get(row) for row in shared]), plain)
    np.random.seed(seed)  # noqa: NPY002  cleanlab breaks ties with the global generator
    majority = get_majority_vote_label(votes, verbose=False)
    probs = fitted(run, rows, majority)[1].held_out(rows, majority)
    crowdlab = get_label_quality_multiannotator(
        votes, probs, return_detailed_quality=False, return_annotator_stats=False, verbose=False
    )["label_quality"]["consensus_label"]
    return [100 * np.mean(np.asarray(labels) == truth) for labels in (ours, majority, crowdlab)]


def vote_rows(names: list[str]) -> Iterator[list[object]]:
    for name in names:
        for team, rates in TEAMS.items():
            for overlap in (2, 3):
                found = np.mean([merged(name, rates, overlap, seed) for seed in range(MERGES)], 0)
                yield [f"{name}, {team}, {overlap} votes", *(f"{share:.1f}" for share in found)]


def ever_flagged(seed: int) -> bool:
    """Three people each slip on 8%, and are tested after every 25 labels up to 600. The model's chances are true."""
    random, people = np.random.default_rng(seed), 1 + np.arange(600) % 3
    probs = random.dirichlet([0.05] * 5, len(people))
    codes = slipped(random.multinomial(1, probs).argmax(1), np.array(0.08), 5, random)
    found = (rates_of_choices(probs[:n], codes[:n], people[:n], np.zeros(n, bool)) for n in range(75, 601, 25))
    return any(rate.stands_out for rates in found for rate in rates.values())


if __name__ == "__main__" and "looks" in sys.argv:
    print(f"Someone was flagged in some cycle in {np.mean(list(map(ever_flagged, range(200)))):.1%} of 200 projects.")
elif __name__ == "__main__":
    chosen = [name for name in SETS if name in sys.argv] or list(SETS)
    if "votes" not in sys.argv:
        flagged = ["Slipper flagged", "Equals: anyone flagged", "Equals, one with the hardest tasks"]
        header = [f"% of {RUNS} runs", *flagged, "Estimate of 15", "Interval holds", "Slips listed", "Others listed"]
        print_table(header, flag_rows(chosen, "random" if "random" in sys.argv else "queue"))
    if "flags" not in sys.argv:
        print_table(["Merged labels right, %", "labelsift", "Majority vote", "CROWDLAB"], vote_rows(chosen))
