"""Signs that a pre-label is wrong, for `errors`. In each, higher means more doubt.

Rows are the tasks of the pool that have a pre-label, and then the labelled ones, which are judged without their label.
"""

from dataclasses import dataclass

import numpy as np

from labelsift import compute
from labelsift.compute.vectors import compact
from labelsift.core import Array
from labelsift.outputs import Outputs, Predictions, Tasks
from labelsift.selectors.nns import neighbourhood
from labelsift.selectors.signals import TINY, VOTERS, WIDTH, lead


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
    columns, rivals = {"score": ndtri(theirs.doubt(tasks.rows))}, np.full(len(tasks), -1)
    said = theirs.members(answers)
    if "embeddings" in outputs.offers and len(tasks) > VOTERS and (said != said[0]).any():
        columns["peers"], rivals = _against_peers(outputs, tasks, said, theirs.members(labels))
    if "probs" in outputs.offers:
        held_out = [outputs.labelled.held_out[judged]] if len(judged) else []
        columns["model"] = lead(np.log(np.concatenate([outputs.pool.probs, *held_out]) + TINY), said.argmax(1))
    elif "model" in outputs.offers:
        held_back = outputs.held_back() if len(judged) else []
        ours = [*outputs.pool.answers[0], *(held_back[n] for n in judged)]
        columns["model"] = 1 - theirs.credit(answers, ours)
    return PrelabelSignals(columns, wrong, rivals)


def _against_peers(outputs: Outputs, tasks: Tasks, said: Array, labels: Array) -> tuple[Array, Array]:
    """How far what is said of similar tasks contradicts each pre-label. A label takes the place of its pre-label."""
    [vectors] = compact([tasks.embeddings], width=WIDTH, seed=outputs.seed)
    best = np.concatenate([said[: len(said) - len(labels)], labels])
    if (best.sum(1) == 1).mean() < 0.99:  # sets of classes, or the classes of spans
        around = neighbourhood(best.astype(np.float32), vectors, k=VOTERS, device=outputs.device)
        return abs(around - said).max(1), np.full(len(tasks), -1)
    _, scores = compute.kernel_scores(
        vectors[:1],
        vectors,
        best.argmax(1),
        classes=best.shape[1],
        left_out=len(tasks),
        seed=outputs.seed,
        device=outputs.device,
    )
    ahead = lead(scores, said.argmax(1))
    return ahead, np.where(ahead > 0, scores.argmax(1), -1)
