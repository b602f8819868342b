"""The learning curve, as an SVG picture that reads on light and dark pages."""

import io
import threading
from collections.abc import Sequence

from labelsift.evaluation.report import Point

INK, LINE, RIVAL = "#7b8494", "#2f8f9d", "#c07f2d"
OURS, RANDOM = "our order", "random order (estimate)"
_DRAWING = threading.Lock()  # matplotlib shares its fonts between threads


def learning_curve(points: Sequence[Point], *, narrow: bool) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    labels, file = [point.labels for point in points], io.BytesIO()
    with _DRAWING:
        figure = Figure(figsize=(3.9, 2.7) if narrow else (8, 3), layout="constrained")
        axes = figure.add_subplot()
        lows, values, highs = ([getattr(point.quality, name) for point in points] for name in ("low", "value", "high"))
        axes.fill_between(labels, lows, highs, color=LINE, alpha=0.16, linewidth=6 if len(points) == 1 else 0)
        axes.plot(labels, values, "o-", color=LINE, markersize=3.5 if len(points) < 40 else 0, linewidth=2, label=OURS)
        if len(replayed := [(point.labels, point.random) for point in points if point.random is not None]) > 1:
            axes.plot(*zip(*replayed, strict=True), "--", color=RIVAL, linewidth=2, label=RANDOM)
            figure.legend(loc="outside upper center", ncols=2, columnspacing=1, frameon=False, labelcolor=INK)
        if points and points[-1].quality.is_share:
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_locator(MaxNLocator(4 if narrow else 8, integer=True, min_n_ticks=1))
        axes.set_xlabel("training labels", color=INK)
        axes.tick_params(colors=INK, length=0)
        axes.grid(axis="y", color=INK, alpha=0.2)
        axes.spines[:].set_visible(False)
        figure.savefig(file, format="svg", transparent=True, metadata={"Date": None})
    return file.getvalue()
