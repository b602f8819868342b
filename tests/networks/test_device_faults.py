"""What a GPU brings with it, staged on the CPU: too little memory, and numbers too large for half precision."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from labelsift.media import MEDIA
from labelsift.media.image.network import ImageNetwork
from labelsift.models.base import Trainable
from labelsift.models.finetune import loop
from labelsift.models.finetune.loop import Split, fine_tune
from labelsift.networks import classifier, encoder_network, span_networks
from labelsift.networks.classifier import Classifier
from labelsift.networks.loading import load_classifier
from labelsift.server import worker
from tests.support import tiny_networks as tiny

TEXTS = ["the soup last sunday", "fog"]


@pytest.mark.parametrize(
    "fault", [torch.OutOfMemoryError("CUDA out of memory"), RuntimeError("CUBLAS_STATUS_NOT_INITIALIZED")]
)
def test_a_fault_of_the_device_does_not_change_the_size_that_pictures_are_read_at(fault, tmp_path, monkeypatch):
    transformers.Dinov2Model(transformers.Dinov2Config(**tiny.SMALL, patch_size=8)).save_pretrained(tmp_path)
    encoder = MEDIA["image"]().encoder(str(tmp_path), 48, "cpu")

    def failing(network, batch):
        raise fault

    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="CU"):
        patch.setattr(ImageNetwork, "_outputs", failing)
        encoder([Image.new("RGB", (8, 8))])
    assert encoder.network.size == 48


@pytest.mark.parametrize("reads", ["whole", "words"])
def test_what_overflows_in_half_precision_is_encoded_in_full(reads, tmp_path, monkeypatch):
    model = tiny.bert(tmp_path)
    model.encoder.layer[0].intermediate.dense.weight.data *= 1e7
    model.save_pretrained(tmp_path)
    encoder = MEDIA["text"]().encoder(str(tmp_path), None, "cpu", reads=reads)
    expected = encoder(TEXTS)["embeddings"]
    for module in (encoder_network, span_networks):
        monkeypatch.setattr(module, "half_precision", lambda device: torch.autocast("cpu", torch.float16))
    assert np.abs(expected).sum() > 1
    assert np.array_equal(encoder(TEXTS)["embeddings"], expected)


@pytest.mark.parametrize("repeats", [1, 400])
def test_so_is_what_a_users_classifier_says_of_short_and_long_texts(repeats, tmp_path, monkeypatch):
    model = tiny.bert(tmp_path, transformers.BertForSequenceClassification)
    model.bert.encoder.layer[0].intermediate.dense.weight.data *= 1e7
    model.save_pretrained(tmp_path)
    network, texts = load_classifier(str(tmp_path), MEDIA["text"](), "cpu", "whole"), ["fog " * repeats * 2]
    expected = network.run(texts, ())["logits"]
    monkeypatch.setattr(classifier, "half_precision", lambda device: torch.autocast("cpu", torch.float16))
    assert np.array_equal(network.run(texts, ())["logits"], expected)


def test_a_batch_whose_input_does_not_fit_is_halved():
    def prepare(batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return torch.tensor(batch)

    body, rows = torch.nn.Linear(1, 2), [[float(n)] for n in range(7)]
    logits = Classifier(body, prepare, None, "", "", torch.device("cpu")).run(rows, ())["logits"]
    assert logits == pytest.approx(body(torch.tensor(rows)).detach().numpy())


def test_a_network_that_overflows_in_half_precision_is_fine_tuned_in_full(tmp_path, monkeypatch):
    torch.manual_seed(0)
    network, inputs, types = torch.nn.Linear(4, 1), torch.randn(90, 4), set()

    def loss(rows):
        types.add((outputs := network(1e6 * inputs[rows])).dtype)
        return (outputs[:, 0] / 1e6 - inputs[rows].sum(1)).square().mean()

    monkeypatch.setattr(loop, "half_precision", lambda device: torch.autocast("cpu", torch.float16))
    split = Split(np.arange(70), np.arange(0), np.arange(70, 90), np.arange(0))
    assert fine_tune(Trainable(network, loss), split, tmp_path, epochs=3, rate=0.05, seed=0) == 3
    assert types == {torch.float16, torch.float32}


def test_a_fine_tune_with_little_memory_learns_the_same(tmp_path):
    def tuned(fitting):
        torch.manual_seed(0)
        network, inputs = torch.nn.Linear(4, 1), torch.randn(90, 4)

        def loss(rows):
            if len(rows) > fitting:
                raise torch.OutOfMemoryError("CUDA out of memory")
            return (network(inputs[rows])[:, 0] - inputs[rows, 0]).square().mean()

        split = Split(np.arange(70), np.arange(0), np.arange(70, 90), np.arange(0))
        assert fine_tune(Trainable(network, loss), split, tmp_path, epochs=3, rate=0.05, seed=0) == 3
        return network.weight.detach()

    assert torch.allclose(tuned(32), tuned(5), atol=1e-5)


@pytest.mark.parametrize(("tokens", "is_trained"), [(30_000, True), (250_000, False)])
def test_a_fine_tune_leaves_a_vocabulary_for_many_languages_as_it_is(tokens, is_trained, tmp_path):
    before = tiny.bert(tmp_path / "bert", vocab_size=tokens)
    network = MEDIA["text"]().encoder(str(tmp_path / "bert"), 0, "cpu").build()

    def loss(rows):
        return network([TEXTS[row % 2] for row in rows])["embeddings"][:, 0].mean()

    split = Split(np.arange(8), np.arange(0), np.arange(8, 12), np.arange(0))
    assert fine_tune(Trainable(network, loss, tmp_path / "bert"), split, tmp_path / "out", epochs=2, rate=0.05, seed=0)
    after = transformers.AutoModel.from_pretrained(tmp_path / "out")
    assert not torch.equal(after.encoder.layer[0].output.dense.weight, before.encoder.layer[0].output.dense.weight)
    assert torch.equal(after.get_input_embeddings().weight, before.get_input_embeddings().weight) != is_trained


def test_a_worker_ends_when_a_cycle_has_left_its_gpu_unusable(monkeypatch):
    def failing(*_):
        raise RuntimeError("CUDA error: device-side assert triggered")

    monkeypatch.setattr(worker, "run_cycle", failing)
    worker.Worker(None)._cycle(1)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "synchronize", failing)
    with pytest.raises(RuntimeError, match="device-side assert"):
        worker.Worker(None)._cycle(1)
