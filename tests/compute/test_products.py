import pytest
import torch
from torch.nn import functional

from labelsift.compute import products

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this PyTorch has no oneDNN")


@pytest.fixture(autouse=True)
def on_amd(monkeypatch):
    monkeypatch.setattr(products, "prefers_onednn", lambda: True)
    torch.manual_seed(0)


def by_onednn(work):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        result = work()
    return result, any(event.name.startswith("mkldnn::") for event in profile.events())


@pytest.mark.parametrize("shape", [(400, 300), (4, 100, 300)])
@torch.inference_mode()
def test_a_large_product_is_the_same_however_its_parts_lie_in_memory(shape):
    torch.manual_seed(0)
    rows, weight, bias = torch.randn(*shape[:-1], 600)[..., ::2], torch.randn(300, 500).T[::2], torch.randn(500)[::2]
    for own in (bias, None, torch.ones(1)):
        found, was_quick = by_onednn(lambda own=own: products.linear(rows, weight, own))
        assert was_quick
        assert torch.allclose(
            found.double(), rows.double() @ weight.double().T + (0 if own is None else own), atol=1e-3
        )


def test_a_networks_layers_are_quick_only_without_gradients_and_in_single_precision():
    torch.manual_seed(0)
    network, rows = torch.nn.Sequential(torch.nn.Linear(300, 250), torch.nn.GELU()), torch.randn(400, 300)
    usual = network(rows)
    with products.quick_layers(rows.device):
        network(rows).sum().backward()
        assert network[0].weight.grad.any()
        with torch.no_grad():
            found, was_quick = by_onednn(lambda: network(rows))
            assert was_quick
            assert torch.allclose(found, usual, atol=1e-4)
            with torch.autocast("cpu", torch.bfloat16):
                assert network(rows).dtype == torch.bfloat16
            assert functional.linear(rows.double(), network[0].weight.double()).dtype == torch.float64
            with pytest.raises(RuntimeError, match="cannot be multiplied"):
                network(rows[:, 1:])
