"""Run a user's classifier, and watch its layers without altering it."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch import nn

from labelsift.compute.devices import out_of_memory
from labelsift.compute.products import quick_layers
from labelsift.core import Array, Content, InputError, digest, explain, listed
from labelsift.networks.batches import SHARES, Prepare, by_count, bytes_in, half_precision, in_batches, pooled
from labelsift.networks.modes import eval_mode, keeps_statistics, with_dropout
from labelsift.networks.weights import copy_of

log = logging.getLogger(__name__)
T = TypeVar("T")
FLAT_LIMIT = 1024  # a feature map up to this size is kept whole; a larger one is averaged


@dataclass(eq=False)
class Classifier:
    body: nn.Module
    prepare: Prepare
    names: list[str] | None
    identity: str
    """A hash of its weights and settings, or of its weights and its factory's file."""
    stamp: str
    """The same, with the paths and times of files in place of what they hold."""
    device: torch.device
    folder: Path | None = None
    """Where a Hugging Face model came from."""
    extras: str = field(default="", kw_only=True)
    """A hash of what else decides its answers: files that its factory imports, and weights that we cannot see."""
    _bounded: bool | None = field(default=None, kw_only=True)
    _compared: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        eval_mode(self.body.to(self.device))

    @property
    def once_spoiled(self) -> bool:
        """What release 0.1.0 cached may be wrong. It took care only of PyTorch's own layers, and padded as saved."""
        others = (part for part in self.body.modules() if not isinstance(part, nn.modules.batchnorm._NormBase))
        is_unusual = any(keeps_statistics(part) or isinstance(part, torch.jit.ScriptModule) for part in others)
        return is_unusual or getattr(self.prepare, "once_spoiled", False)

    def copied(self) -> Self:
        return replace(self, body=copy_of(self.body))

    def inputs(self, contents: Sequence[Content]) -> Any:
        try:
            inputs = self.prepare(list(contents))
        except Exception as error:
            if out_of_memory(error):
                raise
            raise InputError(
                f"The model could not prepare its input ({explain(error)}). Check its `preprocess`."
            ) from None
        if isinstance(inputs, Mapping):
            return {name: value.to(self.device) if torch.is_tensor(value) else value for name, value in inputs.items()}
        if type(inputs) in (list, tuple):
            return type(inputs)(one.to(self.device) if torch.is_tensor(one) else one for one in inputs)
        return inputs.to(self.device) if torch.is_tensor(inputs) else inputs

    def logits(self, inputs: Any) -> torch.Tensor:
        """A model that ends in a softmax gives probabilities, whose logarithms serve. One output means two classes."""
        scores = self._scores(inputs)
        if scores.shape[1] == 1:
            if self._bounded is None:
                self.gives_probabilities(lambda: inputs)
                scores = self._scores(inputs)  # whoever watches the layers must see a plain run last
            if self._bounded and ((scores - 0.5).abs() > 0.501).any():
                raise InputError(
                    "The model's single output looked like a probability, but is not always from 0 to 1. End the model"
                    " in a sigmoid."
                )
            return nn.functional.pad(scores.logit(1e-7) if self._bounded else scores, (1, 0)).log_softmax(1)
        if (scores >= 0).all() and ((scores.sum(1) - 1).abs() < 1e-4).all():
            return scores.clamp(min=1e-38).log()
        return scores

    @torch.no_grad()
    def gives_probabilities(self, inputs: Callable[[], Any]) -> bool:
        """Whether its outputs stay within [0, 1] even if its weighted layers give extreme values. It is tried once."""
        if self._bounded is None:
            self._bounded = not self.folder and all(self._stays_bounded(inputs(), by) for by in (0, -30, 30))
        return self._bounded

    def _stays_bounded(self, inputs: Any, shift: float) -> bool:
        if not (weighted := self._weighted()) and torch.is_tensor(inputs) and inputs.is_floating_point():
            inputs = inputs + shift * (1 + inputs)  # extreme pixels must do, where we cannot reach a layer
        with ExitStack() as hooks, torch.random.fork_rng():
            for part in weighted.values():
                hooks.enter_context(part.register_forward_hook(lambda part, given, result: result + shift))
            scores = self._scores(inputs)
        return not ((scores < 0) | (scores > 1)).any()

    def _weighted(self) -> dict[str, nn.Module]:
        parts = self.body.named_modules()
        return {name: part for name, part in parts if isinstance(part, nn.Linear | nn.Conv1d | nn.Conv2d)}

    @torch.no_grad()
    def signature(self, content: Content) -> str:
        """A hash of what it says of one content, coarse enough for most machines. Empty if that is left to chance."""
        try:
            first, second = (digest(self._scores(self.inputs([content])).half().tolist()) for _ in range(2))
        except InputError:  # it need not take a blank task
            return ""
        return first if first == second else ""

    def _scores(self, inputs: Any) -> torch.Tensor:
        named = {name: one for name, one in inputs.items() if name != SHARES} if isinstance(inputs, dict) else None
        try:
            output = self.body(inputs) if named is None else self.body(**named)
        except Exception as error:
            if out_of_memory(error):
                raise
            raise InputError(
                f"The model failed on its input ({explain(error)}). A module gets N×C×H×W float32 pixels in [0, 1], "
                "or a list of texts; give it an `input_size` or a `preprocess` method to change that."
            ) from None
        found = _tensor(
            output.get("logits", output) if isinstance(output, Mapping) else getattr(output, "logits", output)
        )
        if not isinstance(found, torch.Tensor | np.ndarray):
            raise InputError(
                f"The model's output is a {type(output).__name__}. It must be a tensor of tasks × classes."
            )
        scores = torch.as_tensor(found).float()
        if scores.ndim != 2 or not scores.shape[1]:
            raise InputError(f"The model's output has the shape {tuple(scores.shape)}. It must be tasks × classes.")
        return _by_task(scores, inputs)

    @torch.no_grad()
    def run(self, contents: Sequence[Content], layers: tuple[str, ...]) -> dict[str, Array]:
        """`activations` joins the outputs of `layers`; without any, it is the input of the last weighted layer."""
        watched = layers or self._late_layers(contents[0])

        def one(batch: Sequence[Content]) -> dict[str, torch.Tensor]:
            inputs = self.inputs(batch)
            mask = inputs.get("attention_mask") if isinstance(inputs, dict) else None
            with self._watching(watched, torch.clone, outputs=bool(layers)) as seen:  # a later step may work in place
                logits = self.logits(inputs)
            if len(logits) != len(batch):  # as when `view(-1, …)` meets pictures of another size than it was made for
                raise InputError(
                    f"The model gives {len(logits)} rows of output where {len(batch)} are due, one for each task. Give"
                    " it the `input_size` that it was trained on, or a `preprocess` method."
                )
            if idle := [name for name in watched if name not in seen or len(seen[name]) != _rows(inputs, len(batch))]:
                raise InputError(f"The layer {idle[0]!r} gives no output with a row for each task. Set other `layers`.")
            found = {f"layer/{name}": _by_task(_vector(seen[name], mask), inputs) for name in watched}
            found = found or {"layer/logits": logits}
            activations = torch.cat(list(found.values()), 1) if layers else list(found.values())[-1]
            return {"logits": logits, "activations": activations, **found}

        precision = half_precision(self.device) if self.folder else None  # a module of the user's own runs as it is
        with quick_layers(self.device) if self.folder else nullcontext():
            arrays = in_batches(contents, by_count(contents, self.device), one, precision=precision)
        if len(contents) > 2 and not self._compared:
            most_padded = int(np.argmin(list(map(bytes_in, contents))))
            self._compare_alone(contents[most_padded], arrays["logits"][most_padded])
        return {name: np.nan_to_num(array, posinf=1e6, neginf=-1e6) for name, array in arrays.items()}

    def _compare_alone(self, content: Content, in_batch: Array) -> None:
        """Warn if a task's logits without other tasks differ by more than rounding and quantising explain."""
        self._compared = True
        with suppress(InputError), torch.random.fork_rng():
            alone = self.logits(self.inputs([content, content]))[0].cpu().numpy()
            if np.abs(alone - in_batch).max() > 0.1 + 0.05 * np.abs(in_batch).max():
                log.warning(
                    "Your model's answer for a task changes by chance, or with the other tasks in its batch, so its"
                    " confidences are unreliable. Usual causes are a module that was traced before .eval(), dropout"
                    " that ignores self.training, a softmax over the wrong dimension, and padding that is not masked."
                )

    @torch.no_grad()
    def sample(self, contents: Sequence[Content], samples: int, seed: int) -> Array:
        """Tasks × samples × outputs with dropout on. Normalisation keeps its trained statistics."""

        def one(batch: Sequence[Content]) -> dict[str, torch.Tensor]:
            inputs = self.inputs(batch)
            return {"logits": torch.stack([self.logits(inputs) for _ in range(samples)], 1)}

        with with_dropout(self.body), torch.random.fork_rng():
            torch.manual_seed(seed)
            logits = in_batches(contents, by_count(contents, self.device), one)["logits"]
        return np.nan_to_num(logits, posinf=1e6, neginf=-1e6)

    def _late_layers(self, content: Content) -> tuple[str, ...]:
        """The last weighted layer, and two before it that lie further apart in a deeper network."""
        if not (weighted := list(self._weighted())):
            return ()
        with self._watching(weighted, len, outputs=False) as seen:
            self.logits(inputs := self.inputs([content, content]))
        order = [name for name, rows in seen.items() if rows == _rows(inputs, 2)]
        step = max(len(order) // 8, 1)
        return tuple(order[::-step][: max(min(3, len(order) - 1), 1)][::-1])

    @contextmanager
    def _watching(
        self, names: Sequence[str], kept: Callable[[torch.Tensor], T], *, outputs: bool
    ) -> Iterator[dict[str, T]]:
        """What is `kept` of each layer's input or output."""
        parts, seen = dict(self.body.named_modules()), {}
        if unknown := [name for name in names if name not in parts]:
            raise InputError(
                f"The model has no layer {unknown[0]!r}. Its last layers are {listed(list(parts)[:0:-1])}."
            )
        if any(isinstance(parts[name], torch.jit.ScriptModule) for name in names):
            raise InputError("Layers within TorchScript cannot be watched. Leave out `layers`.")

        def keep(name: str, part: nn.Module, given: tuple[Any, ...], result: Any) -> None:
            if torch.is_tensor(value := _tensor(result if outputs else given)):
                seen[name] = kept(value.detach())

        with ExitStack() as hooks:
            for name in names:
                hooks.callback(parts[name].register_forward_hook(partial(keep, name)).remove)
            yield seen


def _rows(inputs: Any, tasks: int) -> int:
    """How many go through the network: a long text has one for each of its windows."""
    return int(inputs[SHARES].shape[1]) if isinstance(inputs, dict) and SHARES in inputs else tasks


def _by_task(rows: torch.Tensor, inputs: Any) -> torch.Tensor:
    """One row's NaN must not spread to other tasks; but in half precision it must show, so that all is run again."""
    if not (isinstance(inputs, dict) and SHARES in inputs):
        return rows
    finite = rows if torch.is_autocast_enabled(rows.device.type) else rows.nan_to_num()
    return torch.as_tensor(inputs[SHARES] @ finite).float()


def _tensor(value: Any) -> Any:
    if isinstance(value, Mapping):
        value = list(value.values())
    return _tensor(value[0]) if isinstance(value, tuple | list) and value else value


def _vector(state: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
    return (state.flatten(1) if state.ndim == 4 and state[0].numel() <= FLAT_LIMIT else pooled(state, mask)).float()
