"""The RTS paper's retraining experiment on MNIST/LeNet-5: points of accuracy gained on the new test set.

The epoch is chosen on held-back picks and reference tasks, never on that test set. Junk uses budget and gives no label.
Name pools as arguments to run only those.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import print_table, run_of
from benchmarks.variants import Experiment
from labelsift import options
from labelsift.models.finetune.loop import Split, fine_tune
from labelsift.offline.junk import WAYS
from labelsift.options import ProjectOptions
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select_for

SHARES = (0.025, 0.1)
# Selector, screened, and the paper's Table 6.
ROWS = [
    ("rts", False, "3.46 / 5.30"),
    ("gini", False, "2.13 / 3.59"),
    ("random", False, "2.00 / 3.54"),
    ("errors", True, ""),
    ("coverage", True, ""),
]


def gains(experiment: Experiment, pool: str) -> Iterator[list[float]]:
    file_run = run_of(experiment.model, pool=experiment.pools[pool], reference=experiment.reference)
    images, labels = torch.from_numpy(experiment.test.images)[:, None] / 255, torch.from_numpy(experiment.test.labels)

    @torch.no_grad()
    def accuracy(network: torch.nn.Module) -> float:
        return 100 * float(
            (torch.cat([network(part).argmax(1) for part in images.split(256)]) == labels).float().mean()
        )

    before, rows = accuracy(file_run.fixed.model.network.body), file_run.pool
    outputs = replace(file_run.outputs(file_run.fixed), places=round(SHARES[-1] * len(rows)))
    for selector, screened, _ in ROWS:
        chosen, found = options.for_ranking({"screen": screened}, selector), []
        order = rows[select_for(outputs, screen(outputs, chosen), chosen).order]
        for share in SHARES:
            picked = file_run.with_labels(file_run.target, order[: round(share * len(rows))])
            trainable = file_run.fixed.trainable(file_run.codes)
            split = Split.of(file_run.fixed.keys, picked, file_run.reference)
            with tempfile.TemporaryDirectory() as folder:
                fine_tune(trainable, split, Path(folder), epochs=ProjectOptions().finetune_epochs, rate=None, seed=0)
            found.append(accuracy(trainable.network.eval()) - before)
        yield [*found, before]


def rows(pools: list[str]) -> Iterator[list[object]]:
    experiment = Experiment()
    found = np.array([list(gains(experiment, pool)) for pool in pools])
    for n, (selector, screened, paper) in enumerate(ROWS):
        cells = (" / ".join(f"{gain:.2f}" for gain in part[:2]) for part in found[:, n])
        yield [f"{'screened ' * screened}`{selector}`", *cells, paper]
    yield ["accuracy before", *[f"{found[0, 0, 2]:.2f}"] * len(pools), "90.18"]


if __name__ == "__main__":
    pools = sys.argv[1:] or ["clean", *WAYS]
    print_table(["Gain at 2.5 / 10%", *pools, "Paper, mean of five pools"], rows(pools))
