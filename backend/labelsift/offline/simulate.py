"""Compare selectors on a labelled set. The labels are simulated: replayed from the data."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from labelsift import options as declared
from labelsift.core import Array, InputError, Progress, no_progress
from labelsift.core.settings import load_settings
from labelsift.evaluation.failures import apfd, detection_rate, trc
from labelsift.kinds import require_suited
from labelsift.offline.file_run import FileRun, kind_of, prepare_run
from labelsift.offline.replay import boxes_drawn, failures, junk, quality_on_test, replay
from labelsift.selectors.class_names import require_classes
from labelsift_connectors.files import Data

DEFAULT_BUDGET = 1000
FEW_COPIES = 0.01  # of the test tasks; public splits often share a few


class Failures(BaseModel):
    """How early a fixed model's failures come. The lists go with `Simulation.labels`."""

    apfd: float
    trc: list[float]
    detection_rate: list[float]


class Simulation(BaseModel):
    """Every figure is a mean over the seeds, from 0 to 1 unless it is a count or the metric is `mae`."""

    metric: str
    labels: list[int]
    seeds: int
    curves: dict[str, list[float]] = {}
    spread: dict[str, list[float]] = {}
    """The standard deviation between seeds."""
    baseline: list[float] = []
    """The curve of `random`, which always runs."""
    labels_saved: dict[str, int | None] = {}
    """How many labels sooner a curve reaches the baseline's last value; null if it never does."""
    boxes: dict[str, list[float]] = {}
    """If the labels are boxes: how many have been drawn at each count of `labels`, also under `random`."""
    boxes_saved: dict[str, int | None] = {}
    """As `labels_saved`, in boxes."""
    failures: dict[str, Failures] = {}
    notes: list[str] = []
    junk: dict[str, list[float]] = {}
    """The share of labels spent on junk and repeats; left out for a set without any."""
    taken: list[str] = []
    """Which columns and classes were taken from each set."""
    encoders: list[str] = []
    """Which were chosen, and why."""


def simulate(
    train: Data,
    test: Data | None = None,
    *,
    selectors: Sequence[str] = (),
    batch: int = 100,
    budget: int | None = None,
    seeds: int = 3,
    labeled: Data | None = None,
    reference: Data | None = None,
    options: Mapping[str, Any] | None = None,
    progress: Progress = no_progress,
) -> Simulation:
    """Label `train` in batches by each selector. A fixed model is also judged on its failures, and needs no `test`."""
    if min(batch, seeds, 1 if budget is None else budget) < 1:
        raise InputError("batch, budget and seeds must each be at least 1.")
    plain = declared.for_ranking(
        {key: value for key, value in (options or {}).items() if key in ("kind", "model")}, None
    )
    plain = plain.for_kind(kind := kind_of((train, test, labeled, reference), plain))
    own_model = bool(plain.model) or train.probs is not None
    if test is None and not own_model:
        raise InputError("There is nothing to measure accuracy on. Give --test, or a fixed model with --model.")
    asked = list(dict.fromkeys([selectors] if isinstance(selectors, str) else selectors)) or [
        declared.for_ranking(options or {}, None).for_kind(kind).chosen(own_model=own_model).name,
        "random",
    ]
    runs = declared.for_each_selector(options or {}, list(dict.fromkeys([*asked, "random"])))
    for run in runs.values():
        require_suited(run.chosen(), kind.name)
    sets = {"pool": train, "labeled": labeled, "reference": reference, "test": test}
    file_run = prepare_run(sets, runs["random"], load_settings(), progress, pool_labels=True)
    for run in runs.values():
        require_classes(run.sought, file_run.target.kind.classes, complete=True)
    budget = min(budget or DEFAULT_BUDGET, len(file_run.pool))
    points = [*range(batch, budget, batch), budget]

    curves: dict[str, list[list[float]]] = defaultdict(list)
    found: dict[str, list[Array]] = defaultdict(list)
    wasted: dict[str, list[list[float]]] = defaultdict(list)
    drawn: dict[str, list[Array]] = defaultdict(list)
    for done, (name, seed) in enumerate((name, seed) for name in runs for seed in range(seeds)):
        curves[name].append([])
        for step, (order, model) in enumerate(replay(file_run, runs[name], points=points, seed=runs[name].seed + seed)):
            progress("simulate", done * len(points) + step + 1, len(runs) * seeds * len(points))
            if test is not None:
                curves[name][-1].append(quality_on_test(file_run, model, order[: points[step]]))
        wasted[name].append([float(junk(file_run, order[:point]).mean()) for point in points])
        if kind.has_boxes:
            drawn[name].append(boxes_drawn(file_run, order).cumsum()[np.array(points) - 1])
        if file_run.fixed is not None:
            found[name].append(failures(file_run, order))
    metric, baseline = file_run.target.kind.metrics[0], np.mean(curves["random"], 0).tolist()
    result = Simulation(metric=metric.name, labels=points, seeds=seeds, baseline=baseline, taken=file_run.taken)
    result.encoders = file_run.encoders
    result.boxes = {name: np.mean(counts, 0).tolist() for name, counts in drawn.items()}
    for name in asked:
        if baseline:
            result.curves[name] = np.mean(curves[name], 0).tolist()
            result.spread[name] = np.std(curves[name], 0).tolist()
            result.labels_saved[name] = _labels_saved(points, result.curves[name], baseline, -1 if metric.error else 1)
        if baseline and drawn:
            result.boxes_saved[name] = _boxes_saved(result, name)
        if any(failed.any() for failed in found[name]):
            result.failures[name] = _failures(found[name], points)
    if test is not None and file_run.fixed is not None and not {"probs", "activations"} <= file_run.fixed.offers:
        result.notes.append("This model is not retrained here, so its curves are flat. Compare the failures found.")
    result.notes += _leaks(file_run)
    if junk(file_run, file_run.pool).any():
        result.junk = {name: np.mean(wasted[name], 0).tolist() for name in asked}
    return result


def _leaks(run: FileRun) -> list[str]:
    learned = set(run.corpus.keys_of(np.concatenate([run.pool, run.labelled, run.reference])))
    copies = sum(key in learned for key in run.corpus.keys_of(run.test))
    if copies <= FEW_COPIES * len(run.test):
        return []
    return [
        f"Of the {len(run.test):,} test tasks, {copies:,} are also among those to learn from, which flatters the "
        "curves. Give a --test that has other tasks."
    ]


def _failures(found: list[Array], points: list[int]) -> Failures:
    """The mean over the seeds. `found` says for each seed which tasks failed, in the order they were picked."""
    rates = [[(trc(failed, point), detection_rate(failed, point)) for point in points] for failed in found]
    trcs, detected = np.mean(rates, 0).T.tolist()
    return Failures(apfd=float(np.mean([apfd(failed) for failed in found])), trc=trcs, detection_rate=detected)


def _labels_saved(points: list[int], curve: list[float], baseline: list[float], sign: int) -> int | None:
    """`sign` is -1 for a metric where lower is better."""
    slow, fast = (labels_to_reach(points, [sign * at for at in one], sign * baseline[-1]) for one in (baseline, curve))
    return None if slow is None or fast is None else slow - fast


def _boxes_saved(result: Simulation, name: str) -> int | None:
    slow, fast = (
        labels_to_reach(list(map(round, result.boxes[one])), curve, result.baseline[-1])
        for one, curve in (("random", result.baseline), (name, result.curves[name]))
    )
    return None if slow is None or fast is None else slow - fast


def labels_to_reach(points: Sequence[int], curve: Sequence[float], target: float) -> int | None:
    """The first measured point at or above `target`; nothing is interpolated."""
    return next((point for point, value in zip(points, curve, strict=True) if value >= target), None)
