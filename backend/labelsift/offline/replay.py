"""Replay labelling on a labelled set, through the stages that a project runs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from labelsift.core.types import Array
from labelsift.kinds.base import TrainingSet
from labelsift.media.corpus import Corpus
from labelsift.models.base import Model
from labelsift.offline.file_run import FileRun
from labelsift.options import RankOptions
from labelsift.pipeline import ranking
from labelsift.pipeline.screen import screen


def replay(file_run: FileRun, options: RankOptions, *, points: list[int], seed: int) -> Iterator[tuple[Array, Model]]:
    """At each of `points` labels spent: the whole pool in the order taken and to be taken, and the model then."""
    order, spent = np.random.default_rng(seed).permutation(file_run.rows["pool"]), 0
    labelled, basis = file_run.rows["labeled"], 0
    model = file_run.train(labelled)
    learns = file_run.fixed is None or options.chosen(own_model=True).learns or not len(file_run.rows["reference"])
    for point in points:
        if learns or not spent:
            count = len(file_run.with_labels(labelled))
            basis = ranking.settled(basis, count, len(file_run.rows["reference"])) if spent else count
            skipped = order[:spent][file_run.labels[order[:spent]] < 0]
            outputs = file_run.outputs(model, order[spent:], labelled, seed, skipped=skipped, recent=count - basis)
            outputs = replace(
                outputs, places=point - spent if file_run.fixed is None else max(outputs.places, point - spent)
            )
            screened = screen(outputs, options)
            positions = [*ranking.select(outputs, screened, options).order, *screened.flags]
            order = np.concatenate([order[:spent], order[spent:][positions]])
        spent, labelled = point, np.concatenate([file_run.rows["labeled"], order[:point]])
        model = file_run.train(labelled, quick=point == points[-1] or not options.chosen().needs)
        yield order, model


def quality_on_test(file_run: FileRun, model: Model, taken: Array) -> float:
    """A fixed model is judged by a new last layer, fitted on its reference and the labels so far."""
    test = file_run.rows["test"][file_run.labels[file_run.rows["test"]] >= 0]
    rows = file_run.with_labels(np.concatenate([file_run.rows["labeled"], taken, file_run.rows["reference"]]))
    if file_run.fixed is not None and {"probs", "activations"} <= model.offers:
        everything = np.arange(len(file_run.labels))
        corpus: Corpus = replace(file_run.corpus, given=model.activations(everything))
        model = (
            file_run.kind.fit(
                corpus, TrainingSet(rows, file_run.labels[rows], file_run.rows["pool"], corpus.encoder, quick=True)
            )
            or model
        )
    if "model" not in model.offers and len(rows):  # with labels of one class, the only answer is that class
        model = (
            file_run.kind.fit(
                file_run.corpus, TrainingSet(rows, file_run.labels[rows], rows, file_run.corpus.encoder, quick=True)
            )
            or model
        )
    answers = model.answers(test)[0] if "model" in model.offers else [""] * len(test)
    return file_run.kind.metrics[0].of(answers, file_run.kind.names(file_run.labels[test]))


def failures(file_run: FileRun, order: Array) -> Array:
    """Whether each task in `order` shows a failure of the fixed model. Junk never does, and a repeat counts once."""
    assert file_run.fixed is not None
    labels = file_run.kind.names(np.maximum(file_run.labels[order], 0))
    return np.asarray(~junk(file_run, order) & (file_run.kind.credit(file_run.fixed.answers(order)[0], labels) < 1))


def junk(file_run: FileRun, order: Array) -> Array:
    """Whether each task in `order` wastes a label: it has none to give, or it repeats an earlier one."""
    return ~np.isin(order, file_run.with_labels(order))
