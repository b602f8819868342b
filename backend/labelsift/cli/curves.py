"""A simulation as tables, and as a picture."""

from collections.abc import Sequence
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table

from labelsift.evaluation.report import title_of
from labelsift.offline.simulate import Simulation

Curves = dict[str, list[float]]
BY_BOXES = "by boxes"  # the panel that counts the cost in boxes


def tables(result: Simulation) -> str:
    parts = []
    if result.curves:
        curves = {**result.curves, "random": result.baseline}
        form = ".5g" if result.metric == "mae" else ".1%"
        last = _saved(result.labels_saved, curves)
        parts.append(_table(f"Test {title_of(result.metric)}", result.labels, curves, last, form))
        parts.append("saved: how many labels sooner it reaches random's final value.")
    if result.boxes:
        last = _saved(result.boxes_saved, result.boxes) if result.curves else []
        parts.append(_table("Boxes drawn", result.labels, result.boxes, last, ",.0f"))
    if found := result.failures:
        last = ["APFD", *(f"{100 * one.apfd:.2f}" for one in found.values())]
        rates = {name: one.detection_rate for name, one in found.items()}
        parts.append(_table("Failure-detection rate", result.labels, rates, last))
        parts.append(_table("TRC", result.labels, {name: one.trc for name, one in found.items()}))
    parts += result.notes
    if result.junk:
        parts.append(_table("Labels spent on junk and repeats", result.labels, result.junk))
    parts = parts or ["The model makes no errors on this data."]
    return "\n\n".join([*parts, f"Simulated labels; means over {result.seeds} seeds."])


def _saved(saved: dict[str, int | None], curves: Curves) -> list[str]:
    """The last row of a table."""
    counts = [saved.get(name, 0) for name in curves]
    return ["saved", *("never" if count is None else f"{count:,}" for count in counts)]


def _table(title: str, labels: list[int], curves: Curves, last: Sequence[str] = (), form: str = ".1%") -> str:
    """A column for each curve, with values in the format `form`, and a row for each count of labels."""
    columns = (Column(name, justify="right", min_width=7) for name in ("labels", *curves))
    table, text = Table(*columns, box=None, pad_edge=False), StringIO()
    for count, *values in zip(labels, *curves.values(), strict=False):
        table.add_row(f"{count:,}", *(format(value, form) for value in values))
    if last:
        table.add_row(*last)
    Console(file=text, width=10_000, color_system=None, markup=False).print(table)
    return f"{title}\n{text.getvalue().rstrip()}"


def draw(result: Simulation, file: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    tested = f"test {title_of(result.metric)}"
    panels: dict[str, Curves] = {
        tested: {**result.curves, "random": result.baseline} if result.curves else {},
        "failure-detection rate": {name: one.detection_rate for name, one in result.failures.items()},
    }
    if result.curves and result.boxes:
        panels[BY_BOXES] = panels[tested]
    panels = {name: curves for name, curves in panels.items() if curves}
    figure = Figure(figsize=(6.5 * max(len(panels), 1), 4.2), layout="constrained")
    for n, (title, curves) in enumerate(panels.items(), 1):
        cost, quality = ("boxes", tested) if title == BY_BOXES else ("labels", title)
        axes = figure.add_subplot(1, len(panels), n, xlabel=f"simulated {cost}", ylabel=quality)
        for name, curve in curves.items():
            spent = result.boxes[name] if title == BY_BOXES else result.labels
            axes.plot(spent, curve, ".--" if name == "random" else ".-", label=name)
        if title != "test mae":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(file, dpi=150)
