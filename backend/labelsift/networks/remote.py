"""Run networks on a cluster.

Its workers share no disk with us, so a model's files are sent along when they lack them.
"""

import hashlib
import shutil
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from labelsift.compute.cluster import cluster
from labelsift.compute.threads import in_two_steps
from labelsift.core import Array, Content
from labelsift.networks.encoders import Composite, Extractor, PretrainedEncoder
from labelsift.networks.hub import SETTINGS, STEPS
from labelsift.networks.user_network import DropoutPasses, UserNetwork

KEPT = 6  # models on a worker's disk
_SENT = (*SETTINGS, ".safetensors")


@cache
def _worker_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="labelsift-")


@dataclass(frozen=True, eq=False)
class ModelBundle:
    extractor: Extractor
    """Without anything that it has loaded."""
    name: str
    sources: dict[str, Path]
    files: dict[str, bytes] | None = None

    @classmethod
    def of(cls, extractor: Extractor) -> "ModelBundle | None":
        """None for what stays here: plain arithmetic, and modules that run the user's code."""
        if not (sources := _sources(extractor)):
            return None
        network = extractor.model if isinstance(extractor, DropoutPasses) else extractor
        return cls(_moved(extractor, Path()), hashlib.sha256(network.identity.encode()).hexdigest()[:24], sources)

    def filled(self) -> "ModelBundle":
        return replace(self, files={name: file.read_bytes() for name, file in self.sources.items()})

    def unpacked(self) -> Extractor | None:
        """On a worker. None if the files are neither here nor in the bundle."""
        root = Path(_worker_folder().name)
        if not (folder := root / self.name).is_dir():
            if self.files is None:
                return None
            for old in sorted(root.iterdir(), key=lambda one: -one.stat().st_mtime)[KEPT:]:
                shutil.rmtree(old, ignore_errors=True)
            draft = Path(tempfile.mkdtemp(dir=root))
            for name, data in self.files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(data)
            if not folder.is_dir():  # another thread may have been quicker
                draft.rename(folder)
        return _moved(self.extractor, folder)


def _sources(extractor: Extractor) -> dict[str, Path]:
    """The files that a worker needs, by their place in its folder. Empty if any part has none."""
    if isinstance(extractor, DropoutPasses):
        return _sources(extractor.model)
    if isinstance(extractor, Composite):
        each = list(map(_sources, extractor.parts))
        return {f"{n}/{name}": own[name] for n, own in enumerate(each) for name in own} if all(each) else {}
    if not isinstance(extractor, PretrainedEncoder | UserNetwork):
        return {}
    if not (folder := extractor.folder if isinstance(extractor, PretrainedEncoder) else extractor.network.folder):
        return {}
    files = [*folder.glob("*"), *folder.glob(f"{STEPS}/*")]
    sources = {f"model/{file.relative_to(folder).as_posix()}": file for file in files if file.suffix in _SENT}
    if isinstance(extractor, UserNetwork) and extractor.weights:
        sources["tuned.safetensors"] = extractor.weights
    return sources


def _moved(extractor: Extractor, folder: Path) -> Extractor:
    """A copy that has nothing loaded, and finds its files in `folder`."""
    if isinstance(extractor, Composite):
        parts = tuple(_moved(part, folder / str(n)) for n, part in enumerate(extractor.parts))
        return replace(extractor, parts=parts)  # type: ignore[arg-type]
    if isinstance(extractor, PretrainedEncoder):
        return replace(extractor, name=str(folder / "model"), device="auto")
    if isinstance(extractor, DropoutPasses):
        return replace(extractor, model=_moved(extractor.model, folder))  # type: ignore[arg-type]
    assert isinstance(extractor, UserNetwork)
    weights = extractor.weights and folder / "tuned.safetensors"
    return replace(extractor, source=str(folder / "model"), weights=weights, device="auto")


def _extract(job: tuple[ModelBundle, Sequence[Content]]) -> dict[str, Array] | None:
    extractor = job[0].unpacked()
    return extractor(job[1]) if extractor else None


def extract_all(extractor: Extractor, chunks: Iterable[Sequence[Content]]) -> Iterator[dict[str, Array]]:
    """The extractor's arrays for each chunk, in order."""
    if not (executor := cluster()) or not (bundle := ModelBundle.of(extractor)):
        cut = getattr(extractor, "cut", None)
        yield from in_two_steps(cut, extractor, chunks) if cut else map(extractor, chunks)
        return
    executor.install(bundle.unpacked, lambda: bundle.filled().unpacked)
    sent = deque[Sequence[Content]]()

    def jobs() -> Iterator[tuple[ModelBundle, Sequence[Content]]]:
        for chunk in chunks:
            sent.append(chunk)
            yield bundle, chunk

    for arrays in executor.spread(_extract, jobs()):
        chunk = sent.popleft()
        if arrays is None:  # that worker has only just joined
            arrays = executor.call(_extract, (bundle.filled(), chunk))
        assert arrays is not None
        yield arrays
