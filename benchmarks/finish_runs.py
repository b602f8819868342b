"""Training runs for `benchmarks.finish`: what each model on the way answered. A change of code renews them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import labelsift
from benchmarks.common import HOME, load, run_of, take
from labelsift import options
from labelsift.core import digest
from labelsift.offline.replay import replay
from labelsift.project import audit
from labelsift_connectors.files import Data

GROWTH = 0.1  # a model is trained each time that the labels have grown by this share, or by `after_labels`
LONGEST = 0.45  # of the pool
CLEAN = 0.005  # no bound needs a better model than one with this share of errors


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """The last two have a row for each model, and a column for each task."""

    order: np.ndarray
    """The tasks as annotators got them, with audit tasks mixed in."""
    audit: np.ndarray
    classes: np.ndarray
    spent: np.ndarray
    """How many of `order` were labelled."""
    confidences: np.ndarray
    wrong: np.ndarray


def training_run(name: str, seed: int, tasks: int | None = None) -> TrainingRun:
    """On the whole set, or on so many of its `tasks`, drawn at random."""
    code = digest([file.read_text() for file in sorted(Path(labelsift.__file__).parent.rglob("*.py"))])
    file = HOME / "finish" / code / f"{name.split('/')[0]}{tasks or ''}-{seed}.npz"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        data = load(name)
        pool = take(data, np.random.default_rng(0).permutation(len(data))[:tasks]) if tasks else data
        np.savez(file, **vars(_train(pool, seed)))
    return TrainingRun(**np.load(file))


def _train(pool: Data, seed: int) -> TrainingRun:
    run, chosen = run_of(pool=pool), options.parse({"screen": False})
    tasks, random = run.pool, np.random.default_rng(seed)
    is_audit = random.random(len(tasks)) < chosen.audit_share
    points = [chosen.after_labels]
    while points[-1] < LONGEST * len(tasks):
        points.append(points[-1] + max(chosen.after_labels, int(GROWTH * points[-1])))
    learning = replace(run, pool=tasks[~is_audit], centring_rows=tasks[~is_audit])
    labels, confidences, wrong = np.array(run.names(run.target, tasks)), [], []
    for point, (order, model) in zip(points[:-1], replay(learning, chosen, points=points, seed=seed), strict=False):
        answers, sure = model.answers(tasks)
        confidences.append(sure)
        wrong.append(np.array(answers) != labels)
        if wrong[-1][order[point:]].mean() < CLEAN:
            break
    dealt = np.array(audit.deal(order, random.permutation(tasks[is_audit]).tolist(), share=chosen.audit_share, start=0))
    spent = np.flatnonzero(~is_audit[dealt])[np.array(points[: len(wrong)]) - 1] + 1
    return TrainingRun(dealt, is_audit, run.codes[tasks], spent, np.array(confidences), np.array(wrong))
