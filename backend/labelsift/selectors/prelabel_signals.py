"""Signs that a pre-label is wrong, for `errors`. In each, higher means more doubt.

Rows are the tasks of the pool that have a pre-label, and then the labelled ones, which are judged without their label.
"""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from labelsift import compute
from labelsift.compute.vectors import compact
from labelsift.core import Array
from labelsift.outputs import Outputs, Predictions, Tasks
from labelsift.selectors.nns import neighbourhood
from labelsift.selectors.signals import TINY, VOTERS, WIDTH, lead

SINGLE = 0.9  # where this share of the answers hold exactly one class, all are treated as single choices


@dataclass(frozen=True)
class PrelabelSignals:
    columns: dict[str, Array]
    wrong: Array
    """For the last rows: whether the label differs from the pre-label."""
    rivals: Array
    """For each row, the code of another class that similar tasks lean to, or −1."""


def prelabel_signals(outputs: Outputs, theirs: Predictions) -> PrelabelSignals:
    """Every task of the pool must have a pre-label."""
    from scipy.special import ndtri

    judged = np.flatnonzero(theirs.answered[outputs.labelled.rows])
    labelled = outputs.labelled.take(judged)
    tasks, labels = outputs.pool + labelled, theirs.names(labelled.labels)
    answers = theirs.answers[tasks.rows].tolist()
    wrong = theirs.credit(answers[len(outputs.pool) :], labels) < 1
    said, doubt = theirs.members(answers), theirs.doubt(tasks.rows)
    columns = {"score": ndtri(doubt)}
    rivals: Array = np.full(len(tasks), -1)
    if "embeddings" in outputs.offers and len(tasks) > VOTERS and (said != said[0]).any():
        found, rivals = _against_peers(outputs, tasks, said, theirs.members(labels), doubt)
        columns |= found
    if "probs" in outputs.offers:
        held_out = [outputs.labelled.held_out[judged]] if len(judged) else []
        columns["model"] = lead(np.log(np.concatenate([outputs.pool.probs, *held_out]) + TINY), said.argmax(1))
    elif "model" in outputs.offers:
        held_back = outputs.held_back() if len(judged) else []
        reached, size = outputs.reach(tasks.rows), len(outputs.pool)
        pool = outputs.pool if reached[:size].all() else outputs.pool.take(reached[:size])
        ours = [*pool.answers[0], *(held_back[n] for n in judged[reached[size:]])]
        differences = 1 - theirs.credit(list(compress(answers, reached)), ours)
        columns["model"] = np.full(len(tasks), differences.mean() if ours else 0.0)
        columns["model"][reached] = differences
    return PrelabelSignals(columns, wrong, rivals)


def _against_peers(
    outputs: Outputs, tasks: Tasks, said: Array, labels: Array, doubt: Array
) -> tuple[dict[str, Array], Array]:
    """How far what is said of similar tasks contradicts each pre-label. A label takes the place of its pre-label."""
    [vectors] = compact([tasks.embeddings], width=WIDTH, seed=outputs.seed)
    unlabelled, chosen = len(said) - len(labels), said.argmax(1)
    best = np.concatenate([said[:unlabelled], labels]).astype(np.float32)
    if (best.sum(1) == 1).mean() < SINGLE:
        around = neighbourhood(best, vectors, k=VOTERS, device=outputs.device)
        return {"peers": abs(around - said).max(1)}, np.full(len(tasks), -1)
    sure = np.concatenate([1 - doubt[:unlabelled], np.ones(len(labels))]).astype(np.float32)
    votes = neighbourhood(best * sure[:, None], vectors, k=VOTERS, device=outputs.device)
    _, scores = compute.kernel_scores(
        vectors[:1],
        vectors,
        best.argmax(1),
        classes=best.shape[1],
        left_out=len(tasks),
        seed=outputs.seed,
        device=outputs.device,
    )
    columns = {"peers": lead(scores, chosen), "votes": lead(np.log(votes + 0.5 / VOTERS), chosen)}
    return columns, np.where(columns["peers"] > 0, scores.argmax(1), -1)
