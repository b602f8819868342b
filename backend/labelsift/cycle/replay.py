"""Replay labelling on a labelled set, through the stages that a project runs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from labelsift.cycle import ranking
from labelsift.cycle.screen import screen
from labelsift.cycle.study import Study
from labelsift.kinds.base import Lesson
from labelsift.models.corpus import Corpus
from labelsift.models.sources import Untrained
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
        model = study.train(labelled, quick=point == points[-1] or not options.chosen().needs)
        yield order, model


def quality_on_test(study: Study, model: Untrained, taken: Array) -> float:
    """A fixed model is judged by a new last layer, fitted on its reference and the labels so far."""
    test = study.rows["test"][study.labels[study.rows["test"]] >= 0]
    rows = study.with_labels(np.concatenate([study.rows["labeled"], taken, study.rows["reference"]]))
    if study.fixed is not None and {"probs", "activations"} <= model.offers:
        everything = np.arange(len(study.labels))
        corpus: Corpus = replace(study.corpus, given=model.activations(everything))
        model = (
            study.kind.fit(corpus, Lesson(rows, study.labels[rows], study.rows["pool"], corpus.encoder, quick=True))
            or model
        )
    if "model" not in model.offers and len(rows):  # with labels of one class, the only answer is that class
        model = (
            study.kind.fit(study.corpus, Lesson(rows, study.labels[rows], rows, study.corpus.encoder, quick=True))
            or model
        )
    answers = model.answers(test)[0] if "model" in model.offers else [""] * len(test)
    return study.kind.metrics[0].of(answers, study.kind.names(study.labels[test]))


def failures(study: Study, order: Array) -> Array:
    """Whether each task in `order` shows a failure of the fixed model. Junk never does, and a repeat counts once."""
    assert study.fixed is not None
    labels = study.kind.names(np.maximum(study.labels[order], 0))
    return np.asarray(~junk(study, order) & (study.kind.credit(study.fixed.answers(order)[0], labels) < 1))


def junk(study: Study, order: Array) -> Array:
    """Whether each task in `order` wastes a label: it has none to give, or it repeats an earlier one."""
    return ~np.isin(order, study.with_labels(order))
