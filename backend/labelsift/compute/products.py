"""Matrix products by the quicker of PyTorch's two libraries for the CPU.

Its default, MKL, does not use AVX-512 on AMD's processors. oneDNN does, and is over twice as fast there.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

LARGE = 2**24  # multiplications; oneDNN compiles a kernel for each shape, which a smaller product would not repay
CPU_INFO = Path("/proc/cpuinfo")


@cache
def prefers_onednn() -> bool:
    is_amd = CPU_INFO.exists() and "AuthenticAMD" in CPU_INFO.read_text()
    return is_amd and torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """As `torch.nn.functional.linear`: `input @ weight.T + bias`."""
    is_plain = not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"))  # oneDNN's call heeds neither
    fits = input.is_cpu and input.dtype == weight.dtype == torch.float32 and weight.shape[1:] == input.shape[-1:]
    if is_plain and fits and input.numel() * len(weight) >= LARGE and prefers_onednn():
        bias = None if bias is None else bias.flatten().expand(len(weight)).contiguous()
        return torch.as_tensor(torch.ops.mkldnn._linear_pointwise(input, weight.contiguous(), bias, "none", [], ""))
    return functional.linear(input, weight, bias)


class _LinearLayers(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        """`types` are subclasses of tensors, such as quantised weights."""
        return (linear if func is functional.linear and not types else func)(*args, **kwargs or {})


def quick_layers(device: torch.device) -> AbstractContextManager[Any]:
    """Within it, the linear layers of any network in this thread go through `linear`."""
    return _LinearLayers() if device.type == "cpu" and prefers_onednn() else nullcontext()
