"""What every selector promises."""

import subprocess
import sys

import numpy as np
import pytest

import labelsift
from labelsift import Data, selectors
from tests.support import samples
from tests.support.arrays import blobs

every_selector = pytest.mark.parametrize("name", samples.selectors_for("classes"))


def embedded(count, seed, labels=None, **shape):
    data = blobs(count, seed=seed, **shape)
    return Data(embeddings=data.activations, labels=data.labels if labels is None else labels)


def checked(name, pool, labeled=None, **options):
    ranking = labelsift.rank(pool, labeled=labeled, selector=name, options={"screen": False, **options})
    scores = [line.score for line in ranking]
    assert sorted(ranking.order) == list(range(len(pool)))
    assert np.isfinite(scores).all()
    assert scores == sorted(scores, reverse=True)
    assert all(0 < len(line.reason) < 160 for line in ranking)
    return ranking


@every_selector
def test_it_is_repeatable_and_leaves_its_input_alone(name):
    pool, labeled = embedded(120, 0), embedded(60, 1)
    before = pool.embeddings.copy()
    first = checked(name, pool, labeled)
    assert first.selector == name
    assert first.lines == checked(name, pool, labeled).lines
    assert np.array_equal(pool.embeddings, before)


@every_selector
@pytest.mark.parametrize("labeled", [None, embedded(4, 1, labels=["only"] * 4)], ids=["no labels", "one class"])
def test_without_a_model_the_first_places_cover_the_pool(name, labeled):
    pool = embedded(200, 0, classes=5, spread=0.1)
    ranking = checked(name, pool, labeled)
    assert len(set(pool.labels[ranking.order[: 25 if name == "random" else 8]])) == 5


@every_selector
@pytest.mark.parametrize("case", ["dead neurons", "few samples", "unseen class", "one task", "all alike"])
def test_scores_are_finite_in_hard_cases(name, case):
    pool = blobs(1 if case == "one task" else 60, width=40)
    labeled = blobs(3 if case == "few samples" else 90, width=40, seed=1)
    if case == "dead neurons":
        labeled.activations[:, :20] = 0
    if case == "all alike":
        labeled.activations[:], pool.activations[:] = 1, 1
    if case == "unseen class":
        kept = labeled.labels != 2
        labeled = Data(activations=labeled.activations[kept], probs=labeled.probs[kept], labels=labeled.labels[kept])
    if "dropout" in selectors.find(name).needs:  # given outputs have no dropout, and our head has
        pool, labeled = (Data(embeddings=data.activations, labels=data.labels) for data in (pool, labeled))
    checked(name, pool, labeled)


@pytest.mark.parametrize(
    "name",
    sorted(set(samples.selectors_for("classes")) - {"random", "seek", "lsa", "mdsa", "mlsa", "mmdsa"}),
)
def test_higher_means_more_likely_wrong(name):
    pool = embedded(600, 0, spread=1.2)
    ranking = checked(name, pool, embedded(300, 1, spread=1.2), **({"candidates": 100} if name == "coverage" else {}))
    assert labelsift.apfd([line.predicted != str(pool.labels[line.id]) for line in ranking]) > 0.57


@pytest.mark.parametrize("name", [name for name in samples.selectors_for("classes") if name not in ("random", "seek")])
def test_higher_means_more_likely_wrong_where_mistakes_come_from_noisy_tasks(name):
    """Surprise finds these, though not the mistakes that lie between two classes."""
    clean, noisy = embedded(300, 0, spread=0.5), embedded(300, 2, spread=2)
    pool = Data(
        **{part: np.concatenate([getattr(clean, part), getattr(noisy, part)]) for part in ("embeddings", "labels")}
    )
    ranking = checked(name, pool, embedded(300, 1, spread=1.2), **({"candidates": 100} if name == "coverage" else {}))
    assert labelsift.apfd([line.predicted != str(pool.labels[line.id]) for line in ranking]) > 0.6


def test_a_selector_says_what_the_data_lacks():
    with pytest.raises(labelsift.InputError, match="needs activations"):
        labelsift.rank(Data(probs=blobs(20).probs), selector="nns")
    with pytest.raises(labelsift.InputError, match="needs dropout"):
        labelsift.rank(blobs(20), selector="bald")
    assert "until then, gini" in labelsift.rank(blobs(20), selector="dsa").notes[-1]


def test_another_package_adds_a_selector_and_the_registry_needs_no_torch(tmp_path):
    (tmp_path / "extra-1.dist-info").mkdir()
    (tmp_path / "extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    (tmp_path / "extra-1.dist-info/entry_points.txt").write_text(
        "[labelsift.selectors]\nsure = extra:SURE\nbad = extra:NONE\n"
    )
    (tmp_path / "extra.py").write_text(
        "from labelsift import Options, Scores, Selector\n"
        "class Pick(Options):\n    column: int = 0\n"
        "SURE = Selector('sure', 'A test.', lambda out, pick: Scores(out.pool.probs[:, pick.column]), Pick)\n"
    )
    np.savez(tmp_path / "pool.npz", probs=[[0.9, 0.1], [0.2, 0.8], [0.5, 0.5]])
    arguments = ["rank", "pool.npz", "--selector", "sure", "--set", "column=1"]
    run = subprocess.run([sys.executable, "-m", "labelsift", *arguments], capture_output=True, text=True, check=True)
    assert [line.split(",")[1] for line in run.stdout.splitlines()] == ["id", "1", "2", "0"]
    assert "extra:NONE cannot be loaded" in run.stderr
    subprocess.run(
        [sys.executable, "-c", "import sys, labelsift.server.app; assert 'torch' not in sys.modules"], check=True
    )
