"""A GPU against the CPU."""

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

import labelsift
from labelsift import Data
from labelsift.compute.logistic import MANY
from labelsift.compute.neighbours import nearest
from labelsift.compute.ssim import all_pairs
from labelsift.media import MEDIA
from labelsift.models.finetune.loop import Split, fine_tune
from labelsift.models.head import fit_head
from labelsift.networks import batches
from tests.support import kinds, media_projects, samples, scenes, stand_ins
from tests.support.arrays import blobs
from tests.support.inputs import RAW, TINY
from tests.support.models import digit_model, quality_after_fine_tuning, run_of, small_bert

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="needs a GPU"),
]
DEVICES = ("cpu", "auto")


@pytest.fixture(autouse=True)
def full_precision_on_the_cpu(monkeypatch):
    """In bfloat16, its own error would be larger than the GPU's."""
    monkeypatch.setattr(batches, "has_bfloat16", lambda: False)


def assert_close(cpu, gpu):
    assert (np.linalg.norm(cpu.astype(float) - gpu, axis=1) < 0.02 * np.linalg.norm(cpu.astype(float), axis=1)).all()


@pytest.mark.parametrize(("modality", "reads"), [("image", "whole"), ("text", "whole"), ("text", "words")])
def test_encoders_in_half_precision(modality, reads):
    medium = MEDIA[modality].restored({"width": 16, "height": 16, "grey": False})
    contents = [medium.decode(item) for item, _ in (samples.digits if modality == "image" else samples.sentences)(8)]
    assert_close(*(medium.encoder(None, None, device, reads=reads)(contents)["embeddings"] for device in DEVICES))


@pytest.mark.parametrize("name", ["audio", "video", "pdf", "images"])
def test_the_encoders_of_other_media(name, tmp_path):
    chosen = TINY.get(name, "").format(**media_projects.save_encoders(tmp_path)) or None
    contents = list(map(MEDIA[name]().decode, RAW[name]))
    medium = MEDIA[name]().profiled(contents)
    assert_close(*(medium.encoder(chosen, None, device)(contents)["embeddings"] for device in DEVICES))


@pytest.mark.usefixtures("tiny_hub")
def test_the_encoder_of_photos_that_knows_words():
    medium, photos = MEDIA["image"](), [photo for photo, _ in stand_ins.photos(4)]
    assert_close(*(medium.encoder(stand_ins.PHOTOS, 224, device)(photos)["embeddings"] for device in DEVICES))


def test_our_detector_learns(tmp_path):
    run = run_of(scenes.data_of(map(scenes.scene, range(14))), **scenes.tiny_encoder(tmp_path))
    run = run.after(run.pool[:8], run.pool[8:])
    answers, labels = run.train().answers(run.pool)[0], run.names(run.target, run.pool)
    assert run.target.kind.credit(answers, labels).mean() > 0.8


def test_ssim():
    pictures = np.random.default_rng(0).integers(0, 256, (40, 24, 24, 3), np.uint8)
    assert all_pairs(pictures, pictures, "auto") == pytest.approx(all_pairs(pictures, pictures, "cpu"), abs=1e-4)


@pytest.mark.parametrize("euclidean", [False, True])
def test_neighbours(euclidean):
    points, own = blobs(5000, width=32).activations, np.arange(5000)
    cpu, gpu = (nearest(points, points, 10, euclidean=euclidean, skip=own, device=device) for device in DEVICES)
    assert gpu[0] == pytest.approx(cpu[0], abs=1e-3)
    assert (cpu[1] == gpu[1]).mean() > 0.999


def test_a_head_on_many_labels():
    data = blobs(2 * MANY)
    vectors, codes = data.activations, np.unique(data.labels, return_inverse=True)[1]
    cpu, gpu = (fit_head(vectors, codes, classes=codes.max() + 1, centre=vectors.mean(0), device=on) for on in DEVICES)
    assert gpu.probs(vectors) == pytest.approx(cpu.probs(vectors), abs=0.02)


@pytest.fixture
def on_both(monkeypatch, tmp_path):
    """The lines of a ranking by id, from the CPU and from the GPU, which share no cache."""

    def rank(pool, **given):
        for device in DEVICES:
            monkeypatch.setenv("LABELSIFT_DEVICE", device)
            monkeypatch.setenv("LABELSIFT_HOME", str(tmp_path / device))
            yield sorted(labelsift.rank(pool, **given), key=lambda line: line.id)

    return rank


def assert_same_answers(cpu, gpu):
    for name in ("predicted", "flag"):
        assert np.mean([getattr(one, name) == getattr(other, name) for one, other in zip(cpu, gpu, strict=True)]) > 0.97
    assert [line.confidence for line in gpu] == pytest.approx([line.confidence for line in cpu], abs=0.03)


def assert_same_order(cpu, gpu, least):
    assert spearmanr([line.rank for line in cpu], [line.rank for line in gpu]).statistic > least


def assert_alike(cpu, gpu, order=0.95):
    assert_same_answers(cpu, gpu)
    assert_same_order(cpu, gpu, order)


@pytest.mark.parametrize("selector", samples.selectors_for("classes"))
def test_selectors_behind_the_screen(on_both, selector):
    pool, known = (Data(embeddings=data.activations, labels=data.labels) for data in (blobs(400), blobs(400, seed=1)))
    assert_alike(*on_both(pool, labeled=known, selector=selector))


def digits(count, start=0):
    images, labels = samples.digit_arrays(count, start)
    return Data(images=images, labels=labels)


@pytest.mark.parametrize("selector", ["errors", "rts", "bald"])
def test_a_users_module_on_pictures_with_junk(on_both, tmp_path, selector):
    """Dropout draws other masks on a GPU."""
    model, _ = digit_model(tmp_path / "model", count=290)
    pool = labelsift.pollute(digits(400), "synthetic")
    found = on_both(pool, reference=digits(290, 1500), selector=selector, options={"model": model, "bald.samples": 300})
    assert_alike(*found, order=0.95 if selector == "errors" else 0.8)


@pytest.mark.parametrize("kind", ["classes", "multi-label", "entities"])
def test_our_heads_on_texts(on_both, kind):
    assert_alike(*on_both(kinds.data_of(kind, 60, 200), labeled=kinds.data_of(kind, 0, 60), selector="maxp"))


@pytest.mark.parametrize("kind", ["classes", "entities", "answers"])
def test_a_users_transformer_learns_in_mixed_precision_and_then_answers_alike(on_both, tmp_path, kind):
    model = small_bert(tmp_path / "model", kind)
    assert quality_after_fine_tuning(kinds.data_of(kind, 0, 400), model) > 0.9
    assert_same_answers(*on_both(kinds.data_of(kind, 400, 500), options={"model": model}))
    # It is so sure of those that rounding decides their order, so the order is compared on tasks that leave doubt.
    options = {"model": model, "screen": False}
    assert_same_order(*on_both(kinds.scrambled(kind, 100), selector="maxp", options=options), least=0.8)


def test_our_encoder_learns_in_mixed_precision(tmp_path):
    file_run = run_of(digits(400))
    split = Split.of(file_run.corpus.keys_of, file_run.pool, file_run.reference)
    trainable = file_run.after(split.labelled, split.held).train().trainable(file_run.codes)
    before = trainable.loss(split.held).item()
    assert fine_tune(trainable, split, tmp_path / "tuned", epochs=10, rate=None, seed=0) > 0
    assert trainable.loss(split.held).item() < before
    assert np.isfinite(run_of(digits(8), encoder=str(tmp_path / "tuned")).corpus.embeddings(np.arange(8))).all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_batch_that_does_not_fit_in_the_gpus_memory_is_halved():
    encoder = MEDIA["image"].restored({"width": 224, "height": 224, "grey": False}).encoder(None, None, "cuda")
    pictures = [MEDIA["image"]().decode(png) for png, _ in samples.digits(128)]
    whole = encoder(pictures)["embeddings"].astype(float)
    torch.cuda.empty_cache()
    failures, room = torch.cuda.memory_stats()["num_ooms"], torch.cuda.memory_reserved() + 300 * 2**20
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
    try:
        halved = encoder(pictures)["embeddings"]
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    assert (np.linalg.norm(whole - halved, axis=1) < 0.02 * np.linalg.norm(whole, axis=1)).all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_clusters_worker_uses_its_gpu_for_a_machine_without_one(dask, monkeypatch, tmp_path):
    settings, client, _ = dask
    pool, labeled, found = kinds.data_of("classes", 60, 200), kinds.data_of("classes", 0, 60), []
    monkeypatch.setenv("LABELSIFT_DEVICE", "cpu")
    for home in ("alone", "with a cluster"):
        monkeypatch.setenv("LABELSIFT_HOME", str(tmp_path / home))
        found.append(sorted(labelsift.rank(pool, labeled=labeled, selector="maxp"), key=lambda line: line.id))
        monkeypatch.setenv("LABELSIFT_CLUSTER", settings.cluster)
    assert_alike(*found)
    [used] = client.run(torch.cuda.max_memory_allocated).values()
    assert used > 50 * 2**20


def test_the_oracle(on_both):
    found = on_both(Data(records=kinds.trips(30, seed=1)), labeled=kinds.data_of("numbers", 0, 300))
    cpu, gpu = ([float(line.predicted) for line in lines] for lines in found)
    assert gpu == pytest.approx(cpu, abs=1.5)
