"""Topics in five languages, at 100 simulated labels and with the default settings.

SIB-200 has the same sentences in each language, and its splits keep a sentence on one side in all of them. The mixed
pool has each training sentence once, in the languages by turns, and is tested in all five.
"""

import gzip
import json
from collections.abc import Iterator
from typing import Any

import labelsift
from benchmarks.common import data_file, print_table

FILES = {
    "English": "eng_Latn",
    "German": "deu_Latn",
    "Chinese": "zho_Hans",
    "Arabic": "arb_Arab",
    "Swahili": "swh_Latn",
}
LABELS, BATCH = 100, 25
Rows = list[dict[str, Any]]


def split(name: str) -> tuple[Rows, Rows]:
    """The training sentences, and all the others."""
    with gzip.open(data_file(f"sib200/{name}.jsonl.gz"), "rt") as file:
        rows = sorted(map(json.loads, file), key=lambda row: row["id"])
    return [row for row in rows if row["split"] == "train"], [row for row in rows if row["split"] != "train"]


def as_data(rows: Rows) -> labelsift.Data:
    return labelsift.Data(texts=[row["text"] for row in rows], labels=[row["label"] for row in rows])


def rows() -> Iterator[list[object]]:
    sets = {language: split(name) for language, name in FILES.items()}
    pools, tests = zip(*sets.values(), strict=True)
    mixed = [same[n % len(same)] for n, same in enumerate(zip(*pools, strict=True))]
    sets["All five"] = mixed, [row for test in tests for row in test]
    for language, sides in sets.items():
        result = labelsift.simulate(*map(as_data, sides), batch=BATCH, budget=LABELS, seeds=3)
        yield [language, *(f"{100 * curve[-1]:.1f}" for curve in (result.curves["coverage"], result.baseline))]


if __name__ == "__main__":
    print_table(["Pool", "Accuracy (%)", "In random order"], rows())
