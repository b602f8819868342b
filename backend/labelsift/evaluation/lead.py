"""The lead over a random order, and the labels that it saved, from a replay."""

from collections.abc import Sequence

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.comparison import compared
from labelsift.evaluation.intervals import z_for_every_look
from labelsift.evaluation.report import Comparison, Figure, Point, Replay
from labelsift.evaluation.stopping import expected_fall

FEWEST, MOST = 30, 3000  # prioritised labels that are replayed
RENEWED = 1.1  # a replay speaks for up to this many times its labels
LEAST_MARGIN = 0.01
LUCK = 0.25  # random orders vary by at least this share of a binomial's variance, even if a few replayed ones agree
# A large loss leaves the stand-in poor, so what shows of it beyond the first is raised by the second.
FAR_BEHIND, UNDERSTATED = -0.06, 0.75
LEVEL, BEHIND = 0.005, -0.03  # a smaller lead than the first saves nothing; one under the second calls for a change
DRAWN = 4  # a curve with fewer points is too coarse to read labels off


def summarised(metric: str, counts: list[int], ours: Array, random: Array) -> Replay:
    """`ours` is counts × views × tasks, and `random` has the same for each order.

    The first two views are the chances that a head's answer is right: by its own confidence, and by the stand-in's. One
    flatters a random order, whose stand-in labels are cleaner than real ones; the other flatters ours, which taught the
    stand-in. Neither sees what the stand-in has never been shown. The third does: it is the distance to the nearest
    labelled task, and errors are taken to grow in step with it. The lead is half the sum of the three.
    """
    gaps, judged = ours[-1] - random[:, -1], ours[:, 1].mean(1)
    usual_distance = max((ours[-1, 2].mean() + random[:, -1, 2].mean()) / 2, 1e-6)
    leads = (gaps[:, 0] + gaps[:, 1] - (1 - judged[-1]) * gaps[:, 2] / usual_distance) / 2
    variance = leads.mean(1).var(ddof=1) * (1 + 1 / len(leads)) + leads.mean(0).var() / leads.shape[1]
    variance = max(variance, LUCK * judged[-1] * (1 - judged[-1]) / counts[-1])
    value, bias = leads.mean(), (gaps[:, 1].mean() - gaps[:, 0].mean()) / 2
    margin = max(np.hypot(z_for_every_look(counts[-1]) * np.sqrt(variance), bias), LEAST_MARGIN)
    unseen = UNDERSTATED * min(value - FAR_BEHIND, 0)
    value, low, high = max(value + unseen, -1), max(value + 2 * unseen - margin, -1), min(value + margin, 1)
    # The fewer of its labels a head has, the better the stand-in alone can judge it.
    early, shares = judged - random[:, :, 1].mean((0, 2)), np.array(counts) / counts[-1]
    behind = judged - early - shares * (value - early[-1])
    lead = Figure(metric=metric, value=value, low=low, high=high, n=leads.shape[1])
    return Replay(labels=counts, ours=judged.tolist(), random=behind.tolist(), lead=lead)


def after(replay: Replay, earlier: int, replayed: int) -> Replay:
    """For labels that follow so many `earlier` ones. If fewer of those were `replayed`, the lead shrinks to match."""
    count = replay.labels[-1]
    share = expected_fall(earlier, earlier + count) / expected_fall(replayed, replayed + count)
    random = replay.ours - share * np.subtract(replay.ours, replay.random)
    return replay.model_copy(update={"earlier": earlier, "lead": replay.lead.scaled(share), "random": random.tolist()})


def told(replay: Replay, curve: Sequence[Point], picked: int, start: int = 0) -> tuple[list[Point], Comparison, int]:
    """The curve with the random one beside it, the comparison, and the labels saved. Each agrees with the others.

    We `picked` so many labels, after a `start` of others. The `curve` is empty unless it is that of their heads.
    """
    lead, is_current = replay.lead, picked <= RENEWED * replay.labels[-1]
    count = picked if is_current else replay.labels[-1]
    if is_current and curve:  # the serving model may lack the latest labels
        count = max(min(count, curve[-1].labels - start), 1)
    counts = np.array(replay.labels) * count / replay.labels[-1]
    leads = np.subtract(replay.ours, replay.random)
    covered = [point for point in curve if point.labels - start <= count]
    behind = [point.quality.value - np.interp(point.labels - start, [0, *counts], [0, *leads]) for point in covered]
    pairs = zip(covered, _never_falling(np.clip(behind, 0, 1)).tolist(), strict=True)
    drawn = [*(point.model_copy(update={"random": random}) for point, random in pairs), *curve[len(covered) :]]
    is_whole = is_current and len(covered) == len(curve) > 0
    if is_whole and len(drawn) >= DRAWN:
        ours, random = [point.quality.value for point in drawn], [point.random or 0 for point in drawn]
        saved = labels_saved([max(point.labels - start, 0) for point in drawn], ours, random)
    else:
        saved = labels_saved(counts.tolist(), replay.ours, replay.random)
    replayed = lead.model_copy(update=dict.fromkeys(("value", "low", "high"), replay.ours[-1]))
    level = drawn[-1].quality if is_whole else replayed
    words = f"after {count:,} labels, our lead over a random order is an estimated {lead.change()}, {_worth(saved)}"
    comparison = compared(level, _less(level, lead.value), lead, words)
    comparison.message += " Another selector may teach the model more." * (lead.value < BEHIND)
    return drawn, comparison, saved


def labels_saved(labels: Sequence[float], ours: Sequence[float], random: Sequence[float]) -> int:
    """For how many labels our curve has been above the random one's end, to the nearest ten. Negative if reversed."""
    if abs(lead := ours[-1] - random[-1]) < LEVEL:
        return 0
    leader, end = (ours, random[-1]) if lead > 0 else (random, ours[-1])
    below = int((_never_falling(np.array(leader)) < end).sum())
    since = np.interp(end, leader[below - 1 : below + 1], labels[below - 1 : below + 1]) if below else labels[0]
    return int(np.sign(lead) * min(round(labels[-1] - since, -1), labels[-1]))


def _never_falling(curve: Array) -> Array:
    """Each point is lowered to the least of those that follow it."""
    return np.minimum.accumulate(curve[::-1])[::-1]


def _less(figure: Figure, amount: float) -> Figure:
    moved = {name: float(np.clip(getattr(figure, name) - amount, 0, 1)) for name in ("value", "low", "high")}
    return figure.model_copy(update=moved)


def _worth(saved: int) -> str:
    if not saved:
        return "which saves hardly any labels"
    return f"which saves about {saved:,} labels" if saved > 0 else f"which costs about {-saved:,} labels"
