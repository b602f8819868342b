"""A simulation as tables, and as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from labelsift.offline.simulate import Simulation


def tables(result: Simulation) -> str:
    parts = []
    if result.curves:
        curves = {**result.curves, "random": result.baseline}
        saved = [result.labels_saved.get(name, 0) for name in curves]
        last = ["saved", *("never" if count is None else f"{count:,}" for count in saved)]
        parts.append(_table(f"Test {result.metric}", result.labels, curves, last, shares=result.metric != "mae"))
        parts.append("saved: how many labels sooner it reaches random's final value.")
    if found := result.failures:
        last = ["APFD", *(f"{100 * one.apfd:.2f}" for one in found.values())]
        parts.append(
            _table(
                "Failure-detection rate",
                result.labels,
                {name: one.detection_rate for name, one in found.items()},
                last,
            )
        )
        parts.append(_table("TRC", result.labels, {name: one.trc for name, one in found.items()}))
    parts += result.notes
    if result.junk:
        parts.append(_table("Labels spent on junk and repeats", result.labels, result.junk))
    return "\n\n".join(
        [*(parts or ["The model makes no errors on this data."]), f"Simulated labels; means over {result.seeds} seeds."]
    )


def _table(
    title: str,
    labels: Sequence[int],
    curves: Mapping[str, Sequence[float]],
    last: Sequence[str] = (),
    *,
    shares: bool = True,
) -> str:
    rows = [
        ["labels", *curves],
        *(
            [f"{count:,}", *(f"{curve[n]:.1%}" if shares else f"{curve[n]:.5g}" for curve in curves.values())]
            for n, count in enumerate(labels)
        ),
    ]
    widths = [max(len(name), 7) for name in rows[0]]
    lines = (
        "  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in [*rows, last] if row
    )
    return "\n".join([title, *lines])


def draw(result: Simulation, file: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    panels: dict[str, dict[str, list[float]]] = {
        f"test {result.metric}": {**result.curves, "random": result.baseline} if result.curves else {},
        "failure-detection rate": {name: one.detection_rate for name, one in result.failures.items()},
    }
    panels = {name: curves for name, curves in panels.items() if curves}
    figure = Figure(figsize=(6.5 * max(len(panels), 1), 4.2), layout="constrained")
    for n, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), n, xlabel="simulated labels", ylabel=title)
        for name, curve in curves.items():
            axes.plot(result.labels, curve, ".--" if name == "random" else ".-", label=name)
        if title != "test mae":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(file, dpi=150)
