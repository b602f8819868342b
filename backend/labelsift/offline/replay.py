"""Replay labelling on a labelled set, through the stages that a project runs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from labelsift.core import Array
from labelsift.kinds import TrainingSet
from labelsift.models.base import Model
from labelsift.offline.file_run import FileRun
from labelsift.options import RankOptions
from labelsift.pipeline.outputs import settled
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select_for
from labelsift_connectors.labels import as_boxes


def replay(run: FileRun, options: RankOptions, *, points: list[int], seed: int) -> Iterator[tuple[Array, Model]]:
    """At each of `points` labels spent: the whole pool in the order taken and to be taken, and the model then."""
    order, spent, baseline, model = np.random.default_rng(seed).permutation(run.pool), 0, 0, run.train()
    learns = run.fixed is None or options.chosen(own_model=True).learns or not len(run.reference)
    for point in points:
        if learns or not spent:
            now = run.after(order[:spent], order[spent:])
            count = len(now.with_labels(run.target, now.labelled))
            baseline = settled(baseline, count, len(run.reference)) if spent else count
            outputs = now.outputs(model, recent=count - baseline)
            outputs = replace(outputs, seed=seed, places=max(outputs.places if run.fixed else 0, point - spent))
            screened = screen(outputs, options)
            positions = [*select_for(outputs, screened, options).order, *screened.flags]
            order = np.concatenate([order[:spent], order[spent:][positions]])
        spent = point
        model = run.after(order[:point], order[point:]).train(quick=point == points[-1] or not options.chosen().needs)
        yield order, model


def quality_on_test(run: FileRun, model: Model, taken: Array) -> float:
    """A fixed model is judged by a new last layer, fitted on its reference and the labels so far."""
    kind, corpus, rows = run.target.kind, run.corpus, run.with_labels(run.target, run.labelled, taken, run.reference)
    if run.fixed and {"probs", "activations"} <= model.offers:
        corpus = replace(corpus, given=model.activations(np.arange(len(corpus.keys))))
        model = kind.fit(corpus, corpus.encoder, TrainingSet(rows, run.codes[rows], run.pool, quick=True)) or model
    if "model" not in model.offers and len(rows):  # with labels of one class, the only answer is that class
        model = kind.fit(corpus, corpus.encoder, TrainingSet(rows, run.codes[rows], rows, quick=True)) or model
    answers = model.answers(run.test)[0] if "model" in model.offers else [""] * len(run.test)
    return kind.metrics[0].of(answers, run.names(run.target, run.test))


def failures(run: FileRun, order: Array) -> Array:
    """Whether each task in `order` shows a failure of the fixed model. Junk never does, and a repeat counts once."""
    labels = run.target.kind.names(np.maximum(run.codes[order], 0))
    return np.asarray(~junk(run, order) & (run.target.kind.credit(run.train().answers(order)[0], labels) < 1))


def junk(run: FileRun, order: Array) -> Array:
    """Whether each task in `order` wastes a label: it has none to give, or it repeats an earlier one."""
    return ~np.isin(order, run.with_labels(run.target, order))


def boxes_drawn(run: FileRun, order: Array) -> Array:
    """How many boxes the label of each task in `order` has. A repeat has to be drawn again."""
    labels = run.target.kind.names(np.maximum(codes := run.codes[order], 0))
    return np.where(codes >= 0, [len(as_boxes(label)) for label in labels], 0)
