"""Accuracy per label on made-up PDFs: news items in eight layouts, labelled by their topic or by their look."""

import re
import textwrap
from collections.abc import Iterator

import numpy as np

from benchmarks.common import load, print_table, run_of, take
from benchmarks.learning import curve
from labelsift import Data
from labelsift.offline.replay import quality_on_test
from tests.support.recordings import pdf

POOL, TEST, LAYOUTS = 600, 300, 8
POINTS = (10, 25, 50, 100, 200)


def page(text: str, layout: int) -> bytes:
    """The layout sets the width of the lines, and the place, size and colour of a box."""
    lines = textwrap.wrap(re.sub(r"[^ -~]|[()\\]", " ", text), 30 + 4 * (layout % 3))
    colour = f"{layout / LAYOUTS:.2f} {3 * layout % LAYOUTS / LAYOUTS:.2f} 0.5 rg"
    box = f"{10 + 20 * layout} {215 - 170 * (layout % 2)} {30 + 10 * (layout % 4)} 30 re f"
    return pdf(f") Tj ET {colour} {box} 0 g BT /F 9 Tf 10 190 Td (" + ") Tj 0 -11 Td (".join(lines))


def accuracies() -> Iterator[list[object]]:
    news, layouts = load("ag_news/train.jsonl.gz"), np.random.default_rng(0).integers(LAYOUTS, size=POOL + TEST)
    news = take(news, np.arange(len(news) - POOL - TEST, len(news)))
    pages = list(map(page, news.texts, layouts.tolist()))
    for title, labels in {"Topic": news.labels, "Look": ["ABCD"[layout % 4] for layout in layouts]}.items():
        pool, test = (Data(inputs=pages[own], media=["pdf"], labels=labels[own]) for own in np.s_[:POOL, POOL:])
        run = run_of(pool=pool, test=test)
        unaided = 100 * quality_on_test(run, run.train(), run.labelled)
        for selector in ("coverage", "random"):
            found = unaided, *curve(run, selector, POINTS, screen=False)
            yield [title, f"`{selector}`", *(f"{one:.1f}" for one in found)]


if __name__ == "__main__":
    print_table(["Labels are about", "Order", "No label", *map(str, POINTS)], accuracies())
