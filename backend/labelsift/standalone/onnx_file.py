"""Write a head and its encoder as ONNX, and check that the model card's code then answers as they do."""

import json
import shutil
import tempfile
import warnings
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from labelsift.core import LabelsiftError, explain
from labelsift.core.markdown import as_text
from labelsift.kinds.classes.model import HeadModel
from labelsift.kinds.multi_label.model import SetHead
from labelsift.models.base import Model
from labelsift.models.head import Head, softmax
from labelsift.networks import PretrainedEncoder
from labelsift.standalone.front import Front
from labelsift.standalone.pictures import PictureFront
from labelsift.standalone.texts import TextFront

FRONTS: dict[str, type[Front]] = {"text": TextFront, "html": TextFront, "dialogue": TextFront, "image": PictureFront}
OPSET, TOLERANCE = 17, 0.002
_ONE_CLASS = """\
    return about["classes"][probabilities.argmax()], float(probabilities.max())"""
_ANY_CLASSES = """\
    chosen = sorted(name for name, chance in zip(about["classes"], probabilities) if chance > 0.5)
    return json.dumps(chosen, ensure_ascii=False), float(np.maximum(probabilities, 1 - probabilities).prod())"""


class NoOnnxError(LabelsiftError):
    """Its message says why a model is not written as ONNX, in words that follow "since"."""


class _Graph(torch.nn.Module):
    def __init__(self, front: Front, head: Head, *, exclusive: bool) -> None:
        super().__init__()
        self.front, self.head, self.exclusive = front, head, exclusive

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        centre, weight, bias = (torch.tensor(part, dtype=torch.float32) for part in vars(self.head).values())
        logits = torch.nn.functional.normalize(self.front(*inputs) - centre) @ weight.T + bias
        return logits.softmax(1) if self.exclusive else logits.sigmoid()


def write_onnx(model: Model, medium: str, folder: Path) -> str:
    """Add its files to `folder`, and return what the model card says of them. `NoOnnxError` leaves none there."""
    if not isinstance(model, HeadModel | SetHead):
        raise NoOnnxError("only the heads of the kinds `classes` and `multi-label` are written so")
    if medium not in FRONTS:
        raise NoOnnxError("only a model that reads one text or one picture is written so")
    if not isinstance(model.encoder, PretrainedEncoder):
        raise NoOnnxError(f"its encoder, `{model.encoder.name}`, is code of labelsift's and not a network")
    front = FRONTS[medium](replace(model.encoder, device="cpu").build())
    graph = _Graph(front, model.head, exclusive=isinstance(model, HeadModel)).eval()
    with tempfile.TemporaryDirectory(dir=folder) as name, torch.no_grad():
        scratch = Path(name)
        try:
            about = {"classes": model.classes, **front.save(scratch)}
            (scratch / "preprocessing.json").write_text(json.dumps(about, indent=2) + "\n")
            _trace(graph, scratch / "model.onnx")
            gap = _largest_gap(graph, scratch)
        except OSError:
            raise
        except Exception as error:  # torch and ONNX Runtime raise many types for a network that they cannot take
            raise NoOnnxError(f"its encoder could not be converted ({as_text(explain(error))})") from error
        if not gap <= TOLERANCE:
            raise NoOnnxError(f"the converted model gave probabilities that were off by {gap:.3f}")
        for file in scratch.iterdir():
            shutil.move(file, folder)
    return _in_words(graph, medium)


def _trace(graph: _Graph, file: Path) -> None:
    """Tracing takes a fifth of the time of torch's newer exporter. `_largest_gap` checks what it warns of."""
    axes = graph.front.axes | {"probabilities": {0: "tasks"}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            graph,
            graph.front.sample(),
            str(file),
            input_names=list(graph.front.axes),
            output_names=["probabilities"],
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
        )


def _largest_gap(graph: _Graph, folder: Path) -> float:
    """Between our probabilities and those of the card's code, on tasks of other shapes than were traced."""
    program: dict[str, Any] = {"__name__": "card"}
    exec(_code(graph, folder), program)
    tasks, contents = zip(*graph.front.probes(), strict=True)
    theirs = np.concatenate([program["session"].run(None, program["feed"](task))[0] for task in tasks])
    logits = graph.head.logits(graph.head.features(graph.front.network(contents)["embeddings"].numpy()))
    return float(abs(theirs - (softmax(logits) if graph.exclusive else expit(logits))).max())


def _code(graph: _Graph, folder: Path) -> str:
    """It is made only of our own templates. Names and prompts reach it as data, in `preprocessing.json`."""
    program, feed = (
        (files("labelsift.standalone") / "card_code" / name).read_text() for name in ("program.txt", graph.front.code)
    )
    answer, place = _ONE_CLASS if graph.exclusive else _ANY_CLASSES, json.dumps(str(folder), ensure_ascii=False)
    return Template(program).substitute(imports=graph.front.imports, folder=place, feed=feed, answer=answer)


def _in_words(graph: _Graph, medium: str) -> str:
    meaning = "They add up to one" if graph.exclusive else "Each class applies if its own is over one half"
    return f"""\
`model.onnx` holds the encoder and the head. Save this code as `predict.py` in this folder, and run there:

```sh
pip install numpy onnxruntime {graph.front.package}
python predict.py {graph.front.example}
```

```python
{_code(graph, Path())}```

It gives the answers of `labelsift.load`, unless the call is a near tie. The confidences differ in about the third
decimal place, or in the second where labelsift runs in half precision, as on a GPU.

### Preprocessing

{graph.front.in_words(medium)}
The output is `probabilities`: float32, tasks × classes, in the order of `classes` in `preprocessing.json`.
{meaning}. The file has opset {OPSET}.
"""
