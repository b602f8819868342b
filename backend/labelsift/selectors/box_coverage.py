"""Coverage of the objects in a pool's pictures. PPAL (arXiv 2211.11612) also compares pictures by their objects.

Mean average precision counts each class the same, so each class weighs the same here. Each whole picture counts as one
more object, of a weighty class of its own, so that scenes get a turn in which the model finds nothing that it knows.
"""

import heapq

import numpy as np

from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.outputs import Objects, Outputs, Scores, Tasks
from labelsift.selectors.base import picks_first

JUDGED = 4000  # objects that stand for all of the pool's
NARROWNESS = 8  # of the kernel, at a sharpness of 1
UNTAUGHT = 0.1  # what the encoder already knows of an object, in labels of its very like
SURE_WEIGHT = 0.4  # of an object of which the model is certain, as its edges may still be off
SCENES_WEIGHT = 2  # about that of three classes


def cover_objects(outputs: Outputs, *, candidates: int, sharpness: float, box_cost: float) -> Scores:
    """Greedily, the picture whose objects teach most about the pool's, for the boxes that it costs."""
    pool, known = outputs.pool, outputs.known.take(outputs.reach(outputs.known.rows))
    found, centre = pool.objects, pool.embeddings.mean(0)
    boxes = np.bincount(found.owners, found.chances, len(pool))
    totals = 1 + np.bincount(found.classes, found.chances, len(outputs.classes))
    weights = found.chances * (1 + SURE_WEIGHT - found.chances) / totals[found.classes]
    costs = 1 + box_cost * boxes
    worth = np.bincount(found.owners, weights, len(pool)) / costs
    among = np.argsort(-worth, kind="stable")[:candidates]
    judged, scenes = at_most(len(found), JUDGED, outputs.seed), at_most(len(pool), JUDGED, outputs.seed)
    weights = weights[judged] * max(len(found) / JUDGED, 1)
    weights = np.concatenate([weights, np.full(len(scenes), SCENES_WEIGHT / len(scenes))])

    def lessons(tasks: Tasks, which: Array) -> Array:
        """Those of the tasks × the judged objects and scenes."""
        of_objects = _lessons(tasks.objects, which, found.take(judged), sharpness)
        cosines = unit(tasks.embeddings[which], centre) @ unit(pool.embeddings[scenes], centre).T
        return np.hstack([of_objects, _kernel(cosines, sharpness)])

    taught = lessons(known, np.arange(len(known))).sum(0) if len(known) else np.zeros(len(weights))
    picks = _greedy(lessons(pool, among), UNTAUGHT + taught, weights, costs[among], outputs.places)
    values = picks_first(among[picks], worth / (1 + worth))

    def reason(row: int) -> str:
        return f"stands for objects that have few labels; {outputs.says(row)}" if values[row] > 1 else outputs.says(row)

    return Scores(values, reason)


def _kernel(cosines: Array, sharpness: float) -> Array:
    return np.asarray(np.exp(NARROWNESS * sharpness * (cosines - 1)))


def _lessons(objects: Objects, pictures: Array, judged: Objects, sharpness: float) -> Array:
    """Pictures × judged objects: how much each teaches of each. Of many alike in one picture, each adds less."""
    lessons, looks = np.zeros((len(pictures), len(judged)), np.float32), judged.looks.astype(np.float32).T
    for n, picture in enumerate(pictures.tolist()):
        own = objects.take(objects.owners == picture)
        alike = _kernel(own.looks.astype(np.float32) @ looks, sharpness) * (own.classes[:, None] == judged.classes)
        lessons[n] = np.sqrt(np.square(own.chances, dtype=np.float32) @ np.square(alike))
    return lessons


def _greedy(lessons: Array, taught: Array, weights: Array, costs: Array, picks: int) -> Array:
    """Rows of `lessons`, in the order picked. What is known of an object is the logarithm of all that it was taught.

    So gains only fall, and few need working out again for each pick.
    """
    taught, order = taught.astype(np.float32), list[int]()

    def gain(row: int) -> float:
        return float(np.log1p(lessons[row] / taught) @ weights / costs[row])

    waiting = sorted((-gain(row), row) for row in range(len(lessons)))
    while waiting and len(order) < picks:
        row = heapq.heappop(waiting)[1]
        if waiting and (fresh := -gain(row)) > waiting[0][0]:
            heapq.heappush(waiting, (fresh, row))
        else:
            order.append(row)
            taught += lessons[row]
    return np.array(order, int)
