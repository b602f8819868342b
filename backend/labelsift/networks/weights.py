"""Copy, save and restore the weights of a user's module."""

import copy
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_model, save_file, save_model
from torch import nn

from labelsift.compute.devices import out_of_memory
from labelsift.core import InputError, explain


def has_plain_weights(module: nn.Module) -> bool:
    """False if it is quantised, frozen by TorchScript, or only a wrapper around another runtime."""
    state = module.state_dict().values()
    return bool(state) and all(torch.is_tensor(value) and not value.is_quantized for value in state)


def copy_of(module: nn.Module) -> nn.Module:
    # Pruning and `weight_norm` leave a weight that is worked out anew in each pass. PyTorch refuses to copy it.
    held = (value for part in module.modules() for value in vars(part).values() if torch.is_tensor(value))
    derived = {id(value): value.detach() for value in held if not value.is_leaf}
    try:
        with torch.no_grad():  # or a TorchScript copy's weights would be functions of the original's
            twin = copy.deepcopy(module, derived)
    except Exception as error:
        if out_of_memory(error):
            raise
        raise InputError(
            f"The model cannot be copied ({explain(error)}), so it takes no other weights. Keep what"
            " `copy.deepcopy` refuses outside the module."
        ) from None
    for own, original in zip(twin.parameters(), module.parameters(), strict=True):
        own.requires_grad_(original.requires_grad)
    return twin


def save_weights(module: nn.Module, file: Path) -> None:
    """From the CPU. On CUDA, a recurrent layer's weights are views of one buffer, which safetensors refuses."""
    if not has_plain_weights(module):
        save_file({}, file)
        return
    is_there = all(weight.is_cpu for weight in module.parameters())
    save_model(module if is_there else copy_of(module).cpu(), str(file))


def restored(module: nn.Module, file: Path) -> nn.Module:
    """A copy on the CPU with the weights that `save_weights` wrote; or the module itself, if it had none to save."""
    try:
        with safe_open(file, "pt") as saved:
            is_empty = not saved.keys()
        if has_plain_weights(module):
            load_model(twin := copy_of(module).cpu(), file)
            return twin
        if is_empty:
            return module
        cause = "which is quantised or has no plain weights"
    except (RuntimeError, OSError, SafetensorError) as error:
        cause = explain(error)
    raise InputError(f"{file} does not fit the model ({cause}). Use the model that it came from.")
