"""What the detector's two networks share: how they are trained, run and stored."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any, Self, TypeVar

import torch

from labelsift.compute.devices import has_bfloat16, one_thread
from labelsift.compute.threads import MOST
from labelsift.core import Array, Weights
from labelsift.media.image.patches import CHUNK

DECAY, WARM_UP = 0.05, 20


class Stored(torch.nn.Module):
    def weights(self, prefix: str) -> dict[str, Array]:
        return {prefix + name: one.cpu().numpy() for name, one in self.state_dict().items()}

    def restored(self, weights: Weights, prefix: str, device: torch.device) -> Self:
        """Itself, with a copy of those weights."""
        self.load_state_dict({name: torch.tensor(weights[prefix + name]) for name in self.state_dict()})
        return self.to(device)


Network = TypeVar("Network", bound=Stored)
T = TypeVar("T")


@contextmanager
def seeded() -> Iterator[None]:
    """The same labels give the same model. All draws are made on the CPU, so that is the only state to set."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        yield


def quick_floats(device: torch.device) -> torch.autocast:
    """bfloat16, where the device has it. In half precision, small gradients would vanish without being scaled."""
    on_cuda = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    wanted = on_cuda or (device.type == "cpu" and has_bfloat16())
    return torch.autocast("cuda" if on_cuda else "cpu", torch.bfloat16, enabled=wanted)


def optimised(network: Network, loss: Callable[[int], torch.Tensor], *, steps: int, rate: float) -> Network:
    """`loss` gets the number of the step. The rate rises briefly, and then falls to nothing."""
    optimiser = torch.optim.AdamW(network.parameters(), rate, (0.9, 0.99), weight_decay=DECAY, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / WARM_UP, 1 - step / steps)
        torch.autograd.backward(loss(step))
        optimiser.step()
        optimiser.zero_grad()
    return network


def side_by_side(function: Callable[..., T], *columns: Iterable[Any]) -> list[T]:
    """As `map`, with a picture for each of torch's threads. One picture's steps are too small to share out.

    The pictures are fetched a few at a time, and with all threads, as that may mean encoding them.
    """
    waiting, results = zip(*columns, strict=True), list[T]()
    with ThreadPoolExecutor(min(torch.get_num_threads(), MOST)) as threads:
        while chunk := list(islice(waiting, CHUNK)):
            with one_thread():
                results += threads.map(lambda arguments: function(*arguments), chunk)
    return results
