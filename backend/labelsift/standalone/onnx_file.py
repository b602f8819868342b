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

from labelsift.compute import machine
from labelsift.core import LabelsiftError, explain
from labelsift.core.markdown import as_text
from labelsift.models.base import Model
from labelsift.networks import PretrainedEncoder
from labelsift.standalone.front import Front
from labelsift.standalone.pictures import PictureFront
from labelsift.standalone.texts import TextFront
from labelsift.standalone.tops import TOPS, Top

FRONTS: dict[str, type[Front]] = {"text": TextFront, "html": TextFront, "dialogue": TextFront, "image": PictureFront}
OPSET, TOLERANCE = 17, 0.002
BASE_MEMORY, COPIES = 1e9, 3  # converting takes so many bytes, and so many times those of the weights


class NoOnnxError(LabelsiftError):
    """Its message says why a model is not written as ONNX, in words that follow "since"."""


class _Graph(torch.nn.Module):
    def __init__(self, front: Front, top: Top) -> None:
        super().__init__()
        self.front, self.top = front, top

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.top(self.front(*inputs))


def write_onnx(model: Model, medium: str, folder: Path) -> str:
    """Add its files to `folder`, and return what the model card says of them. `NoOnnxError` leaves none there."""
    if type(model) not in TOPS:
        raise NoOnnxError("only heads that give classes or a number are written so, and not those for spans or boxes")
    if medium not in FRONTS:
        raise NoOnnxError("only a model that reads one text or one picture is written so")
    top = TOPS[type(model)](model)
    if not isinstance(encoder := top.model.embedder.encoder, PretrainedEncoder):
        raise NoOnnxError(f"its encoder, `{encoder.name}`, is code of labelsift's and not a network")
    network = replace(encoder, device="cpu").build()
    needed = BASE_MEMORY + COPIES * sum(part.nbytes for part in network.tower.parameters())
    if needed > (held := machine.memory()):
        raise NoOnnxError(f"converting it takes about {needed / 1e9:.1f} GB of memory, and there are {held / 1e9:.1f}")
    graph = _Graph(FRONTS[medium](network), top).eval()
    with tempfile.TemporaryDirectory(dir=folder) as name, torch.no_grad():
        scratch = Path(name)
        try:
            about = top.settings | graph.front.save(scratch)
            (scratch / "preprocessing.json").write_text(json.dumps(about, indent=2) + "\n")
            _trace(graph, scratch / "model.onnx")
            gap = _largest_gap(graph, scratch)
        except OSError:
            raise
        except Exception as error:  # torch and ONNX Runtime raise many types for a network that they cannot take
            raise NoOnnxError(f"its encoder could not be converted ({as_text(explain(error))})") from error
        if not gap <= TOLERANCE:
            raise NoOnnxError(f"the converted model gave outputs that were off by {gap:.1%} of their range")
        for file in scratch.iterdir():
            shutil.move(file, folder)
    return _in_words(graph, medium)


def _trace(graph: _Graph, file: Path) -> None:
    """Tracing takes a fifth of the time of torch's newer exporter. `_largest_gap` checks what it warns of."""
    axes = graph.front.axes | {graph.top.output: {0: "tasks"}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            graph,
            graph.front.sample(),
            str(file),
            input_names=list(graph.front.axes),
            output_names=[graph.top.output],
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
        )


def _largest_gap(graph: _Graph, folder: Path) -> float:
    """Between our model and the card's code, on tasks of other shapes than were traced."""
    program: dict[str, Any] = {"__name__": "card"}
    exec(_code(graph, folder), program)
    (tasks, contents), model = zip(*graph.front.probes(), strict=True), graph.top.model
    theirs = np.concatenate([program["session"].run(None, program["feed"](task))[0] for task in tasks])
    given = graph.front.network(contents)["embeddings"].numpy()
    corpus = replace(model.corpus, keys=[str(n) for n in range(len(tasks))], given=given, device="cpu")
    return type(graph.top)(replace(model, corpus=corpus)).gap(theirs)


def _code(graph: _Graph, folder: Path) -> str:
    """It is made only of our own templates. Names and prompts reach it as data, in `preprocessing.json`."""
    names = "program.txt", graph.front.code, graph.top.code
    program, feed, predict = ((files("labelsift.standalone") / "card_code" / name).read_text() for name in names)
    place = json.dumps(str(folder), ensure_ascii=False)
    return Template(program).substitute(imports=graph.front.imports, folder=place, feed=feed, predict=predict)


def _in_words(graph: _Graph, medium: str) -> str:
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
The output is `{graph.top.output}`, in float32: {graph.top.in_words}
The file has opset {OPSET}.
"""
