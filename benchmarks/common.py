"""Where the benchmarks find their data and keep their caches, and how they print."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
HOME = Path(os.environ.get("BENCHMARK_CACHE", Path.home() / ".cache" / "labelsift-benchmarks"))


def data_file(name: str) -> Path:
    file = Path(os.environ.get("BENCHMARK_DATA", "")) / name
    if not file.exists():
        sys.exit(f"{file} is missing. Set BENCHMARK_DATA to a folder laid out as docs/benchmarks.md describes.")
    return file.resolve()


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, with each row printed as soon as it is known."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
