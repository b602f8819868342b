"""Load a user's classifier: from Hugging Face or timm, by name or folder, or from `file.py:factory`."""

import hashlib
import importlib.util
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from labelsift.compute.devices import pick_device
from labelsift.core import Content, InputError, Reads, digest, explain
from labelsift.networks.classifier import Classifier
from labelsift.networks.encoders import NetworkMedium
from labelsift.networks.hub import fingerprint, folder_of, runs_code
from labelsift.networks.identity import content_of
from labelsift.networks.modes import is_stuck_in_training
from labelsift.networks.object_detector import ObjectDetector
from labelsift.networks.weights import has_plain_weights, restored

HEADS = ("classif", "score", "head", "qa_outputs", "class_embed", "pooler")  # in the names of the last layers
_imported: set[str] = set()  # the modules that the last factory found beside it


def load_classifier(source: str, medium: NetworkMedium, device: str, reads: Reads = "whole") -> Classifier:
    """Kept loaded until its files change."""
    if not runs_code(source):
        return _from_hub(folder := folder_of(source), fingerprint(folder), medium, device, reads)
    if reads != "whole":
        raise InputError("For spans and boxes, `model` is a Hugging Face name or folder.")
    name, _, factory = source.rpartition(":")
    file = Path(name).expanduser().resolve()
    if not (name and file.is_file() and factory.isidentifier()):
        raise InputError(f"{source} is not FILE.py:FUNCTION with a file that exists. For example: model.py:build")
    asked = file, factory, fingerprint(file.parent), medium, device
    if not all(one.is_file() and fingerprint(one) == stamp for one, stamp in _from_factory(*asked)[1].items()):
        _from_factory.cache_clear()
    return _from_factory(*asked)[0]


@lru_cache(maxsize=2)
def _from_hub(folder: Path, stamp: str, medium: NetworkMedium, device: str, reads: Reads) -> Classifier:
    import transformers

    from labelsift.networks.pretrained import from_folder, load_body, load_tokenizer, refuse_random
    from labelsift.networks.span_networks import SPAN_NETWORKS

    spans, reader = SPAN_NETWORKS.get(reads), medium.network_type()
    task = "ObjectDetection" if reads == "patches" else (spans or reader).hub_task
    auto = getattr(transformers, f"AutoModelFor{task}")
    body, missing = load_body(auto, folder)
    refuse_random(folder, missing, body, *HEADS)
    if any(word in name for name in missing for word in HEADS):
        raise InputError(
            f"The model in {folder} has no trained classifier. To use it as an encoder: --set encoder=NAME"
        )
    names = [str(name) for _, name in sorted(body.config.id2label.items())]
    about = names, content_of(folder), stamp, pick_device(device), folder
    if spans:
        return spans(body, list, *about, load_tokenizer(folder))
    if reads == "patches":
        processor = from_folder(transformers.AutoImageProcessor, folder)

        def prepared(pictures: Sequence[Content]) -> Any:
            return processor(list(map(medium.boxed, pictures)), return_tensors="pt")

        return ObjectDetector(body, prepared, *about, processor)
    if body.config.problem_type == "regression":
        raise InputError(
            f"The model in {folder} gives numbers, not classes. Put them in a field, and set output_field."
        )
    return Classifier(body, reader.hub_inputs(folder, body.config), *about)


@lru_cache(maxsize=2)
def _from_factory(
    file: Path, factory: str, files: str, medium: NetworkMedium, device: str
) -> tuple[Classifier, dict[Path, str]]:
    """With the fingerprint of each file that it imports from beside it."""
    body, beside = _build(file, factory), _modules_beside(file)
    if not callable(prepare := getattr(body, "preprocess", None)):
        prepare = medium.network_type().module_inputs(body, medium, device)
    hashed = hashlib.sha256(file.read_bytes() + factory.encode())  # weights may come from anywhere, so they count too
    for value in body.state_dict().values():
        if isinstance(value, torch.Tensor):
            hashed.update(value.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().tobytes())
    names = next((getattr(body, name) for name in ("classes", "class_names") if hasattr(body, name)), None)
    names = [str(name) for name in names] if hasattr(names, "__iter__") and names is not None else None
    extras = f" {digest([(name, content_of(one)) for name, one in beside.items()])}" if beside else ""
    loaded = Classifier(body, prepare, names, own := hashed.hexdigest(), own, pick_device(device), extras=extras)
    if not has_plain_weights(body):
        loaded.extras += f" {loaded.signature(medium.nothing())}"
    return loaded, {one: fingerprint(one) for one in beside.values()}


def _modules_beside(file: Path) -> dict[str, Path]:
    """The imported modules and packages that lie in its folder, by name."""
    near = {one.name.partition(".")[0] for one in file.parent.iterdir()}
    files = {
        name: getattr(sys.modules[name], "__file__", "") for name in sorted(sys.modules) if name.split(".")[0] in near
    }
    return {
        name: Path(one) for name, one in files.items() if one and one.startswith(str(file.parent / name.split(".")[0]))
    }


def _build(file: Path, factory: str) -> torch.nn.Module:
    name = f"labelsift_model_{hashlib.sha256(bytes(file)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    while _imported:  # they may have been edited, or be another model's
        sys.modules.pop(_imported.pop(), None)
    importlib.invalidate_caches()
    before = set(sys.modules)
    sys.path.insert(0, str(file.parent))  # so that it can import the files beside it
    try:
        with torch.random.fork_rng():
            torch.manual_seed(0)
            exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
            body = getattr(module, factory)()
    except Exception as error:
        raise InputError(f"{file}:{factory} failed ({explain(error)}). It must return a torch.nn.Module.") from None
    finally:
        sys.path.remove(str(file.parent))
        packages = {name.split(".")[0] for name in _modules_beside(file)} - before
        _imported.update(name for name in list(sys.modules) if name.split(".")[0] in packages)
    if not isinstance(body, torch.nn.Module):
        raise InputError(f"{file}:{factory} returned a {type(body).__name__}. It must return a torch.nn.Module.")
    if is_stuck_in_training(body):
        raise InputError(f"{file}:{factory} was exported in training mode. Call .eval() on it, and export it again.")
    return body


@lru_cache(maxsize=2)
def with_weights(original: Classifier, file: Path, stamp: str) -> Classifier:
    """A fine-tuned copy."""
    body, identity = restored(original.body, file), f"{original.identity} {content_of(file)}"
    return replace(original, body=body, identity=identity, stamp=f"{original.stamp} {stamp}")
