"""Surprise adequacy by density: LSA (Kim, Feldt and Yoo, ICSE 2019), MDSA (Kim et al., ESEC/FSE 2020), and
the multimodal MLSA and MMDSA (Kim and Yoo, "Multimodal Surprise Adequacy Analysis of Inputs for Natural Language
Processing DNN Models").

Prefer them to find tasks unlike the training set. The reference is grouped by predicted class.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import Field

from labelsift import compute
from labelsift.compute.vectors import at_most
from labelsift.core import Array, Options
from labelsift.core.progress import advance
from labelsift.outputs import Need, Outputs, Scores
from labelsift.selectors.base import Selector

NEEDS: tuple[Need, ...] = ("model", "reference", "activations")
FIT_LIMIT = 20_000  # a larger reference is sampled, so that the work for each task is bounded
SILHOUETTE_LIMIT = 2_000


class SurpriseOptions(Options):
    per_class: bool = Field(True, description="Compare with the predicted class's reference, not with all of it.")
    features: int = Field(300, ge=1, le=4096, description="Use this many activations, those of highest variance.")


class MixtureOptions(SurpriseOptions):
    components: int = Field(3, ge=1, le=50, description="Gaussians in the mixture; fewer if the reference is small.")


class ClusterOptions(SurpriseOptions):
    most_clusters: int = Field(5, ge=2, le=50, description="The silhouette chooses from 2 clusters up to this many.")


def lsa(points: Array, reference: Array, scale: float, outputs: Outputs, options: SurpriseOptions) -> Array:
    sample = reference[at_most(len(reference), FIT_LIMIT, outputs.seed)]
    return -compute.density.kernel_log_density(points, sample, scale=scale, device=outputs.device)


def mdsa(points: Array, reference: Array, scale: float, outputs: Outputs, options: SurpriseOptions) -> Array:
    return np.sqrt(compute.density.Gaussian.fit(reference, scale=scale).squared_distance(points, outputs.device))


def mlsa(points: Array, reference: Array, scale: float, outputs: Outputs, options: MixtureOptions) -> Array:
    from sklearn.mixture import GaussianMixture

    count = min(options.components, len(reference) // (2 * reference.shape[1]))
    if count < 2:
        return -compute.density.Gaussian.fit(reference, scale=scale).log_density(points, outputs.device)
    sample = reference[at_most(len(reference), FIT_LIMIT, outputs.seed)].astype(np.float64)
    mixture = GaussianMixture(count, reg_covar=compute.density.FLOOR * scale, random_state=outputs.seed).fit(sample)
    parts = []
    for weight, mean, covariance in zip(mixture.weights_, mixture.means_, mixture.covariances_, strict=True):
        gaussian = compute.density.Gaussian.of(mean, covariance, scale=scale)
        parts.append(np.log(weight) + gaussian.log_density(points, outputs.device))
    return np.asarray(-np.logaddexp.reduce(parts))


def mmdsa(points: Array, reference: Array, scale: float, outputs: Outputs, options: ClusterOptions) -> Array:
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    sample = reference[at_most(len(reference), FIT_LIMIT, outputs.seed)]
    judged = sample[at_most(len(sample), SILHOUETTE_LIMIT, outputs.seed)]
    counts = range(2, min(options.most_clusters, len(np.unique(judged, axis=0)) // 3) + 1)
    fits = [KMeans(count, n_init=3, random_state=outputs.seed).fit(sample) for count in counts]
    if not (fits := [fit for fit in fits if len(set(fit.predict(judged))) > 1]):
        return mdsa(points, reference, scale, outputs, options)
    best = max(fits, key=lambda fit: silhouette_score(judged, fit.predict(judged)))
    asked, members, values = best.predict(points), best.predict(reference), np.zeros(len(points))
    for cluster in np.unique(asked):
        inside = asked == cluster
        values[inside] = mdsa(points[inside], reference[members == cluster], scale, outputs, options)
    return values


def explained(outputs: Outputs, values: Array, *, per_class: bool) -> Scores:
    """Add reasons. A NaN value means that the predicted class has no reference: those go first, least sure ahead."""
    unseen = np.isnan(values)
    top = values[~unseen].max(initial=0)
    values = np.where(unseen, top + max(abs(top), 1) * (2 - outputs.pool.probs.max(1)), values)
    ordered = np.sort(values)

    def reason(row: int) -> str:
        if unseen[row]:
            return f"{outputs.says(row)}, a class that it gives to no reference task"
        share = np.floor(100 * np.searchsorted(ordered, values[row]) / len(values))
        base = "that class" if per_class else "the reference"
        return f"{outputs.says(row)}; further from {base} than {share:.0f}% of the pool"

    return Scores(values, reason)


def _selector(
    method: Callable[[Array, Array, float, Outputs, Any], Array], declared: type[SurpriseOptions], when: str
) -> Selector:
    def score(outputs: Outputs, options: SurpriseOptions) -> Scores:
        pool, reference = outputs.pool, outputs.reference
        variances = reference.activations.var(0, dtype=np.float64)
        alive = np.flatnonzero(variances > 1e-12 * variances.max()) if variances.any() else np.arange(len(variances))
        scale = float(variances[alive].mean()) or 1.0
        asked, groups = pool.predicted * options.per_class, reference.predicted * options.per_class
        values = np.full(len(pool), np.nan)
        for group in np.intersect1d(asked, groups):
            own = reference.activations[groups == group][:, alive]
            kept = np.sort(np.argsort(-own.var(0), kind="stable")[: options.features])
            points = pool.activations[asked == group][:, alive[kept]]
            with warnings.catch_warnings(action="ignore"):  # a fit that has not converged is still good enough
                values[asked == group] = method(points, own[:, kept], scale, outputs, options)
            advance(int((asked <= group).sum()), len(pool))
        return explained(outputs, values, per_class=options.per_class)

    return Selector(method.__name__, when, score, declared, NEEDS, by_part=True)


LSA = _selector(lsa, SurpriseOptions, "Find tasks where the training set is sparse (kernel density).")
MDSA = _selector(mdsa, SurpriseOptions, "Find tasks far from the training set, cheaply (Mahalanobis distance).")
MLSA = _selector(mlsa, MixtureOptions, "As `lsa`, for classes made of several groups (Gaussian mixture).")
MMDSA = _selector(mmdsa, ClusterOptions, "As `mdsa`, for classes made of several groups (k-means).")
