"""Exact and near copies: the first stays, and a copy of a labelled task goes last."""

import math
from collections import defaultdict

import numpy as np

from labelsift import compute
from labelsift.checks.base import Flag, Rule
from labelsift.compute.lookalikes import close_pairs
from labelsift.compute.vectors import at_most, blocks, single, unit
from labelsift.core import Array
from labelsift.outputs import Outputs, Tasks, declare

# Between sketches of length one: the most that a near copy differs, and that as a share of the usual gap to a
# nearest neighbour. The second protects sets whose tasks all look alike, such as scans of one form.
IMAGES, TEXTS = (0.07, 0.2), (0.32, 0.4)
COARSE, LEAST = 12, 1e-4
VISIBLE = 8  # shades, as a root mean square over a thumbnail; saving a picture again changes less
RECURS = 5  # texts
SAME_ANSWER = 0.01  # the share of the probability that may move to other classes


@declare(Rule, alone=False)
def duplicate(outputs: Outputs) -> dict[int, Flag]:
    """The same content, in every input, as a labelled or earlier task."""
    pool, known, flags = outputs.pool, outputs.known, {}
    labelled = dict(zip(known.keys.tolist(), known.rows.tolist(), strict=True))
    seen: dict[str, int] = {}
    if outputs.skipped:  # a skipped task counts as earlier, or each skip would bring up its next copy
        seen = dict(zip(outputs.skipped.keys.tolist(), outputs.skipped.rows.tolist(), strict=True))
    for position, (key, row) in enumerate(zip(pool.keys.tolist(), pool.rows.tolist(), strict=True)):
        if key in labelled:
            flags[position] = Flag("duplicate", "a copy of a labelled task", labelled[key])
        elif seen.setdefault(key, row) != row:
            flags[position] = Flag("duplicate", "a copy of an earlier task", seen[key])
    return flags


@declare(Rule, ("content",), alone=False)
def near_duplicate(outputs: Outputs) -> dict[int, Flag]:
    """A picture saved again, or a text that differs only in case, punctuation, numbers or a word in thirty."""
    everyone, flags = _everyone(outputs), dict[int, Flag]()
    if len(everyone) < 2:
        return {}
    start = len(everyone) - len(outputs.pool)
    pairs = _close_in_each_input(outputs) if outputs.inputs else close_pairs(*_sketched(outputs), outputs.seed)
    if outputs.own_model and {"images", "probs"} <= outputs.offers and len(pairs):
        pairs = pairs[~np.concatenate([_test_differently(everyone, part) for part in blocks(pairs, 4096)])]
    for later, earlier in pairs.tolist():
        if later >= start and earlier - start not in flags:  # so a slowly changing series is thinned, not cut to one
            original = "a labelled task" if earlier < len(outputs.known) else "an earlier task"
            flag = Flag("near-duplicate", f"nearly a copy of {original}", int(everyone.rows[earlier]))
            flags.setdefault(later - start, flag)
    for position in _own_wordings(everyone, flags, start) if "texts" in outputs.offers and not outputs.inputs else ():
        del flags[position]
    return flags


def _own_wordings(everyone: Tasks, flags: dict[int, Flag], start: int) -> list[int]:
    """The first of each wording that recurs and is all flagged. Form letters may differ only in the deciding word."""
    if len(flags) < RECURS:
        return []
    flagged = np.fromiter(flags, int) + start
    originals = np.flatnonzero(np.isin(everyone.rows, np.array([flag.like for flag in flags.values()])))
    places, wordings = np.union1d(np.r_[:start, originals], flagged), defaultdict(list)
    for place, sketch in zip(places, everyone.take(places).sketches, strict=True):
        wordings[sketch.tobytes()].append(int(place) - start)
    return [own[0] for own in wordings.values() if len(own) >= RECURS and all(one in flags for one in own)]


def _everyone(outputs: Outputs) -> Tasks:
    """The labelled tasks, the skipped ones, and then the pool."""
    return outputs.answered + outputs.pool


def _test_differently(tasks: Tasks, pairs: Array) -> Array:
    """Whether a change that can be seen, such as dimming, moves the user's model. Each is then a test of its own."""
    one, other = (tasks.take(rows) for rows in pairs.T)
    change = np.square(single(one.thumbnails) - other.thumbnails).reshape(len(pairs), -1).mean(1)
    return np.asarray((change > VISIBLE**2) & (abs(one.probs - other.probs).sum(1) / 2 > SAME_ANSWER))


def _sketched(outputs: Outputs, among: Array | slice = np.s_[:]) -> tuple[Array, float]:
    """A vector for each of `_everyone`, and the most that a near copy's differs, as the gaps `among` them suggest."""
    images = "images" in outputs.offers
    vectors = _image_sketches(_everyone(outputs)) if images else _everyone(outputs).sketches
    rows = np.arange(len(vectors))[among]
    if len(sample := vectors[rows[at_most(len(rows), 5000, outputs.seed)]]) < 2:
        return vectors, LEAST
    asked = at_most(len(sample), 300, outputs.seed)
    gaps, _ = compute.nearest(sample[asked], sample, 1, euclidean=True, skip=asked, device=outputs.device)
    most, share = IMAGES if images else TEXTS
    return vectors, max(min(most, share * float(np.quantile(gaps, 0.9))), LEAST)


def _close_in_each_input(outputs: Outputs) -> Array:
    """Rows of (later, earlier). An input without a sketch, such as a sound, must be the very same in both."""
    sketched = []
    for one in outputs.inputs.values():
        # One passage may come with many queries, so only its first task says how far passages lie apart.
        _, firsts, codes = np.unique(_everyone(one).keys, return_index=True, return_inverse=True)
        if "content" in one.offers:
            sketched.append(_sketched(one, firsts))
        else:
            points = unit(np.random.default_rng(outputs.seed).standard_normal((len(firsts), 16)))
            sketched.append((points.astype(np.float16)[codes], LEAST))
    together = np.hstack([vectors for vectors, _ in sketched])
    pairs = close_pairs(together, math.hypot(*(within for _, within in sketched)), outputs.seed)
    for vectors, within in sketched:
        gaps = (single(vectors[part[:, 0]]) - vectors[part[:, 1]] for part in blocks(pairs, 8192))
        pairs = pairs[np.concatenate([np.zeros(0), *(np.linalg.norm(part, axis=1) for part in gaps)]) < within]
    return pairs


def _image_sketches(tasks: Tasks) -> Array:
    """A vector for each picture: its pixels, so coarse that resizing changes little, its brightness and contrast."""
    side = tasks.thumbnails.shape[1]
    centres = (np.arange(COARSE) + 0.5) * side / COARSE - 0.5
    gather = np.maximum(1 - abs(np.arange(side) - centres[:, None]) * COARSE / side, 0).astype(np.float32)
    gather /= gather.sum(1, keepdims=True)
    parts = []
    for block in blocks(tasks.thumbnails, 8192):
        planes = np.moveaxis(block, 3, 1)
        coarse = (gather @ planes @ gather.T).reshape(len(planes), -1)
        level = coarse.mean(1, keepdims=True)
        contrast = np.log(coarse.std(1, keepdims=True) + 1)
        parts.append(np.hstack([unit(coarse, level), level / 255, contrast / 4]).astype(np.float16))
    return np.concatenate(parts)
