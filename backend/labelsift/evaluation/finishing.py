"""The decisions of finishing a pool: when to freeze a model, where to put the threshold, and when to give up."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import BaseModel

from labelsift.core import Array
from labelsift.evaluation.certify import UNDRAWN, Frozen, Seen
from labelsift.evaluation.forecast import Calibration, Plan, best_stake, plan

FEWEST, FEWEST_A_CLASS = 50, 3  # with fewer labels, a model's confidence says little
LATEST, EARLIER_WEIGHT = 300, 0.3  # of the answers that earlier models gave, how many count, and for how much
SETTLED = 0.2  # training ends when the tasks to label by hand are fewer than this share of the labels so far
STALLED = 1.5  # or when the labels have grown by this factor without lessening the work in all
PATIENCE, PATIENCE_SHARE = 500, 0.25  # labels, or their share of the tasks, before a poor model is called too poor
HOPE = 0.5  # standard deviations. A threshold cannot come down again, so it is raised on a hopeful estimate
HEADROOM = 0.98  # a first pass must hold for this share of the bound, so that a few more labels do not undo it
EARLY = 0.2  # a model that fails gets more training, if its labels were fewer than this share of its tasks


def track_record(confidences: Array, wrong: Array) -> Calibration:
    """From what earlier models said of tasks that were then labelled, oldest first."""
    return Calibration.of(confidences[-LATEST:], wrong[-LATEST:], EARLIER_WEIGHT)


def forecast(confidences: Array, record: Calibration, max_error: float, risk: float) -> Plan:
    """For a model that gives these confidences, if it were frozen now."""
    rising = np.sort(confidences)
    return plan(rising, record.chances(rising)[0], max_error, risk)


def at_best(tasks: int, max_error: float, risk: float) -> Plan:
    """For a model that is never wrong."""
    return plan(np.ones(tasks), np.zeros(tasks), max_error, risk)


class Training(BaseModel):
    """Decides how long to train. Most of the selector's picks would need a person anyway, so they cost little."""

    fewest: int = 0
    """Labels that the next model needs, after an earlier one has failed."""
    totals: dict[int, int] = {}
    """By the count of labels, the forecast of people's work in all."""

    def decide(self, now: Plan, labels: int, classes: int, *, learns: bool) -> Literal["train", "freeze", "decline"]:
        """`learns` says whether more labels would change the model. To decline is not final."""
        if not learns:
            return "freeze" if now.is_worthwhile else "decline"
        if labels < max(FEWEST, FEWEST_A_CLASS * classes, self.fewest):
            return "train"
        if not now.is_worthwhile:
            return "decline" if labels >= min(PATIENCE, PATIENCE_SHARE * (labels + now.work)) else "train"
        before = max((count for count in self.totals if count * STALLED <= labels), default=None)
        stalled = before is not None and self.totals[before] <= labels + now.work and now.by_hand <= labels
        if labels >= 1.05 * max(self.totals, default=0):
            self.totals[labels] = labels + now.work
        return "freeze" if stalled or now.by_hand <= SETTLED * labels else "train"


@dataclass(frozen=True)
class Verdict:
    state: Literal["checking", "certified", "declined", "retrain"]
    checks_left: int = 0
    """About how many."""
    more_by_hand: int = 0
    """About how many candidates will yet go to people, as the threshold rises."""


def advance(
    frozen: Frozen, seen: Seen, record: Calibration, max_error: float, *, certified: bool, trained_on: int | None
) -> Verdict:
    """Take in the new checks, and test. Unless that passes, set the threshold and the stake for the next ones.

    `certified` says that it passed last time. `trained_on` counts the model's labels, if more would change it.
    """
    frozen.take_checks(seen)
    if frozen.passes(seen, max_error * (1 if certified else HEADROOM)):
        return Verdict("certified")
    # What is staked on a check may not depend on its label, so labels that came ahead of their turn are hidden.
    upcoming = frozen.draws == UNDRAWN
    seen = replace(seen, right=seen.right & ~upcoming, wrong=seen.wrong & ~upcoming)
    known = seen.right | seen.wrong | (~np.isnan(frozen.stakes) & ~seen.waiting)
    calibration = record + Calibration.of(frozen.confidences[known], ~seen.right[known])
    chances, spreads = calibration.chances(frozen.confidences)
    rising = np.flatnonzero(upcoming)[np.argsort(frozen.confidences[upcoming])]
    # Open checks are likely to be confirmed, and people will find the errors among the tasks that wait for them.
    to_find = np.where(seen.waiting & ~seen.barred & ~upcoming, chances, 0)
    expected = replace(seen, right=seen.right | seen.waiting, wrong=seen.wrong + to_find)
    counts = np.linspace(0, 1, 16) ** 2 * (chances[rising].sum() + max_error * len(rising))
    evidence = frozen.evidence(expected, counts)[:, -1]

    def planned(guesses: Array) -> Plan:
        sure, bound = frozen.confidences[rising], max_error * HEADROOM
        return plan(sure, guesses[rising], bound, frozen.risk, lambda errors: np.interp(errors, counts, evidence))

    likely, hopeful = planned(chances), planned(np.maximum(chances - HOPE * spreads, chances / 4))
    early = trained_on is not None and trained_on < EARLY * len(frozen.order)
    if not hopeful.is_worthwhile or (early and known.any() and hopeful.by_hand > 2 * (trained_on or 0)):
        return Verdict("retrain" if early else "declined")
    frozen.threshold = max(frozen.threshold, hopeful.threshold)
    frozen.leave_out(frozen.confidences < frozen.threshold)
    rate, staying = float(chances[frozen.upcoming].mean()), hopeful.by_model / (hopeful.by_model + hopeful.checks / 2)
    frozen.stake = float(best_stake(rate, rate + max(max_error - rate, 1e-6) * staying))
    shown = likely if likely.is_worthwhile else hopeful
    return Verdict("checking", shown.checks, max(shown.by_hand - hopeful.by_hand, 0))
