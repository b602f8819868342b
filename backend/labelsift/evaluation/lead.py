"""The lead over a random order, and the labels that it saved, from a replay."""

from collections.abc import Sequence

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.comparison import compared
from labelsift.evaluation.intervals import z_for_every_look
from labelsift.evaluation.report import Comparison, Figure, Point, Replay

FEWEST, MOST = 30, 3000  # prioritised labels that are replayed
RENEWED = 1.1  # a replay speaks for up to this many times its labels
LEAST_MARGIN = 0.01
LEVEL, BEHIND = 0.005, -0.03  # a smaller lead than the first saves nothing; one under the second calls for a change
DRAWN = 4  # a curve with fewer points is too coarse to read labels off


def summarised(metric: str, counts: list[int], ours: Array, random: Array) -> Replay:
    """`ours` is counts × views × tasks, and `random` has the same for each order.

    The two views are the chances that a head's answer is right: by its own confidence, and by the stand-in's. The first
    flatters a random order, whose stand-in labels are cleaner than real ones. The second flatters ours, which taught
    the stand-in. So the estimate is their mean, and the range runs from one to the other, with a margin for chance.
    """
    gaps = ours[-1] - random[:, -1]
    by_order, by_task = gaps.mean(2).var(0, ddof=1) * (1 + 1 / len(gaps)), gaps.mean(0).var(1) / gaps.shape[2]
    margins = np.maximum(z_for_every_look(counts[-1]) * np.sqrt(by_order + by_task), LEAST_MARGIN)
    views = gaps.mean((0, 2))
    low, high = max((views - margins).min(), -1), min((views + margins).max(), 1)
    lead = Figure(metric=metric, value=views.mean(), low=low, high=high, n=gaps.shape[2])
    return Replay(labels=counts, ours=ours.mean((1, 2)).tolist(), random=random.mean((0, 2, 3)).tolist(), lead=lead)


def told(replay: Replay, curve: Sequence[Point], picked: int, training: int) -> tuple[list[Point], Comparison, int]:
    """The curve with the random one beside it, the comparison, and the labels saved. Each agrees with the others.

    Of the `training` labels, so many were `picked` by us. The `curve` is empty unless it is that of their heads.
    """
    lead, start = replay.lead, training - picked
    is_current = picked <= RENEWED * replay.labels[-1]
    count = picked if is_current else replay.labels[-1]
    if is_current and curve:  # the serving model may lack the latest labels
        count = max(min(count, curve[-1].labels - start), 1)
    counts = np.array(replay.labels) * count / replay.labels[-1]
    leads = np.subtract(replay.ours, replay.random)

    def with_random(point: Point) -> Point:
        ahead = np.interp(point.labels - start, [0, *counts], [0, *leads])
        random = float(np.clip(point.quality.value - ahead, 0, 1)) if point.labels - start <= count else None
        return point.model_copy(update={"random": random})

    drawn = list(map(with_random, curve))
    if is_current and len(drawn) >= DRAWN:
        ours, random = [point.quality.value for point in drawn], [point.random or 0 for point in drawn]
        saved = labels_saved([max(point.labels - start, 0) for point in drawn], ours, random)
    else:
        saved = labels_saved(counts.tolist(), replay.ours, replay.random)
    level = drawn[-1].quality if is_current and drawn else _less(lead.scaled(0), -replay.ours[-1])
    words = f"after {count:,} labels, our order is an estimated {lead.change()} against a random one, {_worth(saved)}"
    comparison = compared(level, _less(level, lead.value), lead, words)
    comparison.message += " Try another selector." * (lead.value < BEHIND)
    return drawn, comparison, saved


def labels_saved(labels: Sequence[float], ours: Sequence[float], random: Sequence[float]) -> int:
    """For how many labels our curve has been above the random one's end, to the nearest ten. Negative if reversed."""
    if abs(lead := ours[-1] - random[-1]) < LEVEL:
        return 0
    leader, end = (ours, random[-1]) if lead > 0 else (random, ours[-1])
    kept = np.minimum.accumulate(np.array(leader)[::-1])[::-1]
    below = int((kept < end).sum())
    since = np.interp(end, leader[below - 1 : below + 1], labels[below - 1 : below + 1]) if below else labels[0]
    return int(np.sign(lead) * min(round(labels[-1] - since, -1), labels[-1]))


def _less(figure: Figure, amount: float) -> Figure:
    moved = {name: float(np.clip(getattr(figure, name) - amount, 0, 1)) for name in ("value", "low", "high")}
    return figure.model_copy(update=moved)


def _worth(saved: int) -> str:
    if not saved:
        return "which saves hardly any labels"
    return f"which saves about {saved:,} labels" if saved > 0 else f"which costs about {-saved:,} labels"
