"""Failure detection in the RTS paper's MNIST/LeNet-5 setting: 40,000 or 48,000 tasks against 60,000. See `--help`."""

from collections.abc import Iterator

import numpy as np

import labelsift
from benchmarks.common import print_table
from benchmarks.variants import Experiment, from_arguments

SHARES = (0.025, 0.05, 0.1)
# Title, selector, screened, with labels, and the authors' mean over the five pools (from their repository).
ROWS = {
    "rts": ("`rts`", "rts", False, False, "53.6 / 49.1 / 39.8"),
    "gini": ("`gini`", "gini", False, False, "25.8 / 25.0 / 24.1"),
    "random": ("`random`", "random", False, False, "8.6 / 8.7 / 8.8"),
    "unscreened": ("unscreened `errors`, no labels", "errors", False, False, ""),
    "screened": ("screened `errors`, no labels", "errors", True, False, ""),
    "labelled": ("screened `errors`, 1,000 labels", "errors", True, True, ""),
}


def rates(experiment: Experiment, name: str) -> Iterator[list[float]]:
    """For each pool, the percentage of failures in each share of its queue."""
    _, selector, screened, labelled, _ = ROWS[name]
    for pool in experiment.pools:
        failed = experiment.failed(experiment.queue(pool, selector, screened=screened, labelled=labelled))
        yield [100 * labelsift.detection_rate(failed, round(share * len(failed))) for share in SHARES]


def rows(experiments: list[Experiment], names: list[str]) -> Iterator[list[object]]:
    for name in names:
        (title, *_, authors), seeds = ROWS[name], np.array([list(rates(one, name)) for one in experiments])
        cells = (*seeds.mean(0), seeds.mean((0, 1)))
        by_seed = ", ".join(f"{rate:.1f}" for rate in seeds[:, 0, -1])
        yield [title, *(" / ".join(f"{rate:.1f}" for rate in cell) for cell in cells), authors, by_seed]


if __name__ == "__main__":
    experiments, names = from_arguments(list(ROWS))
    pools = experiments[0].pools
    header = ["Failures in the first 2.5 / 5 / 10%", *pools, "Mean", "Authors' mean", f"{pools[0]} at 10%, by seed"]
    print_table(header, rows(experiments, names))
