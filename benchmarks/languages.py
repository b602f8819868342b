"""Topics in five languages, at 100 simulated labels and with the default settings.

SIB-200 has the same sentences in each language, and its splits keep a sentence on one side in all of them. The mixed
pool has each training sentence once, in the languages by turns, and is tested in all five.

`coverage` draws nothing at random on so small a pool, so its seeds agree. To show how much one run is worth, each seed
is also run on its own share of the pool.
"""

import gzip
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

import labelsift
from benchmarks.common import data_file, print_table, spread, take
from labelsift.media.text.choice import MULTILINGUAL_ENCODER

FILES = {
    "English": "eng_Latn",
    "German": "deu_Latn",
    "Chinese": "zho_Hans",
    "Arabic": "arb_Arab",
    "Swahili": "swh_Latn",
}
LABELS, BATCH, SEEDS, SHARE = 100, 25, 3, 0.9
Rows = list[dict[str, Any]]


def split(name: str) -> tuple[Rows, Rows]:
    """The training sentences, and all the others."""
    with gzip.open(data_file(f"sib200/{name}.jsonl.gz"), "rt") as file:
        rows = sorted(map(json.loads, file), key=lambda row: row["id"])
    return [row for row in rows if row["split"] == "train"], [row for row in rows if row["split"] != "train"]


def as_data(rows: Rows) -> labelsift.Data:
    return labelsift.Data(texts=[row["text"] for row in rows], labels=[row["label"] for row in rows])


def accuracies(pool: labelsift.Data, test: labelsift.Data, seeds: int, **options: Any) -> tuple[float, float]:
    """Of `coverage` and of the random order, in percent."""
    result = labelsift.simulate(pool, test, batch=BATCH, budget=LABELS, seeds=seeds, options=options)
    return 100 * result.curves["coverage"][-1], 100 * result.baseline[-1]


def share_of(pool: labelsift.Data, seed: int) -> labelsift.Data:
    return take(pool, np.random.default_rng(seed).permutation(len(pool))[: round(SHARE * len(pool))])


def rows() -> Iterator[list[object]]:
    sets = {language: split(name) for language, name in FILES.items()}
    pools, tests = zip(*sets.values(), strict=True)
    mixed = [same[n % len(same)] for n, same in enumerate(zip(*pools, strict=True))]
    sets["All five"] = mixed, [row for test in tests for row in test]
    for language, sides in sets.items():
        pool, test = map(as_data, sides)
        shares = zip(*(accuracies(share_of(pool, seed), test, 1, seed=seed) for seed in range(SEEDS)), strict=True)
        small, _ = accuracies(pool, test, 1, encoder=MULTILINGUAL_ENCODER)
        whole = (f"{accuracy:.1f}" for accuracy in (*accuracies(pool, test, SEEDS), small))
        yield [language, *(spread(accuracy, ".1f", np.mean) for accuracy in shares), *whole]


if __name__ == "__main__":
    sets = "A share for each seed", "In random order", "The whole pool", "In random order"
    print_table(["Accuracy (%)", *sets, "The whole pool, small multilingual encoder"], rows())
