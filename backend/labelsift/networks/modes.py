"""Switch a network between predicting and training, in whatever form it was saved."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn


def eval_mode(network: nn.Module) -> None:
    try:
        network.eval()
    except NotImplementedError:  # a program from torch.export has one mode only, but it may lie among other modules
        for part in network.modules():
            part.training = False


def train_mode(network: nn.Module) -> None:
    """Dropout is on, and normalisation keeps its trained statistics, which small batches of hard tasks would spoil."""
    for part in network.modules():
        part.training = not keeps_statistics(part)


def keeps_statistics(part: nn.Module) -> bool:
    """Judged by its buffers, since TorchScript and a user's own normalisation have other classes than PyTorch's."""
    return any(name.startswith("running_") for name, _ in part.named_buffers(recurse=False))


@contextmanager
def with_dropout(network: nn.Module) -> Iterator[None]:
    """Whatever else it learns in training mode is undone, so that it predicts afterwards as it did before."""
    before = {name: buffer.clone() for name, buffer in network.named_buffers()}
    train_mode(network)
    try:
        yield
    finally:
        eval_mode(network)
        for name, buffer in network.named_buffers():
            if name in before and before[name].shape == buffer.shape:  # one that has grown is a table, as of positions
                buffer.data = before[name]
