"""Tasks that no labelled task resembles: by SSIM, as in RTS (Sun et al.), and by embeddings."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from labelsift import compute
from labelsift.checks.base import CalibratedCheck, CheckOptions, Reading
from labelsift.checks.each_input import worst_input
from labelsift.compute.cluster import cluster
from labelsift.compute.edges import histograms
from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.outputs import Need, Outputs, Tasks
from labelsift.outputs.with_copies import original_rows

K = 5
FEW_K = 2  # where labels are few, a rare class has no more neighbours than this
COMPARED = 5000  # embeddings are compared with a sample of the reference of this size
SPREAD = 8192  # pictures for one worker at a time
PAPER_MARGIN = 0.05


class SimilarityOptions(CheckOptions):
    threshold: Literal["budget", "paper"] = Field(
        "budget", description="`paper` flags below the lowest held-out similarity plus `margin`, whatever that costs."
    )
    margin: float = Field(PAPER_MARGIN, ge=0, le=1, description="For the paper's threshold.")


def by_ssim(outputs: Outputs) -> tuple[Array, Array]:
    """For each of `outputs.judged`: the mean SSIM of its neighbours, and their positions in the basis."""
    from labelsift.compute.retrieval import MEMBERS

    fit = outputs.basis.fit
    labels = fit.labels * ("probs" in outputs.offers)  # other kinds of label do not group pictures

    def search(tasks: Tasks) -> Array:
        neighbours = partial(
            compute.ssim_neighbours,
            reference=fit.thumbnails,
            labels=labels,
            k=K + 1,
            seed=outputs.seed,
            device=outputs.device,
        )
        spread = executor.spread if (executor := cluster()) else map
        found = np.concatenate(list(spread(neighbours, (block.thumbnails for block in tasks.blocks(SPREAD)))))
        return _without_itself(found, tasks, fit)

    settings = fit.thumbnails.shape[1:], labels.tolist(), *[MEMBERS] * (len(fit) > MEMBERS)
    return _mean_of(outputs.recall("ssim", settings, search))


def by_embeddings(outputs: Outputs) -> tuple[Array, Array]:
    """As `by_ssim`, by the cosine of embeddings."""
    found = _by_cosine(outputs, "neighbours", (), lambda tasks: tasks.embeddings, ["embeddings"])
    return _mean_of(found, FEW_K if outputs.basis.leaves_one_out else K)


def edges_of(tasks: Tasks) -> Array:
    return histograms(tasks.thumbnails.mean(3, dtype=np.float32) / 255)


def by_edges(outputs: Outputs) -> tuple[Array, Array]:
    """As `by_ssim`, by edge histograms, which tell apart small pictures that a pretrained encoder confuses."""
    return _mean_of(_by_cosine(outputs, "edges", outputs.basis.fit.thumbnails.shape[1:], edges_of, []))


def _by_cosine(
    outputs: Outputs, name: str, settings: object, view: Callable[[Tasks], Array], of: list[Literal["embeddings"]]
) -> Array:
    sample = at_most(len(outputs.basis.fit), COMPARED, outputs.seed)

    def search(tasks: Tasks) -> Array:
        known = unit(view(outputs.basis.fit.take(sample)))
        parts = [compute.nearest(unit(view(part)), known, K + 1, device=outputs.device) for part in tasks.blocks()]
        found = np.concatenate([np.stack([cosines, sample[rows]], 1, dtype=np.float32) for cosines, rows in parts])
        return _without_itself(found, tasks, outputs.basis.fit)

    return outputs.recall(name, settings, search, of=of)


def _mean_of(found: Array, nearest: int = K) -> tuple[Array, Array]:
    return found[:, 0, :nearest].mean(1), found[:, 1].astype(int)


def _without_itself(found: Array, tasks: Tasks, fit: Tasks) -> Array:
    """Tasks × 2 × neighbours, with one neighbour fewer: the task itself or its original, or else the farthest."""
    itself = fit.rows[found[:, 1].astype(int)] == original_rows(tasks.rows)[:, None]
    kept = np.argsort(itself, axis=1, kind="stable")[:, None, : max(found.shape[2] - 1, 1)]
    return np.take_along_axis(found, kept, 2)


def _sampled(outputs: Outputs) -> Array:
    """The held-out tasks that the paper's threshold is set on: about a third of the labelled ones."""
    count = len(outputs.basis.held)
    return at_most(count, count // 3 if outputs.basis.leaves_one_out else count, outputs.seed)


def paper_limit(outputs: Outputs, similarity: Array, margin: float) -> float:
    """The lowest similarity in a sample of the labelled tasks, plus the margin."""
    return float(similarity[rows].min() + margin) if len(rows := _sampled(outputs)) else -np.inf


def ssim_limit(outputs: Outputs, similarity: Array, margin: float) -> float:
    """As `paper_limit`, with each picture compared within its own class, as the authors' code does.

    The search for the likeliest class misses for a few pictures, and the worst miss would set a limit that junk passes.
    """
    from labelsift.compute.retrieval import within_classes

    fit, held = outputs.basis.fit, outputs.basis.held.take(_sampled(outputs))
    labels, counts = np.unique(fit.labels, return_counts=True)
    held = held.take(np.isin(held.labels, labels[counts > K]))
    if "probs" not in outputs.offers or not len(held):
        return paper_limit(outputs, similarity, margin)
    found = within_classes(held.thumbnails, held.labels, fit.thumbnails, fit.labels, k=K + 1, device=outputs.device)
    return float(_mean_of(_without_itself(found, held, fit))[0].min() + margin)


def _check(
    name: str,
    when: str,
    search: Callable[[Outputs], tuple[Array, Array]],
    finding: str,
    need: Need,
    limit: Callable[[Outputs, Array, float], float] = paper_limit,
) -> CalibratedCheck:
    def read(outputs: Outputs, options: SimilarityOptions) -> Reading:
        similarity, _ = search(outputs)
        usual = max(float(np.median(similarity[: len(outputs.basis.held)])), 0)
        return Reading(
            -similarity,
            lambda row: f"{finding}: the closest are {max(similarity[row], 0):.0%} alike, where {usual:.0%} is usual",
            -limit(outputs, similarity, options.margin) if options.threshold == "paper" else None,
        )

    if need == "images":
        return CalibratedCheck(name, when, worst_input(need)(read), (need,), SimilarityOptions)
    return CalibratedCheck(name, when, read, (need,), SimilarityOptions, early=True)


SSIM = _check(
    "ssim",
    "A picture whose pattern of light and dark no labelled picture shares.",
    by_ssim,
    "its pattern of light and dark is unlike the labelled pictures",
    "images",
    ssim_limit,
)
EDGES = _check(
    "edges",
    "A picture whose outlines run unlike those of any labelled picture.",
    by_edges,
    "its outlines are unlike the labelled pictures",
    "images",
)
NEIGHBOURS = _check(
    "neighbours",
    "A task that shows or says something else than the labelled ones.",
    by_embeddings,
    "its subject is unlike the labelled tasks",
    "layers",
)
