"""Turn an order into prediction scores. Label Studio serves the lowest first, so here alone urgent means low.

Rows are never deleted, so a new order takes a block of scores below all earlier ones. Old rows fall
behind by themselves, and a drained window falls back on the order before it.
"""

from collections.abc import Collection, Mapping, Sequence

TOP = 0.9
LAST = 1.0
STEP = 1e-10
BLOCK = 1e-6  # room for 10,000 places in each of 900,000 orders


def plan_scores(held: Mapping[int, float], window: Sequence[int], demoted: Collection[int]) -> dict[int, float]:
    """The scores to write, by task, so that `window` is served first and in order.

    `held` has the scores of our rows on open tasks. Tasks in `demoted` go behind every other row.
    """
    inside = set(window)
    writes = {task: LAST for task in demoted if task not in inside and held.get(task, LAST) < LAST}
    served = sorted((score, task) for task, score in {**held, **writes}.items())
    kept = 0
    while kept < min(len(window), len(served)) and served[kept][1] == window[kept] and _alone(served, kept):
        kept += 1
    if kept == len(window):
        return writes

    # A refill goes on where the rows that are already in order end, if it fits before the next row.
    ceiling = min((score for score, task in served if task not in inside), default=LAST)
    if kept and served[kept - 1][0] + (len(window) - kept + 1) * STEP < ceiling:
        start = served[kept - 1][0]
    else:
        kept, start = 0, min(served[0][0] if served else TOP, TOP) - max(BLOCK, 2 * STEP * len(window))
        if start < 0:  # out of room, so begin again from the top
            start = TOP - BLOCK
            writes |= {task: TOP for task, score in held.items() if score < TOP and task not in writes}
    return writes | {task: start + place * STEP for place, task in enumerate(window[kept:], 1)}


def _alone(served: list[tuple[float, int]], place: int) -> bool:
    """Whether this row's score is below the next one's. Tied rows may be served in any order."""
    return served[place][0] < (served[place + 1][0] if place + 1 < len(served) else LAST)
