"""Our scores against independent implementations."""

import numpy as np
import pytest
from dnn_tip import surprise
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.kernel_ridge import KernelRidge
from sklearn.mixture import GaussianMixture

import labelsift
from labelsift import Data
from labelsift.compute import kernel
from labelsift.compute.herding import herd
from labelsift.compute.neighbours import nearest
from labelsift.compute.vectors import at_most, unit
from tests.support.arrays import blobs

POOL, REFERENCE = blobs(150), blobs(900, seed=1)
MEASURES = {
    "gini": lambda p: 1 - (p**2).sum(1),
    "maxp": lambda p: 1 - p.max(1),
    "margin": lambda p: 1 - np.diff(np.sort(p))[:, -1],
    "entropy": lambda p: entropy(p, axis=1),
}


def ours(selector, pool=POOL, reference=REFERENCE, **options):
    return labelsift.rank(pool, reference=reference, selector=selector, options={"screen": False, **options}).scores


def by_class(make, per_class, pool=POOL, reference=REFERENCE):
    asked, groups = pool.probs.argmax(1) * per_class, reference.probs.argmax(1) * per_class
    values = np.zeros(len(pool))
    for group in set(asked):
        values[asked == group] = make(reference.activations[groups == group].astype(float))(
            pool.activations[asked == group].astype(float)
        )
    return values


def test_dsa():
    whole = len(POOL)  # it collects garbage after each batch, which takes long
    fitted = surprise.DSA(REFERENCE.activations, REFERENCE.probs.argmax(1), badge_size=whole)
    theirs = fitted(POOL.activations, POOL.probs.argmax(1))
    assert ours("dsa") == pytest.approx(theirs, rel=1e-4)


@pytest.mark.parametrize("per_class", [False, True])
def test_lsa_and_mdsa(per_class):
    assert ours("lsa", per_class=per_class) == pytest.approx(by_class(surprise.LSA, per_class), rel=1e-4)
    assert ours("lsa", per_class=per_class, features=4) == pytest.approx(
        by_class(lambda own: surprise.LSA(own, max_features=4), per_class), rel=1e-4
    )
    assert ours("mdsa", per_class=per_class) ** 2 == pytest.approx(by_class(surprise.MDSA, per_class), rel=1e-4)


def test_lsa_on_a_large_reference_is_that_of_a_sample(monkeypatch):
    monkeypatch.setattr("labelsift.selectors.surprise.FIT_LIMIT", 300)
    sampled = by_class(lambda own: surprise.LSA(own[at_most(len(own), 300, 0)]), per_class=False)
    assert ours("lsa", per_class=False) == pytest.approx(sampled, rel=1e-4)


@pytest.mark.parametrize("per_class", [False, True])
def test_mlsa_and_mmdsa(per_class):
    """On three clear modes in every class, where any start finds the same ones."""
    pool, reference = blobs(150), blobs(1800, seed=1)
    for data in (pool, reference):
        data.activations[:, :3] += 30 * np.eye(3, dtype=np.float32)[np.arange(len(data)) % 3]

    def mixture(own):
        fitted = GaussianMixture(3, n_init=3, random_state=1).fit(own)
        return lambda points: -fitted.score_samples(points)

    def clusters(own):
        fitted = surprise.MultiModalSA.build_with_kmeans(
            own, None, lambda part, _: surprise.MDSA(part), potential_k=range(2, 6)
        )
        return lambda points: fitted(points, None)

    arguments = per_class, pool, reference
    assert ours("mlsa", pool, reference, per_class=per_class) == pytest.approx(by_class(mixture, *arguments), rel=5e-3)
    assert ours("mmdsa", pool, reference, per_class=per_class) ** 2 == pytest.approx(
        by_class(clusters, *arguments), rel=1e-3
    )


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("representation", ["model", "encoder"])
def test_nns_follows_the_papers_equations(measure, representation):
    pool = Data(probs=POOL.probs, activations=POOL.activations, embeddings=blobs(150, seed=5).activations)
    vectors = pool.activations if representation == "model" else pool.embeddings
    distances = cdist(vectors, vectors, "cosine") + np.diag(np.full(len(pool), np.inf))
    smoothed = 0.3 * pool.probs + 0.7 * pool.probs[distances.argsort(1)[:, :7]].mean(1)
    found = ours("nns", pool, None, measure=measure, representation=representation, k=7, alpha=0.3)
    assert found == pytest.approx(MEASURES[measure](smoothed), abs=1e-6)
    assert ours(measure) == pytest.approx(MEASURES[measure](POOL.probs), abs=1e-6)


def test_neighbours_in_blocks_are_exact():
    points = np.random.default_rng(0).normal(size=(3001, 6)).astype(np.float32)
    distances, rows = nearest(points, points, 5, euclidean=True, skip=np.arange(len(points)))
    expected = np.sort(cdist(points, points), axis=1)[:, 1:6]
    assert distances == pytest.approx(expected, abs=1e-4)
    assert not (rows == np.arange(len(points))[:, None]).any()


def test_lazy_herding_picks_what_the_plain_loop_picks():
    vectors, weights = unit(REFERENCE.activations[:300]), np.random.default_rng(0).random(300)
    reach, covered, expected = np.exp(-cdist(vectors, vectors, "sqeuclidean")), np.zeros(300), []
    for _ in range(15):
        expected.append(np.argmax(np.maximum(reach - covered, 0) @ weights))
        covered = np.maximum(covered, reach[expected[-1]])
    assert (
        herd(vectors, vectors, weights, np.full(300, -np.inf), picks=15, sharpness=1, device="cpu").tolist() == expected
    )


def test_the_second_classifier_judges_a_labelled_task_without_its_label():
    vectors, labels = unit(REFERENCE.activations[:80]), REFERENCE.labels[:80]
    _, held = kernel.kernel_scores(vectors, vectors, labels, classes=3, left_out=5, seed=0, device="cpu")
    gamma = 0.75 / (1 - np.median(vectors @ vectors.T))
    for row in range(5):
        others = np.arange(80) != row
        peer = KernelRidge(kernel.RIDGE, kernel="rbf", gamma=gamma).fit(vectors[others], np.eye(3)[labels[others]])
        assert held[row] == pytest.approx(peer.predict(vectors[[row]])[0], abs=0.03)


def test_errors_learns_that_this_models_confidence_means_nothing():
    def misled(count, seed):
        data, random = blobs(count, seed=seed, spread=0.5), np.random.default_rng(seed)
        answers = np.where(random.random(count) < 0.2, (data.labels + 1) % 3, data.labels)
        sure = random.uniform(0.5, 1, (count, 1))
        return Data(probs=np.eye(3)[answers] * sure + (1 - sure) / 3, activations=data.activations, labels=data.labels)

    pool = misled(600, 0)
    rankings = {
        name: labelsift.rank(pool, labeled=misled(300, 1), selector=name, options={"screen": False})
        for name in ("gini", "errors")
    }
    found = {
        name: labelsift.apfd((pool.probs.argmax(1) != pool.labels)[ranking.order]) for name, ranking in rankings.items()
    }
    assert found["gini"] < 0.6 < 0.87 < found["errors"]
    assert "of 10 labelled neighbours are" in rankings["errors"].lines[0].reason
