"""Put first the tasks that an admin has sent to the front.

Only the ranking of the pool changes. Audit tasks are no part of that, and are dealt into it afterwards as ever.
"""

from dataclasses import replace

import numpy as np

from labelsift.pipeline.screen import Screened
from labelsift.pipeline.select import Ranked
from labelsift.project import Snapshot
from labelsift.store import attempts

REASON = "an admin sent it to the front"


def sent_first(data: Snapshot, screened: Screened, ranked: Ranked) -> tuple[Screened, Ranked]:
    """A task that was sent loses any flag; but not while the pool is being finished, or the model might label it."""
    sent, ids = data.context.project.sent or [], data.ids[data.pool]
    position = {int(ids[n]): int(n) for n in np.flatnonzero(np.isin(ids, sent))}
    if sent and attempts.under_way(data.context.store, data.context.project.id):
        position = {task: n for task, n in position.items() if n not in screened.flags}
    if not (first := [position[task] for task in sent if task in position]):
        return screened, ranked
    rest, top = np.flatnonzero(~np.isin(ranked.order, first)), ranked.scores.max(initial=0)
    flags = {n: flag for n, flag in screened.flags.items() if int(ids[n]) not in position}
    return replace(screened, flags=flags), replace(
        ranked,
        order=np.concatenate([first, ranked.order[rest]]),
        scores=np.concatenate([top + max(top, 1) * 1e-3 * np.arange(len(first), 0, -1), ranked.scores[rest]]),
        reason=lambda place: REASON if place < len(first) else ranked.reason(rest.item(place - len(first))),
    )
