"""Where annotators overlap: who agrees with whom, and which label a disputed task gets."""

from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.careful import pooled
from labelsift.evaluation.reliability import weigh_votes
from labelsift.kinds import Kind
from labelsift.models.base import Model
from labelsift.pipeline.dataset import Dataset, Target
from labelsift.pipeline.slips import views_of
from labelsift.pipeline.train import train

Said = Mapping[int, str]
"""One task's labels, by voter."""
FEWEST_SHARED = 20  # training tasks with several votes. With fewer, nobody's reliability is known
CLEAR_ODDS = 3
LATEST = 20_000
OTHER_WAYS = 5  # where labels cannot be counted, a task is taken to have this many that nobody gave


def agreements(kind: Kind, tasks: Sequence[Said]) -> list[tuple[int, int, int, bool]]:
    """For each task and each pair of its voters, both ways round: its position, the two, and whether they agree."""
    pairs = [(n, one, other) for n, said in enumerate(tasks) for one, other in permutations(said, 2)]
    ours, theirs = [tasks[n][one] for n, one, _ in pairs], [tasks[n][other] for n, _, other in pairs]
    credits = kind.credit(ours, theirs).tolist() if pairs else []
    return [(*pair, credit >= 1) for pair, credit in zip(pairs, credits, strict=True)]


def settle(data: Dataset, target: Target, shared: Mapping[int, Said], audit: Array) -> dict[int, str]:
    """By row, labels for disputed tasks. `data` has the plain majority's, and `shared` the rows with several votes.

    Classes go by the annotators' reliability and by a model that has not met the task. A model never decides the label
    of a row that `audit` marks: there reliability must be clear by itself. For other kinds, it only breaks ties.
    """
    rows, tasks = np.array(list(shared), int), list(shared.values())
    disputed, teaches = np.array([len(set(said.values())) > 1 for said in tasks], bool), ~audit[rows]
    is_choice = "probs" in target.kind.offers
    if not is_choice:
        disputed &= data.labels[target][rows] < 0
    if teaches.sum() < FEWEST_SHARED or not disputed.any():
        return {}
    found = _by_reliability(target.kind, tasks, teaches)
    if is_choice and (disputed & teaches).any() and "probs" in (model := train(data, target)).offers:
        own = rows[teaches]
        voted = [dict(zip(shared[row], target.kind.codes([*shared[row].values()]), strict=True)) for row in own]
        probs = _expected(data, target, model, own)
        best, _ = weigh_votes(voted, np.ones(len(own)), probs.shape[1], probs)
        found |= dict(zip(np.flatnonzero(teaches).tolist(), target.kind.names(best), strict=True))
    return {int(rows[n]): label for n, label in found.items() if disputed[n]}


def _expected(data: Dataset, target: Target, model: Model, rows: Array) -> Array:
    """The chance of each class for these rows, by the labels of all the others."""
    known = np.concatenate([rows, np.setdiff1d(data.with_labels(target, data.labelled)[-LATEST:], rows)])
    return pooled(views_of(data, target, model, known), data.labels[target][known])[: len(rows)]


def _by_reliability(kind: Kind, tasks: Sequence[Said], teaches: Array) -> dict[int, str]:
    """By position, the labels that clearly outweigh the others."""
    voted = [{voter: place for place, voter in enumerate(said)} for said in tasks]
    for n, one, other, agree in agreements(kind, tasks):
        if agree:
            voted[n][one] = voted[n][other] = min(voted[n][one], voted[n][other])
    ways = len(kind.classes) if "probs" in kind.offers else OTHER_WAYS + max(map(len, tasks))
    best, odds = weigh_votes(voted, teaches, ways)
    return {n: list(tasks[n].values())[best[n]] for n in np.flatnonzero(odds >= CLEAR_ODDS).tolist()}
