"""A CPU does not refuse what does not fit, so a fine-tune bounds what it keeps for the gradient."""

import numpy as np
import pytest
import torch
import transformers
from torch.autograd.graph import saved_tensors_hooks

from labelsift.media import MEDIA
from labelsift.models.base import Trainable
from labelsift.models.finetune import parts
from labelsift.models.finetune.loop import Split, fine_tune
from labelsift.networks import token_windows
from labelsift.networks.loading import load_classifier
from tests.support import tiny_networks as tiny
from tests.support.kinds import data_of
from tests.support.models import run_of, small_bert

WIDTH = 1000
ROW = 4 * WIDTH  # bytes


def tuned(folder, lengths):
    """The weights, and the rows of each part that was learned from. A row keeps `ROW` bytes for each of its steps."""
    torch.manual_seed(0)
    network, inputs, learned = torch.nn.Linear(WIDTH, 1), torch.randn(len(lengths), max(lengths), WIDTH), []

    def loss(rows):
        own = [inputs[row, : lengths[row]].clone() for row in rows]
        value = torch.stack([(network(one)[:, 0] - one[:, 0]).square().mean() for one in own]).mean()
        if value.requires_grad:
            value.register_hook(lambda _: learned.append(rows.tolist()))
        return value

    split = Split(np.arange(len(lengths)), np.arange(0), np.arange(8), np.arange(0))
    assert fine_tune(Trainable(network, loss), split, folder, epochs=2, rate=1e-3, seed=0) == 2
    return network.weight.detach(), learned


def test_it_learns_the_same_in_parts_that_fit_and_a_long_task_goes_alone(tmp_path, monkeypatch):
    lengths = [30, *np.random.default_rng(0).integers(1, 4, 95).tolist()]
    expected, batches = tuned(tmp_path, lengths)
    assert list(map(len, batches)) == [32] * 6
    monkeypatch.setattr(parts, "ROOM", 20 * ROW)
    weights, learned = tuned(tmp_path, lengths)
    assert torch.allclose(weights, expected, atol=1e-5)
    assert [row for part in learned for row in part] == [row for batch in batches for row in batch]
    assert {tuple(part) for part in learned if sum(lengths[row] for row in part) > 20} == {(0,)}
    assert len(learned) < 2 * len(lengths) / 3, "the parts did not grow again after the long task"


def test_weights_take_none_of_the_room(monkeypatch):
    monkeypatch.setattr(parts, "ROOM", 100 * ROW)
    network, sizes = torch.nn.Sequential(torch.nn.Linear(1, WIDTH), torch.nn.Linear(WIDTH, WIDTH)), []

    def loss(rows):
        sizes.append(len(rows))
        return network(torch.ones(len(rows), 1)).sum()

    parts.Parts(network, torch.device("cpu")).add_gradients(list(range(32)), loss)
    assert sizes == [32]


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_the_room_may_run_out_inside_torchscript(monkeypatch):
    @torch.jit.script
    def swish(values):
        return values * values.sigmoid()

    monkeypatch.setattr(parts, "ROOM", 20 * ROW)
    network = torch.nn.Linear(1, WIDTH)
    parts.Parts(network, torch.device("cpu")).add_gradients(
        list(range(32)), lambda rows: swish(network(torch.ones(len(rows), 1))).sum()
    )
    expected = 32 * torch.autograd.grad(swish(network(torch.ones(1))).sum(), network.bias)[0]
    assert torch.allclose(network.bias.grad, expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["entities", "answers"])
def test_the_loss_of_spans_is_the_same_however_a_batch_is_cut(kind, tmp_path):
    run = run_of(data_of(kind, 0, 12), model=str(small_bert(tmp_path, kind)))
    loss = run.fixed.trainable(run.codes).loss
    assert loss(run.pool).item() == pytest.approx(np.mean([loss(run.pool[[n]]).item() for n in range(12)]), rel=1e-5)


def test_a_value_that_is_changed_in_place_gives_an_error_and_no_wrong_gradient():
    network = torch.nn.Linear(1, 1)
    with pytest.raises(RuntimeError, match="in place"):
        parts.Parts(network, torch.device("cpu")).add_gradients([0], lambda _: network(torch.ones(1)).exp().add_(1))


def test_a_long_document_keeps_little_for_the_same_gradient(tmp_path, monkeypatch):
    tiny.bert(tmp_path, transformers.BertForTokenClassification, id2label={0: "O", 1: "B-FOOD"})
    tagger = load_classifier(str(tmp_path), MEDIA["text"](), "cpu", "words")
    tagger.body.train()

    def gradient():
        kept = []
        torch.manual_seed(0)
        with saved_tensors_hooks(lambda one: kept.append(one.nbytes) or one.detach(), lambda one: one):
            [states] = tagger.states(tagger.read(["the soup last sunday " * 500]), hidden=False)
        assert states.shape == (2000, 2)
        return torch.autograd.grad(states[:, 0].sum(), tagger.body.get_input_embeddings().weight)[0], sum(kept)

    found, kept = gradient()
    monkeypatch.setattr(token_windows, "checkpoint", lambda run, inputs, **_: run(inputs))
    expected, whole = gradient()
    assert torch.allclose(found, expected, atol=1e-4) and expected.any()
    assert kept < whole / 20
