"""How likely each task is to be of a class, from a few examples of it, its name, and what a model says.

The labels are fitted by a Gaussian process on the embeddings whose prior is zero. So a task far from every example is
taken not to be of the class, which suits a rare one, and each wrong guess that is labelled lowers the tasks around it.
The model's chance is added, since it learns which differences between embeddings matter to the classes.
"""

from collections.abc import Sequence

import numpy as np

from labelsift.compute.vectors import at_most, blocks, unit
from labelsift.core import Array
from labelsift.outputs import Outputs, Tasks

SHARPNESS = 4.0  # of the kernel, on the cosines of centred embeddings
LABEL_NOISE, NAME_NOISE = 0.1, 0.5
LIKE_THE_NAME = 10  # so many tasks stand for a class's name
EXAMPLES, OTHERS, SHORTLIST = 300, 1200, 10_000
"""At most so many examples are fitted, with the other labels nearest to them, to judge a shortlist of the pool."""
BLOCK = 10_000


def centre_of(outputs: Outputs) -> Array:
    tasks = outputs.pool + outputs.known
    return np.asarray(tasks.take(at_most(len(tasks), BLOCK, outputs.seed)).embeddings.mean(0))


def class_chances(outputs: Outputs, names: Sequence[str], centre: Array, *, by_model: bool = True) -> dict[str, Array]:
    """For each name, a value for each task of the pool: 1 or more beside an example, and about 0 far from all.

    A name is left out if no label has it, it says nothing to the encoder, and the user's model does not know it.
    """
    members = dict(zip(outputs.classes, outputs.members(outputs.known.labels).T, strict=True))
    found = {}
    for name in names:
        has = members.get(name, np.zeros(len(outputs.known), bool))
        parts, closeness = [], None
        if (vector := outputs.name_vector(name)) is not None or has.any():
            likeness, closeness = _by_likeness(outputs, has, vector, centre)
            parts.append(likeness)
        if by_model and name in members and "parts" in outputs.offers and (parts or outputs.own_model):
            parts.append(_weight_of_model(outputs, closeness) * _by_model(outputs, name))
        if parts:
            found[name] = np.sum(parts, axis=0)
    return found


def _by_likeness(outputs: Outputs, has: Array, name: Array | None, centre: Array) -> tuple[Array, Array]:
    """The process's values, and each task's cosine with its closest example. `has` marks those among the known."""
    examples = outputs.known.take(np.flatnonzero(has)[at_most(int(has.sum()), EXAMPLES, outputs.seed)])
    wanted, noise = unit(examples.embeddings, centre), [LABEL_NOISE] * len(examples)
    if name is not None:
        wanted, noise = np.vstack([wanted, _stand_in(outputs, name, centre)]), [*noise, NAME_NOISE]
    others = outputs.known.take(~has) + outputs.skipped if outputs.skipped else outputs.known.take(~has)
    others = others.take(_highest(_closeness(others, wanted, centre), OTHERS))

    points = np.vstack([wanted, unit(others.embeddings, centre)])
    covariance = _kernel(points, points) + np.diag(noise + [LABEL_NOISE] * len(others))
    weights = np.linalg.solve(covariance, (np.arange(len(points)) < len(wanted)).astype(float))
    closeness = _closeness(outputs.pool, wanted, centre)
    shortlist = _highest(closeness, SHORTLIST)
    judged = _kernel(unit(outputs.pool.take(shortlist).embeddings, centre), points) @ weights.astype(np.float32)
    values = judged.min() - 0.01 * (2 - closeness)
    values[shortlist] = judged
    return values, closeness


def _stand_in(outputs: Outputs, name: Array, centre: Array) -> Array:
    """A blend of the tasks that are most like a name. The name itself will not do, as words lie apart from pictures."""
    tasks = outputs.pool + outputs.known
    nearest = tasks.take(_highest(_closeness(tasks, unit(name[None]), centre), LIKE_THE_NAME))
    return unit((1 / np.arange(1, len(nearest) + 1))[None] @ unit(nearest.embeddings, centre))


def _weight_of_model(outputs: Outputs, closeness: Array | None) -> Array | float:
    """A head of ours on whole tasks counts only near the examples. Elsewhere, few labels leave it guessing."""
    offers = outputs.offers
    looks_closer = "objects" in offers or ("classes" in offers and "probs" not in offers)
    return 1.0 if closeness is None or outputs.own_model or looks_closer else closeness.clip(0)


def _by_model(outputs: Outputs, name: str) -> Array:
    """The model's chance that a task has the class; or else its highest for any of the task's words or objects."""
    offers = outputs.offers
    column = outputs.classes.index(name)
    if "probs" in offers:
        return np.asarray(outputs.pool.probs[:, column])
    found = []
    for block in outputs.pool.blocks(2000):
        units = block.parts
        if "classes" in offers:
            chances = units.probs[:, 1 + column]
        else:  # each unit is named after a class, which is there or not
            chances = units.probs[:, 1] * [units.name(n) == name for n in range(len(units.probs))]
        found.append(np.maximum.reduceat(chances, units.starts))
    return np.asarray(np.concatenate(found))


def _closeness(tasks: Tasks, points: Array, centre: Array) -> Array:
    """Each task's cosine with the closest of the points."""
    parts = (unit(tasks.take(part).embeddings, centre) @ points.T for part in blocks(np.arange(len(tasks)), BLOCK))
    return np.concatenate([np.zeros(0), *(part.max(1) for part in parts)])


def _highest(values: Array, count: int) -> Array:
    return np.argsort(-values, kind="stable")[:count]


def _kernel(one: Array, other: Array) -> Array:
    return np.asarray(np.exp(SHARPNESS * (one @ other.T - 1)))
