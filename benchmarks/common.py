"""Where the benchmarks find their data and keep their caches, and how they print."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from labelsift import Outputs, options
from labelsift.core.settings import load_settings
from labelsift.core.types import no_progress
from labelsift.models.base import Model
from labelsift.offline.file_run import FileRun, prepare_run
from labelsift_connectors.files import Data, read_data
from labelsift_connectors.files.data import holding

T = TypeVar("T")
BESIDE = ("questions", "labels")
HOME = Path(os.environ.get("BENCHMARK_CACHE", Path.home() / ".cache" / "labelsift-benchmarks"))
os.environ["LABELSIFT_HOME"] = str(HOME)


def data_file(name: str) -> Path:
    file = Path(os.environ.get("BENCHMARK_DATA", "")) / name
    if not file.exists():
        sys.exit(f"{file} is missing. Set BENCHMARK_DATA to a folder laid out as docs/benchmarks.md describes.")
    return file.resolve()


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def spread(values: Sequence[float], form: str = ".0f", middle: Callable[[Sequence[float]], float] = np.median) -> str:
    return f"{middle(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, with each row printed as soon as it is known."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def load(name: str, limit: int | None = None) -> Data:
    """The first `limit` tasks of a data file. The benchmarks' image files are in random order."""
    data = read_data(data_file(name))
    return take(data, range(min(limit or len(data), len(data))))


def take(data: Data, rows: Iterable[int]) -> Data:
    rows = list(rows)
    columns = {name: getattr(data, name) for name in BESIDE}
    return Data(
        **holding([part._replace(values=[part.values[row] for row in rows]) for part in data.parts]),
        **{name: [column[row] for row in rows] for name, column in columns.items() if column is not None},
        class_names=data.class_names,
        kind=data.kind,
    )


def join(*sets: Data) -> Data:
    parts = [
        part._replace(values=[value for data in sets for value in data.parts[n].values])
        for n, part in enumerate(sets[0].parts)
    ]
    columns = {
        name: [item for data in sets for item in getattr(data, name)]
        for name in BESIDE
        if getattr(sets[0], name) is not None
    }
    return Data(**holding(parts), **columns, class_names=sets[0].class_names)


def run_of(model: str | None = None, class_map: str | None = None, **sets: Data) -> FileRun:
    """What `simulate` works on. The sets are `pool`, `labeled`, `reference` and `test`."""
    return prepare_run(
        sets,
        options.for_ranking({"model": model, "class_map": class_map}, None),
        load_settings(),
        no_progress,
        pool_labels=True,
    )


def train_on(run: FileRun, rows: np.ndarray, *, quick: bool = False) -> Model:
    return replace(run, labelled=rows).train(quick=quick)


def outputs_of(pool: Data, reference: Data, model: str) -> Outputs:
    """What `rank` hands to checks and selectors."""
    file_run = run_of(model, pool=pool, reference=reference)
    return file_run.outputs(file_run.fixed)
