"""Coverage of the objects in a pool's pictures, rather than of the pictures (after PPAL, arXiv 2211.11612).

Mean average precision counts each class the same, so each class gets the same total weight here.
"""

import heapq

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.core import Array
from labelsift.outputs import Objects, Outputs, Scores
from labelsift.selectors.base import picks_first

JUDGED = 6000  # objects that stand for all of the pool's
SHARPNESS = 2.0
BALANCE = 1.0


def cover_objects(outputs: Outputs, *, candidates: int, sharpness: float, box_cost: float) -> Scores:
    """Greedily, the picture whose objects add most to the coverage of the pool's, for the boxes that it costs."""
    pool, found = outputs.pool, outputs.pool.objects
    known = outputs.known.take(outputs.reach(outputs.known.rows))
    judged = found.take(at_most(len(found), JUDGED, outputs.seed))
    totals = np.bincount(judged.classes, judged.chances, len(outputs.classes))
    weights = judged.chances * (1.2 - judged.chances) / (totals[judged.classes] + 1) ** BALANCE
    boxes = np.bincount(found.owners, found.chances, len(pool))
    worth = np.bincount(found.owners, found.chances / (totals[found.classes] + 1), len(pool))
    among = np.argsort(-worth / (1 + box_cost * boxes), kind="stable")[:candidates]
    added = _covers(found, among, judged, sharpness)
    lessons = _covers(known.objects, np.arange(len(known)), judged, sharpness).sum(0) if len(known) else 0 * weights
    picks = among[_greedy(added, lessons, weights, 1 + box_cost * boxes[among], outputs.places)]
    values = picks_first(picks, pool.doubt)

    def reason(row: int) -> str:
        said = f"{outputs.says(row)}; about {boxes[row]:.0f} boxes to label"
        return said if values.item(row) <= 1 else f"its objects stand for many that have few labels; {said}"

    return Scores(values, reason)


def _covers(objects: Objects, pictures: Array, judged: Objects, sharpness: float) -> Array:
    """Pictures × judged objects: how much the first teach of the second. One picture's like objects teach little more."""
    covers = np.zeros((len(pictures), len(judged)), np.float32)
    looks = judged.looks.astype(np.float32).T
    for n, picture in enumerate(pictures.tolist()):
        own = objects.take(objects.owners == picture)
        alike = np.exp(2 * SHARPNESS * sharpness * (own.looks.astype(np.float32) @ looks - 1))
        alike *= own.chances[:, None] * (own.classes[:, None] == judged.classes)
        covers[n] = np.sqrt(np.square(alike).sum(0))
    return covers


def _greedy(added: Array, lessons: Array, weights: Array, costs: Array, picks: int) -> Array:
    """Rows of `added`, in the order picked. Gains only fall, so few need working out again for each pick."""

    def gain(row: int) -> float:
        return float(np.log1p(added[row] / (lessons + 0.3)) @ weights / costs[row])

    order, waiting = list[int](), sorted((-gain(row), row) for row in range(len(added)))
    while waiting and len(order) < picks:
        row = heapq.heappop(waiting)[1]
        if (fresh := gain(row)) < (-waiting[0][0] if waiting else 0):
            heapq.heappush(waiting, (-fresh, row))
        else:
            order.append(row)
            lessons = lessons + added[row]
    return np.array(order, int)
