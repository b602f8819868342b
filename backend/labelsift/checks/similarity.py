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

K = 5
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
    fit = outputs.basis.fit
    labels = fit.labels * ("probs" in outputs.offers)  # other kinds of label do not group pictures

    def search(tasks: Tasks) -> Array:
        neighbours = partial(
            compute.ssim_neighbours,
            reference=fit.thumbnails,
            labels=labels,
            k=K,
            seed=outputs.seed,
            device=outputs.device,
        )
        spread = executor.spread if (executor := cluster()) else map
        return np.concatenate(list(spread(neighbours, (block.thumbnails for block in tasks.blocks(SPREAD)))))

    found = outputs.recall("ssim", (fit.thumbnails.shape[1:], labels.tolist()), search)
    return found[:, 0].mean(1), found[:, 1].astype(int)


def by_embeddings(outputs: Outputs) -> tuple[Array, Array]:
    """As `by_ssim`, by the cosine of embeddings."""
    return _by_cosine(outputs, "neighbours", (), lambda tasks: tasks.embeddings, ["embeddings"])


def edges_of(tasks: Tasks) -> Array:
    return histograms(tasks.thumbnails.mean(3, dtype=np.float32) / 255)


def by_edges(outputs: Outputs) -> tuple[Array, Array]:
    """As `by_ssim`, by edge histograms, which tell apart small pictures that a pretrained encoder confuses."""
    return _by_cosine(outputs, "edges", outputs.basis.fit.thumbnails.shape[1:], edges_of, [])


def _by_cosine(
    outputs: Outputs, name: str, settings: object, view: Callable[[Tasks], Array], of: list[Literal["embeddings"]]
) -> tuple[Array, Array]:
    sample = at_most(len(outputs.basis.fit), COMPARED, outputs.seed)

    def search(tasks: Tasks) -> Array:
        known = unit(view(outputs.basis.fit.take(sample)))
        parts = [compute.nearest(unit(view(part)), known, K, device=outputs.device) for part in tasks.blocks()]
        return np.concatenate([np.stack([cosines, sample[rows]], 1, dtype=np.float32) for cosines, rows in parts])

    found = outputs.recall(name, settings, search, of=of)
    return found[:, 0].mean(1), found[:, 1].astype(int)


def paper_limit(outputs: Outputs, similarity: Array, margin: float) -> float:
    return float(similarity[: len(outputs.basis.held)].min() + margin) if len(outputs.basis.held) else -np.inf


def _check(
    name: str, when: str, search: Callable[[Outputs], tuple[Array, Array]], measure: str, need: Need
) -> CalibratedCheck:
    def read(outputs: Outputs, options: SimilarityOptions) -> Reading:
        similarity, _ = search(outputs)
        usual = np.median(similarity[: len(outputs.basis.held)])
        return Reading(
            -similarity,
            lambda row: f"unlike any labelled task: {measure} {similarity[row]:.2f}, where {usual:.2f} is usual",
            -paper_limit(outputs, similarity, options.margin) if options.threshold == "paper" else None,
        )

    return CalibratedCheck(
        name, when, worst_input(need)(read) if need == "images" else read, (need,), SimilarityOptions
    )


SSIM = _check("ssim", "A picture whose structure no labelled picture shares.", by_ssim, "SSIM", "images")
EDGES = _check(
    "edges", "A picture whose edges run unlike those of any labelled picture.", by_edges, "likeness of edges", "images"
)
NEIGHBOURS = _check(
    "neighbours", "A task whose embedding is far from all labelled ones.", by_embeddings, "similarity", "layers"
)
