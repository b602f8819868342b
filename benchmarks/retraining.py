"""The RTS paper's retraining experiment on MNIST/LeNet-5: points of accuracy gained on the new test set.

The epoch is chosen on held-back picks and reference tasks, never on that test set. Junk uses budget and gives no label.
See `--help` for how to run only a part.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import print_table, spread
from benchmarks.variants import Experiment, from_arguments
from labelsift.models.finetune.loop import Split, fine_tune
from labelsift.options import ProjectOptions

SHARES = (0.025, 0.1)
# Screened, and the paper's Table 6.
ROWS = {
    "rts": (False, "3.46 / 5.30"),
    "gini": (False, "2.13 / 3.59"),
    "random": (False, "2.00 / 3.54"),
    "errors": (True, ""),
    "coverage": (True, ""),
}


@torch.no_grad()
def accuracy(experiment: Experiment, network: torch.nn.Module) -> float:
    images, labels = torch.from_numpy(experiment.test.images)[:, None] / 255, torch.from_numpy(experiment.test.labels)
    return 100 * float((torch.cat([network(part).argmax(1) for part in images.split(256)]) == labels).float().mean())


def retrained(experiment: Experiment, pool: str, selector: str) -> Iterator[float]:
    run, order = experiment.sets.run, experiment.queue(pool, selector, screened=ROWS[selector][0])
    for share in SHARES:
        picked = run.with_labels(run.target, order[: round(share * len(order))])
        trainable, split = run.fixed.trainable(run.codes), Split.of(run.fixed.keys, picked, run.reference)
        with tempfile.TemporaryDirectory() as folder:
            epochs = ProjectOptions().finetune_epochs
            fine_tune(trainable, split, Path(folder), epochs=epochs, rate=None, seed=experiment.seed)
        yield accuracy(experiment, trainable.network.eval())


def rows(experiments: list[Experiment], selectors: list[str]) -> Iterator[list[object]]:
    first = experiments[0]
    before = accuracy(first, first.sets.run.fixed.model.network.body)
    for selector in selectors:
        screened, paper = ROWS[selector]
        found = (np.array([list(retrained(one, pool, selector)) for one in experiments]) for pool in first.pools)
        cells = (" / ".join(spread(own, ".2f", np.mean) for own in seeds.T - before) for seeds in found)
        yield [f"{'screened ' * screened}`{selector}`", *cells, paper]
    yield ["accuracy before", *[f"{before:.2f}"] * len(first.pools), "90.18"]


if __name__ == "__main__":
    experiments, selectors = from_arguments(list(ROWS))
    header = ["Gain at 2.5 / 10%", *experiments[0].pools, "Paper, mean of five pools"]
    print_table(header, rows(experiments, selectors))
