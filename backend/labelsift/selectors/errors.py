"""The most failures per label: a blend of signals, learned from where the model turned out wrong.

It starts as a fixed blend, and moves away from that as far as the labels justify.
"""

import numpy as np
from pydantic import Field

from labelsift.core import Array, Options
from labelsift.outputs import Outputs, Predictions, Scores, declare
from labelsift.selectors import coverage
from labelsift.selectors.base import Selector, within_reach
from labelsift.selectors.prelabel_signals import prelabel_signals
from labelsift.selectors.signals import gather_signals, unit_signals
from labelsift.selectors.uncertainty import hesitation

FIXED_BLEND = {"own": 0.8, "nns": 0.6, "votes": 0.1, "distance": 0.2, "second": 0.6, "dsa": 0.1}
PRELABEL_BLEND = {"score": 0.8, "peers": 0.6, "votes": 0.6, "model": 1.5}
UNIT_BLEND = (1.0, 0.1, 0.5, 0.1)
TRUSTED_PER_CLASS = 20  # with this many labels a class, signals that rest on labels get half their weight


class ErrorsOptions(Options):
    caution: float = Field(5.0, gt=0, le=1e6, description="Higher stays nearer to the fixed blend.")


def fit_blend(signals: Array, wrong: Array, start: Array, *, caution: float) -> Array:
    """Logistic weights that predict `wrong`, drawn towards `start`.

    None may be negative: labelled tasks were picked for high signals, so among them a good signal can look reversed.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    def loss(guess: Array) -> tuple[float, Array]:
        logits, away = signals @ guess[1:] + guess[0], guess[1:] - start
        residual = expit(logits) - wrong
        value = (np.logaddexp(0, logits) - wrong * logits).sum() + caution * (away @ away) / 2
        return value, np.concatenate([[residual.sum()], signals.T @ residual + caution * away])

    bounds = [(None, None)] + [(0, None)] * len(start)
    return np.asarray(minimize(loss, np.concatenate([[0], start]), jac=True, bounds=bounds).x[1:])


@declare(Selector, ErrorsOptions, needs=("model", "parts"), learns=True, tests_prelabels=True)
def errors(outputs: Outputs, options: ErrorsOptions) -> Scores:
    """The most failures per label: learns which signs give this model's errors away."""
    if outputs.predictions is not None and "prelabels" in outputs.offers:
        return _score_prelabelled(outputs, outputs.predictions, options)
    if "probs" not in outputs.offers:
        return _score_units(outputs, options)
    found, size = gather_signals(outputs), len(outputs.pool)
    signals = np.column_stack(list(found.columns.values())).astype(np.float64)
    kinds = [name.partition(":")[0] for name in found.columns]
    trust = _trust(outputs)
    weights = np.array([FIXED_BLEND[kind] * (1 if kind in ("own", "nns") else trust) for kind in kinds])
    wrong = found.predicted[size:] != outputs.labelled.labels

    def reason(row: int) -> str:
        if found.votes is None:
            return hesitation(outputs, row)
        counts = np.bincount(found.votes[row])
        most = outputs.classes[counts.argmax()]
        return f"{outputs.says(row)}, {counts.max()} of {counts.sum()} labelled neighbours are {most}"

    return Scores(_blended(signals, wrong, weights, options), reason)


def _score_prelabelled(outputs: Outputs, theirs: Predictions, options: ErrorsOptions) -> Scores:
    """Tasks that lack a pre-label are ranked by `coverage`, and spread evenly among the others."""
    has = theirs.answered[outputs.pool.rows]
    if has.all():
        return _score_prelabels(outputs, theirs, options)
    if not has.any():
        return _score_bare(outputs)
    tested = _score_prelabels(outputs.within(np.flatnonzero(has)), theirs, options)
    bare = _score_bare(outputs.within(np.flatnonzero(~has)))
    values, places = np.zeros(len(has)), np.where(has, has.cumsum(), (~has).cumsum()) - 1
    for which, part in ((has, tested), (~has, bare)):
        values[which] = 1 - np.argsort(np.argsort(-part.values, kind="stable")) / which.sum()
    return Scores(values, lambda row: (tested if has[row] else bare).reason(places.item(row)))


def _score_bare(outputs: Outputs) -> Scores:
    if "embeddings" not in outputs.offers:
        return Scores(np.random.default_rng(outputs.seed).random(len(outputs.pool)), lambda row: "it has no pre-label")
    return within_reach(lambda part: coverage.coverage.score(part, coverage.CoverageOptions()), outputs)


def _score_prelabels(outputs: Outputs, theirs: Predictions, options: ErrorsOptions) -> Scores:
    found, rows = prelabel_signals(outputs, theirs), outputs.pool.rows
    signals = np.column_stack(list(found.columns.values())).astype(np.float64)
    weights = [PRELABEL_BLEND[name] * (_trust(outputs) if name == "model" else 1) for name in found.columns]
    values = _blended(signals, found.wrong, np.array(weights), options)
    values += 1e-9 * np.random.default_rng(outputs.seed).random(len(rows))  # ties would follow the order of import
    values[theirs.strays[rows]] = values.max() + 1

    def reason(row: int) -> str:
        rival = found.rivals.item(row)
        lean = f"; similar tasks lean to {outputs.classes[rival]}" if rival >= 0 else ""
        return theirs.says(rows.item(row), outputs.readable) + lean

    return Scores(values, reason)


def _trust(outputs: Outputs) -> float:
    return len(outputs.known) / (len(outputs.known) + TRUSTED_PER_CLASS * max(len(outputs.classes), 1))


def _score_units(outputs: Outputs, options: ErrorsOptions) -> Scores:
    """For answers of several units. The blend is learned only for a user's model: our head has seen the labels."""
    if outputs.own_model and len(outputs.labelled):
        tasks, wrong = outputs.pool + outputs.labelled, outputs.wrong()
    else:
        tasks, wrong = outputs.pool, np.zeros(0, bool)
    return Scores(_blended(unit_signals(tasks), wrong, np.array(UNIT_BLEND), options), outputs.says)


def _blended(signals: Array, wrong: Array, weights: Array, options: ErrorsOptions) -> Array:
    """A value for each task of the pool. The last rows of `signals` are the labelled tasks, which `wrong` describes."""
    signals, size = (signals - signals.mean(0)) / np.maximum(signals.std(0), 1e-6), len(signals) - len(wrong)
    if wrong.any() and not wrong.all():
        weights = fit_blend(signals[size:], wrong, weights, caution=options.caution)
    return np.asarray(signals[:size] @ np.maximum(weights, 1e-3))
