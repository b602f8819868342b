"""Judge votes by what the other labels say: which look wrong, and how often each annotator's do."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from labelsift import compute
from labelsift.compute.vectors import at_most, main_directions, unit
from labelsift.core import Array
from labelsift.evaluation.careful import left_out, pooled
from labelsift.evaluation.label_issues import LabelIssue, unlikely_label
from labelsift.evaluation.slips import SlipRate, chances_of_slips, rates_of_choices, rates_of_doubts
from labelsift.models.base import Model
from labelsift.models.embedder import Embedder
from labelsift.models.names import Names, class_phrases
from labelsift.models.neighbourhoods import CROWD, FEWEST, MOST_LABELS, NEIGHBOURS, SAMPLE
from labelsift.pipeline.dataset import Dataset, Target

LISTED = 0.4  # the chance of a slip from which a label is worth a look
SECONDED = 0.1  # the same, if its neighbours speak against it too
PENALTIES = (0.7, 6.0)  # of the ridge regressions. Fine distinctions need the first, and noisy classes the second
WIDTHS = (8, 16, 32, 96)  # counts of the pool's main directions. Few labels can be fitted well on few of them
COMPARED = 3000  # the latest votes by which annotators are compared, where labels are more than a choice


class Cast(NamedTuple):
    """One vote."""

    position: int
    """Of its task, among the rows that are judged."""
    voter: int
    """Negative if not known."""
    label: str
    right: bool = False
    """Someone has looked, and stands by it."""


class Judgement(NamedTuple):
    issues: list[LabelIssue]
    """The likeliest to be wrong first."""
    rates: Mapping[int, SlipRate]


def judge(
    data: Dataset, target: Target, model: Model, rows: Array, votes: Sequence[Cast], *, spoiled: bool = False
) -> Judgement:
    """`votes` are in the order of `rows`. A row may be without a label, if its votes are tied.

    Labels are `spoiled` if so many are wrong that they cannot judge each other. The model is then from before them.
    """
    codes = data.labels[target][rows]
    labelled = np.flatnonzero(codes >= 0)
    issues = target.kind.label_issues(model, rows[labelled], codes[labelled])
    issues = [one._replace(position=int(labelled[one.position])) for one in issues]
    if "probs" in model.offers:
        found = _of_choices(data, target, model, rows, votes, issues, spoiled=spoiled)
    else:
        found = _of_others(data, target, model, rows, votes, issues)
    return found._replace(issues=sorted(found.issues, key=lambda one: -one.score))


def views_of(data: Dataset, target: Target, model: Model, rows: Array) -> list[Array]:
    """Several sets of scores for each row and class, each made without that row's label.

    The model's own are out of fold, so they lack a third of the labels. Ridge regressions lack only the one. While
    labels are few, each task is also read with its neighbours in the pool and along the pool's main directions, and
    likened to the classes' names. Beside a user's model that is left out, since the pool may not have been encoded.
    """
    codes, pool, corpus = data.labels[target][rows], data.training_set(target).pool, model.corpus
    embeddings, views = model.embeddings(rows), [np.log(model.held_out(rows, codes) + 1e-6)]
    if len(rows) > MOST_LABELS or not len(pool) or not target.source.learns:
        return [*views, left_out(unit(embeddings, embeddings.mean(0)), codes, len(model.classes), PENALTIES[0])]
    around = model.embeddings(sample := pool[at_most(len(pool), SAMPLE, 0)])
    features = [unit(embeddings, centre := around.mean(0))]
    around = unit(around, centre)
    if (count := min(NEIGHBOURS, len(sample) // (CROWD * len(model.classes)))) >= FEWEST and not corpus.inputs:
        near = compute.nearest(features[0], around, count + 1, device=corpus.device)[1]
        features.append(unit(features[0] + sum(around[column] for column in near.T) / count))
    views += [left_out(one, codes, len(model.classes), penalty) for one in features for penalty in PENALTIES]
    axes = main_directions(around, max(WIDTHS), 0)
    views += [
        left_out(unit(features[0] @ axes[:, :width]), codes, len(model.classes), PENALTIES[0]) for width in WIDTHS
    ]
    names = Names.of(corpus, Embedder(corpus.encoder), class_phrases(model.classes, target.kind.hints), sample, centre)
    return views if names is None else [*views, features[-1] @ names.directions.T]


def _in_use(codes: Array, held_out: Array) -> Array:
    """The classes that a person or the model has given. Were slips spread over unused ones too, few would show."""
    used = np.union1d(codes, held_out.argmax(1))
    return used if len(used) > 1 else np.arange(held_out.shape[1])


def _careful(views: list[Array], places: Array, codes: Array) -> Array:
    """For each vote, the chance of each class by the other labels, and by the other votes on its task."""
    tally, views = np.zeros(views[0].shape), [view[places] for view in views]
    if len(np.unique(places)) < len(places):
        np.add.at(tally, places, own := np.eye(tally.shape[1])[codes])
        views.append(tally[places] - own)
    return pooled(views, codes)


def _of_choices(
    data: Dataset,
    target: Target,
    model: Model,
    rows: Array,
    votes: Sequence[Cast],
    issues: list[LabelIssue],
    *,
    spoiled: bool,
) -> Judgement:
    """A label is listed if it is likely enough to be a slip. Those that are among the kind's `issues` come first.

    That chance goes by the low end of its annotator's rate, or the first few labels would be doubted at random.
    """
    codes = target.kind.codes([one.label for one in votes])
    votes, codes = [one for one, code in zip(votes, codes, strict=True) if code >= 0], codes[codes >= 0]
    places, people = np.array([(one.position, max(one.voter, 0)) for one in votes]).T
    standing = np.flatnonzero(codes == data.labels[target][rows[places]])
    views = [model.held_out(rows, data.labels[target][rows])] if spoiled else views_of(data, target, model, rows)
    used = _in_use(codes, views[0])
    classes = tuple(model.classes[code] for code in used)
    views, codes = [view[:, used] for view in views], np.searchsorted(used, codes)
    probs = (views[0] / views[0].sum(1, keepdims=True))[places] if spoiled else _careful(views, places, codes)
    rates = rates_of_choices(probs, codes, people, np.array([one.right for one in votes]))
    usual = np.median([one.low for one in rates.values()] or [0])
    chances = chances_of_slips(probs, codes, np.array([rates[one].low if one in rates else usual for one in people]))
    surest = {int(places[n]): n for n in standing[np.argsort(-chances[standing])]}
    likely = {place: n for place, n in surest.items() if chances[n] >= LISTED and probs[n].argmax() != codes[n]}
    issues = [one for one in issues if one.position in surest and chances[surest[one.position]] >= SECONDED]
    for place in sorted(likely.keys() - {one.position for one in issues}):
        n = likely[place]
        issues.append(unlikely_label(place, float(chances[n]), probs[n], codes[n], classes))
    return Judgement(issues, rates)


def _of_others(
    data: Dataset, target: Target, model: Model, rows: Array, votes: Sequence[Cast], issues: list[LabelIssue]
) -> Judgement:
    """A vote looks wrong if it gave a label that does, or if it lost to votes for a label that does not."""
    codes = data.labels[target][rows]
    votes = [one for one in votes[-COMPARED:] if codes[one.position] >= 0]
    if not votes:
        return Judgement(issues, {})
    places, people = np.array([(one.position, max(one.voter, 0)) for one in votes]).T
    stands = target.kind.credit([one.label for one in votes], target.kind.names(codes[places])) >= 1
    doubted = (stands == np.isin(places, [one.position for one in issues])) & [not one.right for one in votes]
    if not (told := np.isin(places, places[stands])).any():  # a compromise or a correction blames nobody
        return Judgement(issues, {})
    places, people, shared = places[told], people[told], (np.bincount(places)[places] > 1)[told]
    ease = np.nan_to_num(model.answers(rows[places])[1]) if len(set(people)) > 1 else np.zeros(len(places))
    return Judgement(issues, rates_of_doubts(doubted[told], ease, shared, people))
