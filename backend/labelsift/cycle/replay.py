"""Replay labelling on a labelled set, through the stages that a project runs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from labelsift.cycle import ranking
from labelsift.cycle.screen import screen
from labelsift.cycle.study import Study
from labelsift.models.corpus import Corpus
from labelsift.models.sources import HeadModel, Untrained
from labelsift.options import RankOptions
from labelsift.types import Array


def replay(study: Study, options: RankOptions, *, points: list[int], seed: int) -> Iterator[tuple[Array, Untrained]]:
    """At each of `points` labels spent: the whole pool in the order taken and to be taken, and the model then."""
    order, spent = np.random.default_rng(seed).permutation(study.rows["pool"]), 0
    labelled, basis = study.rows["labeled"], 0
    model = study.train(labelled)
    learns = study.fixed is None or options.chosen(own_model=True).learns or not len(study.rows["reference"])
    for point in points:
        if learns or not spent:
            count = len(study.with_labels(labelled))
            basis = ranking.settled(basis, count, len(study.rows["reference"])) if spent else count
            skipped = order[:spent][study.labels[order[:spent]] < 0]
            outputs = study.outputs(model, order[spent:], labelled, seed, skipped=skipped, recent=count - basis)
            outputs = replace(
                outputs, places=point - spent if study.fixed is None else max(outputs.places, point - spent)
            )
            screened = screen(outputs, options)
            positions = [*ranking.select(outputs, screened, options).order, *screened.flags]
            order = np.concatenate([order[:spent], order[spent:][positions]])
        spent, labelled = point, np.concatenate([study.rows["labeled"], order[:point]])
        model = study.train(labelled)
        yield order, model


def quality_on_test(study: Study, model: Untrained, taken: Array) -> float:
    """A fixed model is judged by a new last layer, fitted on its reference and the labels so far."""
    test = study.rows["test"][study.labels[study.rows["test"]] >= 0]
    rows = study.with_labels(np.concatenate([study.rows["labeled"], taken, study.rows["reference"]]))
    if study.fixed is not None and "activations" in model.offers:
        everything = np.arange(len(study.labels))
        corpus: Corpus = replace(study.corpus, given=model.activations(everything))
        head = study.kind.fit(corpus, rows, study.labels[rows], around=study.rows["pool"])
        model = HeadModel(corpus, head, corpus.encoder) if head else model
    if "model" in model.offers:
        probs = model.probs(test)
    else:  # with labels of one class, the only answer is that class
        probs = np.tile(np.bincount(study.labels[rows], minlength=len(study.kind.classes)), (len(test), 1))
    return float(study.kind.credit(probs, study.labels[test]).mean())


def failures(study: Study, order: Array) -> Array:
    """Whether each task in `order` shows a failure of the fixed model. Junk never does, and a repeat counts once."""
    assert study.fixed is not None
    return np.asarray(~junk(study, order) & (study.kind.credit(study.fixed.probs(order), study.labels[order]) < 1))


def junk(study: Study, order: Array) -> Array:
    """Whether each task in `order` wastes a label: it has none to give, or it repeats an earlier one."""
    return ~np.isin(order, study.with_labels(order))
