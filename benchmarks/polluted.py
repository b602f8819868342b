"""A clean pool and several sorts of junk in one run, so that the reference is read only once."""

from dataclasses import dataclass, replace

import numpy as np

import labelsift
from benchmarks.common import join, take
from labelsift import options
from labelsift.checks.autoencoder import autoencoder
from labelsift.core.settings import load_settings
from labelsift.core.types import no_progress
from labelsift.models.base import Model
from labelsift.offline.file_run import FileRun, prepare_run
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select_for


def junk_for(clean: labelsift.Data, way: str, other: labelsift.Data | None = None, seed: int = 0) -> labelsift.Data:
    both = labelsift.pollute(clean, way, other=other, seed=seed)
    return take(both, range(len(clean), len(both)))


@dataclass
class Polluted:
    run: FileRun
    rows: dict[str, np.ndarray]
    """Of `clean`, and of each sort of junk."""

    @classmethod
    def of(cls, parts: dict[str, labelsift.Data], chosen: dict[str, object], **sets: labelsift.Data) -> "Polluted":
        sets = {"pool": join(*parts.values()), **sets}
        run = prepare_run(sets, options.for_ranking(chosen, None), load_settings(), no_progress, pool_labels=True)
        ends = np.cumsum([len(part) for part in parts.values()])
        return cls(run, dict(zip(parts, np.split(run.pool, ends[:-1]), strict=True)))

    def check_all(self) -> None:
        """Fill the autoencoders' cache for all pools at once, so that they are not trained again for each."""
        outputs = self.run.outputs(self.run.train()).as_checked().with_changed_copies()
        autoencoder.read(outputs, autoencoder.options())

    def pool(self, way: str) -> FileRun:
        """The clean pool with that junk after it."""
        pool = np.union1d(self.rows["clean"], self.rows[way])
        return replace(self.run, pool=pool, centring_rows=np.concatenate([pool, self.run.labelled, self.run.reference]))


def queue(run: FileRun, model: Model, selector: str | None, *, screened: bool) -> tuple[np.ndarray, np.ndarray]:
    """As `rank` does it: the rows of the pool in order, and those that are flagged."""
    chosen, outputs = options.for_ranking({"screen": screened}, selector), run.outputs(model)
    outputs = replace(outputs, places=max(outputs.places, len(run.pool) // 10))
    found = screen(outputs, chosen)
    return run.pool[[*select_for(outputs, found, chosen).order, *found.flags]], run.pool[list(found.flags)]
