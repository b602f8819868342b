"""How much of a rare class `seek` finds, against a random order and a search for nearest neighbours.

    python -m benchmarks.seek [banking77] [clothing]

Each class in turn is thinned to 0.5% of the pool. The budget is twice as many labels as it then has tasks, and the
pool is ranked again after every 25, as in a project. Labels are simulated: replayed from the data.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import product
from multiprocessing import get_context

import numpy as np

from benchmarks.common import load, print_table, run_of, take
from labelsift import options
from labelsift.compute.vectors import unit
from labelsift.models.names import in_words
from labelsift.offline.file_run import FileRun
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select_for

SETS = {"banking77": ("banking77/train.jsonl.gz", True, None), "clothing": ("clothing/clothing.zip", False, 1400)}
"""Each one's file, whether the screen runs, and the size of the random part that is used, if not all."""
STARTS = {"two examples": (2, False), "two examples and the name": (2, True), "the name alone": (0, True)}
SHARE, CLASSES, SEEDS = 0.005, 10, 3
BATCH = options.ProjectOptions().after_labels


@cache
def whole_set(name: str) -> FileRun:
    file, _, count = SETS[name]
    data = load(file)
    return run_of(pool=take(data, np.random.default_rng(0).permutation(len(data))[:count]) if count else data)


def size_of(run: FileRun, code: int) -> int:
    return round((run.codes != code).sum() * SHARE / (1 - SHARE))


def reported_classes(run: FileRun) -> list[int]:
    """Ten at random of those that are large enough. The selector's settings were chosen on other classes."""
    counts = np.bincount(run.codes)
    large = [code for code, count in enumerate(counts) if count >= size_of(run, code) + 2]
    return np.random.default_rng(0).permutation(large)[:CLASSES].tolist()


def nameless(run: FileRun) -> FileRun:
    """The same, with classes whose names say nothing."""
    kind = run.target.kind
    target = replace(run.target, kind=type(kind)(tuple(f"class {n}" for n in range(len(kind.classes)))))
    return replace(run, target=target, labels={target: run.codes})


def by_seek(run: FileRun, code: int, seed: int, *, named: bool, screened: bool) -> np.ndarray:
    run = run if named else nameless(run)
    chosen = options.for_ranking({"classes": run.target.kind.classes[code], "screen": screened}, "seek")
    outputs = replace(run.outputs(run.train()), seed=seed)
    return select_for(outputs, screen(outputs, chosen), chosen).order


def by_neighbours(run: FileRun, code: int, seed: int, *, named: bool, growing: bool) -> np.ndarray:
    """By cosine with the nearest example or the name. If `growing`, each task that is found is an example too."""
    examples = run.labelled[run.codes[run.labelled] == code]
    examples = examples if growing else np.setdiff1d(examples, run.centring_rows)
    queries = [run.corpus.embeddings(examples)]
    if named:
        queries.append(run.corpus.words([in_words(run.target.kind.classes[code])]))
    return np.argsort(-(unit(run.corpus.embeddings(run.pool)) @ unit(np.vstack(queries)).T).max(1))


def at_random(run: FileRun, code: int, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, code, len(run.pool)]).permutation(len(run.pool))


def share_found(whole: FileRun, code: int, seed: int, examples: int, order_of: Callable[..., np.ndarray]) -> float:
    own = np.random.default_rng([seed, code]).permutation(np.flatnonzero(whole.codes == code))
    size = size_of(whole, code)
    pool = np.random.default_rng(seed).permutation(np.union1d(np.flatnonzero(whole.codes != code), own[2 : 2 + size]))
    run = replace(whole, pool=pool, labelled=own[:examples], centring_rows=pool)
    for spent in range(0, 2 * size, BATCH):
        picked = order_of(run, code, seed)[: min(BATCH, 2 * size - spent)]
        run = run.after(run.pool[picked], np.delete(run.pool, picked))
    return float((run.codes[run.labelled[examples:]] == code).sum() / size)


def shares_found(name: str, trial: tuple[int, int]) -> list[list[float]]:
    """Starts × methods, for a seed and a class."""
    (seed, code), run, screened, found = trial, whole_set(name), SETS[name][1], []
    for examples, named in STARTS.values():
        methods = (
            partial(by_seek, named=named, screened=screened),
            partial(by_neighbours, named=named, growing=False),
            partial(by_neighbours, named=named, growing=True),
            at_random,
        )
        found.append([share_found(run, code, seed, examples, one) for one in methods])
    print(f"Class {code}, seed {seed}: {np.round(found, 3).tolist()}", file=sys.stderr)
    return found


def cells(found: np.ndarray) -> list[str]:
    """From seeds × classes × methods: each method's mean with the range of the seeds' means, and the worst class."""
    means = (f"{seeds.mean():.0%} ({seeds.min():.0%} to {seeds.max():.0%})" for seeds in found.mean(1).T)
    return [*means, f"{found[..., 0].mean(0).min():.0%}"]


def main(names: list[str]) -> None:
    for name in names or SETS:
        codes, screened = reported_classes(run := whole_set(name)), SETS[name][1]
        run.corpus.prepare(run.corpus.encoder, run.pool)
        classes = ", ".join(f"{run.target.kind.classes[code]} ({size_of(run, code)})" for code in codes)
        print(f"\n{name}, {len(run.pool):,} tasks, {run.corpus.encoder.name}, screen {screened}: {classes}")
        header = ["From", "`seek`", "Neighbours", "Neighbours of all found", "Random", "Worst class of `seek`"]
        with ProcessPoolExecutor(2, get_context("spawn")) as workers:
            trials = list(workers.map(partial(shares_found, name), product(range(SEEDS), codes)))
        found = np.reshape(trials, (SEEDS, len(codes), len(STARTS), -1))
        print_table(header, ([start, *cells(found[:, :, n])] for n, start in enumerate(STARTS)))


if __name__ == "__main__":
    main(sys.argv[1:])
