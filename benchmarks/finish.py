"""Finishing a pool: how often the model's labels break the bound, and how much people label.

    python -m benchmarks.finish [SET ...]

Labelling is simulated from the sets' own labels, with the screen off. Each set has a few training runs, and each of
those is finished many times, with other checks. The decisions and the test are the product's, with its defaults.
"""

import argparse
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.common import print_table
from benchmarks.finish_runs import TrainingRun, training_run
from labelsift import options
from labelsift.evaluation.certify import Frozen, Seen, risk_of
from labelsift.evaluation.finishing import Training, advance, forecast, track_record
from labelsift.evaluation.forecast import Calibration

SETS = {
    "clothing": "clothing/clothing.zip",
    "banking77": "banking77/train.jsonl.gz",
    "ag_news": "ag_news/train.jsonl.gz",
}
BOUNDS = (0.02, 0.05, 0.1)
BATCH = options.parse({}).after_labels  # between two cycles


@dataclass(frozen=True)
class Outcome:
    """Counts of tasks. `by_model` is 0 if it declined."""

    tasks: int
    training: int = 0
    checks: int = 0
    by_model: int = 0
    errors: int = 0
    foreseen: int = 0
    """What the forecast said of people's work in all, when the model was frozen."""


def record_at(run: TrainingRun, step: int) -> Calibration:
    """Each batch was answered by the model before it."""
    dealt = np.arange(run.spent[0], run.spent[step])
    models, tasks = np.searchsorted(run.spent, dealt, "right") - 1, run.order[dealt]
    models, tasks = models[~run.audit[tasks]], tasks[~run.audit[tasks]]
    return track_record(run.confidences[models, tasks], run.wrong[models, tasks])


@cache
def train(run: TrainingRun, bound: float, risk: float, fewest: int) -> tuple[int, int, int]:
    """The step at which a model is frozen, its count of labels, and the work that is foreseen. The last has to do."""
    training, classes = Training(fewest=fewest), len(np.unique(run.classes))
    for step, spent in enumerate(run.spent):
        labels = int((~run.audit[run.order[:spent]]).sum())
        now = forecast(run.confidences[step, run.order[spent:]], record_at(run, step), bound, risk)
        if training.decide(now, labels, classes, learns=step < len(run.spent) - 1) == "freeze":
            break
    return step, labels, now.work


def finish(run: TrainingRun, bound: float, random: np.random.Generator) -> Outcome:
    done, attempts, fewest, checks = np.zeros(len(run.order), bool), 0, 0, 0
    while True:
        step, labels, work = train(run, bound, risk_of(attempts), fewest)
        done[run.order[: run.spent[step]]] = True
        tasks, training = np.flatnonzero(~done), int(done.sum())
        frozen = Frozen.of(run.confidences[step, tasks], random.permutation(len(tasks)), risk_of(attempts))
        wrong, waiting, record = run.wrong[step, tasks], np.ones(len(tasks), bool), record_at(run, step)
        trained_on = labels if step < len(run.spent) - 1 else None
        while True:
            seen = Seen(waiting, ~waiting & ~wrong, ~waiting & wrong, np.zeros(len(tasks), bool))
            verdict = advance(frozen, seen, record, bound, certified=False, trained_on=trained_on)
            if verdict.state != "checking":
                break
            by_hand = np.flatnonzero(waiting & ~frozen.candidates(seen))
            by_hand = by_hand[np.argsort(frozen.confidences[by_hand])]
            waiting[np.concatenate([by_hand, frozen.upcoming[: verdict.checks_left]])[:BATCH]] = False
        checks += len(frozen.checks)
        if verdict.state == "certified":
            ours = frozen.candidates(seen)
            return Outcome(len(done), training, checks, int(ours.sum()), int(wrong[ours].sum()), training + work)
        if verdict.state == "declined":
            return Outcome(len(done))
        done[tasks[~waiting]], attempts, fewest = True, attempts + 1, 2 * labels


def summary(outcomes: list[Outcome], bound: float) -> list[str]:
    """A finish that declines leaves every task to people, and counts so."""
    people, ended = [1 - one.by_model / one.tasks for one in outcomes], [one for one in outcomes if one.by_model]
    broken = sum(one.errors > bound * one.by_model for one in ended)
    cells = [f"{broken} of {len(outcomes)}", str(len(outcomes) - len(ended))]
    cells.append("{:.1%} ({:.0%} to {:.0%})".format(np.mean(people), *np.quantile(people, [0.05, 0.95])))
    if not ended:
        return cells + ["-"] * 4
    figures = [(one.foreseen / one.tasks, one.training, one.checks, one.errors / one.by_model) for one in ended]
    return cells + "{:.1%} {:,.0f} {:,.0f} {:.1%}".format(*np.mean(figures, 0)).split()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=f"Of: {', '.join(SETS)}.")
    parser.add_argument("--runs", type=int, nargs="+", default=[1, 2, 3], help="Run 0 chose the settings.")
    parser.add_argument("--draws", type=int, default=100, help="How often each run is finished.")
    parser.add_argument("--tasks", type=int, help="Take a random part of each set.")
    chosen = parser.parse_args()

    def row(name: str, bound: float) -> list[str]:
        runs = {seed: training_run(SETS[name], seed, chosen.tasks) for seed in chosen.runs}
        draws = [(run, np.random.default_rng([seed, n])) for seed, run in runs.items() for n in range(chosen.draws)]
        return [name, f"{bound:.0%}", *summary([finish(run, bound, random) for run, random in draws], bound)]

    print_table(
        ["Set", "Bound", "Broken", "Declined", "By people", "Foreseen", "Training", "Checks", "Model's errors"],
        (row(name, bound) for name in chosen.sets for bound in BOUNDS),
    )


if __name__ == "__main__":
    main()
