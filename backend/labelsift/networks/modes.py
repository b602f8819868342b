"""Switch a network between predicting and training, in whatever form it was saved."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import fx, nn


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
    return "running_var" in dict(part.named_buffers(recurse=False))


def is_stuck_in_training(network: nn.Module) -> bool:
    """Whether a program from torch.export within it was captured with dropout or batch statistics on."""
    graphs = (part.graph for part in network.modules() if isinstance(part, fx.GraphModule))
    for node in (node for graph in graphs for node in graph.nodes if hasattr(node.target, "_schema")):
        given = dict(zip((one.name for one in node.target._schema.arguments), node.args, strict=False))
        if (given.get("train") and given.get("p")) or (given.get("training") and given.get("running_var")):
            return True
    return False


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
