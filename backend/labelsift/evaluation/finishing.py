"""The decisions of finishing a pool: when to freeze a model, where to put the threshold, and when to give up."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import BaseModel

from labelsift.core import Array
from labelsift.evaluation.certify import UNDRAWN, Frozen, Seen
from labelsift.evaluation.forecast import LEAST_STAKE, Calibration, Plan, best_stake, plan

FEWEST, FEWEST_A_CLASS = 50, 3  # with fewer labels, a model's confidence says little
LATEST, EARLIER_WEIGHT = 300, 0.05  # of the answers that earlier models gave, how many count, and for how much
SETTLED = 0.3  # training ends when the tasks to label by hand are fewer than this share of the labels so far
STALLED = 1.5  # or when the labels have grown by this factor without lessening the work in all
PATIENCE, PATIENCE_SHARE = 500, 0.25  # labels, or their share of the tasks, before a poor model is called too poor
HOPE = 1.0  # standard deviations. A threshold cannot come down again, so it is raised on a hopeful estimate
LAST_HOPE = 2.0  # before it gives up
TRIAL = 25  # a frozen model gets at least so many checks
HEADROOM = 0.98  # a first pass must hold for this share of the bound, so that a few more labels do not undo it
EARLY = 0.2  # a model that fails gets more training, if its labels were fewer than this share of its tasks


def track_record(confidences: Array, wrong: Array) -> Calibration:
    """From what earlier models said of tasks that were then labelled, oldest first."""
    return Calibration.of(confidences[-LATEST:], wrong[-LATEST:], EARLIER_WEIGHT)


def forecast(confidences: Array, record: Calibration, max_error: float, risk: float) -> Plan:
    """For a model that gives these confidences, if it were frozen now."""
    rising = np.sort(confidences)
    return _worth_trying(lambda guess: plan(rising, guess, max_error * HEADROOM, risk), *record.chances(rising), 0)


def _worth_trying(planned: Callable[[Array], Plan], chances: Array, spreads: Array, least_hope: float) -> Plan:
    """The least hopeful plan that is worthwhile. To try costs little where people would otherwise label every task."""
    for hope in dict.fromkeys((least_hope, HOPE, LAST_HOPE)):
        if (found := planned(np.maximum(chances - hope * spreads, chances / 4))).is_worthwhile:
            break
    return found


class Training(BaseModel):
    """Decides how long to train. Most of the selector's picks would need a person anyway, so they cost little."""

    fewest: int = 0
    """Labels that the next model needs, after an earlier one has failed."""
    totals: dict[int, int] = {}
    """By the count of labels, the forecast of people's work in all."""

    def decide(self, now: Plan, labels: int, classes: int, *, learns: bool) -> Literal["train", "freeze", "decline"]:
        """`learns` says whether more labels would change the model. To decline is not final."""
        if not learns:
            return "freeze"  # its confidence may be far off, and only checks can tell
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

    def planned(guess: Array) -> Plan:
        sure, bound = frozen.confidences[rising], max_error * HEADROOM
        return plan(sure, guess, bound, frozen.risk, lambda errors: np.interp(errors, counts, evidence))

    likely, hopeful = (_worth_trying(planned, chances[rising], spreads[rising], hope) for hope in (0, HOPE))
    early, to_try = trained_on is not None and trained_on < EARLY * len(frozen.order), TRIAL - len(frozen.checks)
    if not hopeful.is_worthwhile or (early and known.any() and hopeful.by_hand > 2 * (trained_on or 0)):
        if to_try <= 0 and (~expected.right[frozen.checks]).mean() < max_error / 2:  # the checks say otherwise
            to_try = TRIAL
        if not 0 < to_try < len(rising):
            return Verdict("retrain" if early else "declined")
        frozen.stake = frozen.stake or LEAST_STAKE
        return Verdict("checking", to_try, len(rising) - to_try)
    frozen.threshold = max(frozen.threshold, hopeful.threshold)
    frozen.leave_out(frozen.confidences < frozen.threshold)
    rate, staying = float(chances[frozen.upcoming].mean()), hopeful.by_model / (hopeful.by_model + hopeful.checks / 2)
    frozen.stake = float(best_stake(rate, rate + max(max_error - rate, 1e-6) * staying))
    return Verdict("checking", likely.checks, max(likely.by_hand - hopeful.by_hand, 0))


def why_not(confidences: Array, record: Calibration) -> str:
    """Why a model that gives these confidences is not worth freezing, and what would help."""
    rate = record.chances(np.sort(confidences)[len(confidences) // 2 :])[0].mean()
    return (
        f"Even on the half of the tasks where it is surest, the model is likely to be wrong on {rate:.1%}. Showing "
        "the bound would take so many checks that it would save next to no work. Allow more errors, or label on: "
        "each cycle of finishing looks again."
    )


def too_few_tasks(tasks: int, max_error: float, risk: float) -> str | None:
    """In words, if even a model that is never wrong would save next to no work."""
    if plan(np.ones(tasks), np.zeros(tasks), max_error * HEADROOM, risk).is_worthwhile:
        return None
    return f"With only {tasks:,} left, nearly all would be needed as checks. Label them, or allow more errors."
