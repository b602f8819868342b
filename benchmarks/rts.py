"""Failure detection in the RTS paper's MNIST/LeNet-5 setting: 40,000 or 48,000 tasks against 60,000."""

from collections.abc import Iterator

import numpy as np

import labelsift
from benchmarks.common import print_table, timed
from benchmarks.variants import Experiment

SHARES = (0.025, 0.05, 0.1)
# Title, selector, screened, with labels, and the authors' mean over the five pools (from their repository).
ROWS = [
    ("`rts`", "rts", False, False, "53.6 / 49.1 / 39.8"),
    ("`gini`", "gini", False, False, "25.8 / 25.0 / 24.1"),
    ("`random`", "random", False, False, "8.6 / 8.7 / 8.8"),
    ("screened `errors`, no labels", "errors", True, False, ""),
    ("screened `errors`, 1,000 labels", "errors", True, True, ""),
]


def rows() -> Iterator[list[object]]:
    experiment = Experiment()
    for title, selector, screen, labelled, authors in ROWS:
        rates, seconds = [], []
        for pool in experiment.pools:
            ranking, took = timed(lambda: experiment.rank(pool, selector, screen=screen, labelled=labelled))  # noqa: B023
            failed = experiment.failed(pool, ranking)
            rates.append([100 * labelsift.detection_rate(failed, round(share * len(failed))) for share in SHARES])
            seconds.append(took)
        cells = (rates[0], np.mean(rates[1:], 0), np.min(rates[1:], 0), np.mean(rates, 0))
        yield [title, *(" / ".join(f"{rate:.1f}" for rate in cell) for cell in cells), authors, f"{max(seconds):.0f} s"]


if __name__ == "__main__":
    header = ["Failures in the first 2.5 / 5 / 10%", "Clean", "Polluted, mean", "Polluted, worst", "All five"]
    print_table([*header, "Authors', all five", "Slowest pool"], rows())
