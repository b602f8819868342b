"""The part of a stand-alone model that depends on the medium."""

from pathlib import Path
from typing import Any, ClassVar

import torch

from labelsift.core import Content


class Front(torch.nn.Module):
    """Its `forward` takes the inputs of the ONNX file, and gives an embedding for each task."""

    axes: ClassVar[dict[str, dict[int, str]]]
    """For each input, the axes whose length may vary."""
    code: ClassVar[str]
    """The file in `card_code` that defines `feed`, which turns a task into those inputs."""
    imports: ClassVar[str]
    package: ClassVar[str]
    """What must be installed for those imports."""
    example: ClassVar[str]
    """A task, as on a command line."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def sample(self) -> tuple[torch.Tensor, ...]:
        """Inputs to trace it with."""
        raise NotImplementedError

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the files that `feed` needs, and return its settings."""
        raise NotImplementedError

    def probes(self) -> list[tuple[Any, Content]]:
        """Made-up tasks to check the result on: as `feed` takes each, and as the encoder does."""
        raise NotImplementedError

    def in_words(self, medium: str) -> str:
        """For the model card: the preprocessing, the inputs, and where the result may differ from ours."""
        raise NotImplementedError
