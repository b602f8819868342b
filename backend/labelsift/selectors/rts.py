"""Robust test selection: Sun et al., "Robust Test Selection for Deep Neural Networks".

Tasks whose labelled neighbours doubt the model come first, then the rest, then noise. Within each group, a task is
picked for how many new tiers of probability it covers. Text has embedding neighbours in place of SSIM's.
"""

import numpy as np
from pydantic import Field

from labelsift import compute
from labelsift.checks.similarity import PAPER_MARGIN, K, by_embeddings, by_ssim, paper_limit, ssim_limit
from labelsift.compute.vectors import unit
from labelsift.core import Array, Options
from labelsift.outputs import Outputs, Scores, declare
from labelsift.selectors.base import Selector


class RtsOptions(Options):
    tiers: int = Field(100, ge=2, le=1000, description="Each class's range of probability is cut into this many.")
    margin: float = Field(
        PAPER_MARGIN, ge=0, le=1, description="Noise is below the lowest held-out similarity plus this."
    )


def tier_matrix(probs: Array, tiers: int) -> Array:
    """Tasks × classes, from 0. The predicted class gets the lowest tier."""
    low, span = probs.min(0), np.maximum(np.ptp(probs, axis=0), 1e-300)
    matrix = np.minimum((probs - low) / span * tiers, tiers - 1).astype(int)
    matrix[np.arange(len(probs)), probs.argmax(1)] = 0
    return np.asarray(matrix)


def cover_tiers(matrix: Array, doubt: Array, places: int) -> Array:
    """All rows in order: `places` greedily, starting again when every tier is covered, and the rest by `doubt`."""
    by_doubt = np.argsort(-doubt, kind="stable")  # so that the first of equals is the least confident
    cells = matrix[by_doubt] + np.arange(matrix.shape[1]) * (matrix.max() + 1)
    sorted_cells = np.argsort(cells, axis=None, kind="stable")
    ends = np.cumsum(np.bincount(cells.ravel()))
    holders = np.split(sorted_cells // cells.shape[1], ends[:-1])
    fitness, waiting, covered = np.zeros(len(cells), np.int32), np.ones(len(cells), bool), np.zeros(len(ends), bool)
    picks = []
    for _ in range(min(places, len(cells))):
        if fitness[best := fitness.argmax()] <= 0:
            fitness, covered[:] = (waiting * cells.shape[1]).astype(np.int32), False
            best = fitness.argmax()
        for cell in cells[best][~covered[cells[best]]]:
            fitness[holders[cell]] -= 1
        covered[cells[best]], waiting[best] = True, False
        picks.append(best)
    return np.asarray(by_doubt[np.concatenate([np.array(picks, int), np.flatnonzero(waiting)])])


@declare(Selector, RtsOptions, needs=("model", "probs", "reference", "embeddings"))
def rts(outputs: Outputs, options: RtsOptions) -> Scores:
    """Find varied errors in a pool that holds junk; it needs a large reference."""
    pool, fit, held = outputs.pool, outputs.basis.fit, len(outputs.basis.held)
    search, limit = (by_ssim, ssim_limit) if "images" in outputs.offers else (by_embeddings, paper_limit)
    similarity, alike = search(outputs)
    _, akin = compute.nearest(unit(pool.probs), unit(fit.probs), K, device=outputs.device)
    votes = fit.labels[np.hstack([alike[held:], akin])]
    counts = (votes[:, :, None] == votes[:, None]).sum(2)
    agrees = votes == pool.predicted[:, None]
    confirmed = agrees.sum(1) > np.where(agrees, 0, counts).max(1)
    noise = similarity[held:] < limit(outputs, similarity, options.margin)

    order: list[int] = []
    for group in (~noise & ~confirmed, ~noise & confirmed, noise):
        if len(rows := np.flatnonzero(group)):
            probs = pool.probs[rows]
            picks = cover_tiers(tier_matrix(probs, options.tiers), -probs.max(1), outputs.places - len(order))
            order += rows[picks].tolist()

    def reason(row: int) -> str:
        if noise[row]:
            return f"probably noise: its nearest labelled tasks are only {similarity[held + row]:.2f} alike"
        return f"{outputs.says(row)}, and {agrees[row].sum()} of {votes.shape[1]} labelled neighbours agree"

    return Scores(1 - np.argsort(order) / len(order), reason)
