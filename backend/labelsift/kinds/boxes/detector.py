"""Our own detector: a head on the cached patches of a frozen encoder.

The server imports this module, so those that need torch are imported where they are used.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from labelsift.core import Array, Weights
from labelsift.evaluation.metrics import membership
from labelsift.kinds.base import TrainingSet
from labelsift.kinds.boxes import reach
from labelsift.kinds.boxes.model import WORTH_A_THOUGHT, BoxModel
from labelsift.media import Corpus
from labelsift.media.image.patches import Patches
from labelsift.models.base import keeps_last
from labelsift.models.head import folds_of
from labelsift.networks import Encoder
from labelsift.outputs import Objects
from labelsift_connectors.labels import Box, as_boxes, of_boxes

if TYPE_CHECKING:
    from labelsift.kinds.boxes.head import Basis, Detections, Head

PREFILLED = 0.5  # the score from which the detector stands by a box
FOLDS = 3
AFRESH = 2  # once the labelled pictures have grown by this factor, training starts from nothing and with a new basis


@dataclass(eq=False)
class Detector(BoxModel):
    patches: Patches
    taught: Sequence[str]
    """The head's classes. One that has since been removed is never answered."""
    basis: "Basis"
    head: "Head"
    fold_heads: Callable[[], list["Head"]]
    """Each has never seen one fold of the pictures. They are trained when first asked for."""
    notes: Weights
    """The `pictures` that it learned from, by `reach.draws`; how many its `basis` is from; and the `bytes` of one."""
    gives = BoxModel.gives | {"objects"}

    @cached_property
    def _detected(self) -> dict[int, "Detections"]:
        """By row. Several stages ask, and reading a picture's patches costs more than keeping its boxes."""
        return {}

    def _detections(self, rows: Array) -> list["Detections"]:
        from labelsift.kinds.boxes.head import detect

        new = np.setdiff1d(rows, list(self._detected)).astype(int)
        for row, patches in zip(new.tolist(), self.patches.read(new), strict=True):
            self._detected[row] = detect(self.head, self.basis, patches)
        return [self._detected[row] for row in rows.tolist()]

    def _boxes(self, found: "Detections") -> list[Box]:
        each = zip(found.edges.tolist(), found.classes.tolist(), found.scores.tolist(), strict=True)
        boxes = (Box._make((*edges, self.taught[code], score, score < PREFILLED)) for edges, code, score in each)
        return [box for box in boxes if box.name in self.classes]

    def found(self, rows: Array) -> list[list[Box]]:
        return list(map(self._boxes, self._detections(rows)))

    @keeps_last
    def held_back(self, rows: Array, codes: Array) -> list[str]:
        from labelsift.kinds.boxes.head import detect

        heads, folds = self.fold_heads(), folds_of(self.corpus.keys_of(rows), FOLDS)
        pairs = zip(folds, self.patches.read(rows), strict=True)
        return [of_boxes(self._boxes(detect(heads[fold], self.basis, patches))) for fold, patches in pairs]

    def objects(self, rows: Array, labels: Array) -> Objects:
        """A labelled picture's own boxes, and any other's detections."""
        from labelsift.kinds.boxes.head import as_labelled

        known, found = labels >= 0, dict[int, "Detections"]()
        given = zip(self.patches.read(rows[known]), _arrays(self.labels_of(labels[known]), self.taught), strict=True)
        found |= zip(np.flatnonzero(known).tolist(), (as_labelled(self.basis, *pair) for pair in given), strict=True)
        found |= zip(np.flatnonzero(~known).tolist(), self._detections(rows[~known]), strict=True)
        columns = np.array([self.classes.index(name) if name in self.classes else -1 for name in self.taught])
        parts = [(one.looks, columns[one.classes], one.scores, np.full(len(one.scores), n)) for n, one in found.items()]
        looks, classes, scores, owners = map(np.concatenate, zip(*parts, strict=True))
        kept = (classes >= 0) & (scores >= WORTH_A_THOUGHT)
        return Objects(looks[kept], classes[kept], scores[kept], owners[kept])

    def in_reach(self, rows: Array, labels: int) -> Array:
        draws, room = reach.draws(self.corpus.keys_of(rows)), self.patches.most_bytes // self.notes["bytes"].item()
        sampled = reach.in_sample(draws, tasks=len(self.corpus.keys), labels=labels, room=room)
        return np.asarray(sampled | np.isin(draws, self.notes["pictures"]))

    def weights(self) -> dict[str, Array]:
        weights = dict(self.notes) | self.basis.weights() | self.head.weights("head.")
        for fold, head in enumerate(self.fold_heads()):
            weights |= head.weights(f"fold{fold}.")
        return weights


def _arrays(labels: Sequence[str], classes: Sequence[str]) -> list[Array]:
    """Each boxes × (left, top, right, bottom, class), without those of a class that has been removed."""
    codes = {name: code for code, name in enumerate(classes)}
    boxes = ([(*box[:4], codes[box.name]) for box in as_boxes(label) if box.name in codes] for label in labels)
    return [np.array(own, float).reshape(-1, 5) for own in boxes]


def fit_detector(
    corpus: Corpus,
    encoder: Encoder,
    training: TrainingSet,
    classes: tuple[str, ...],
    labels_of: Callable[[Array], list[str]],
) -> Detector | None:
    """None until some picture has a box."""
    from labelsift.compute.devices import pick_device
    from labelsift.kinds.boxes.head import Basis, Head
    from labelsift.kinds.boxes.training import examples_of, fit_basis, fit_head

    labels = _arrays(labels_of(training.codes), classes)
    holds = membership(([classes[int(code)] for code in label[:, 4]] for label in labels), classes)
    if not holds.any():
        return None
    patches, device = Patches(corpus, encoder), pick_device(corpus.device)
    size, draws = next(patches.read(training.rows[-1:])).nbytes, reach.draws(corpus.keys_of(training.rows))
    chosen = reach.to_learn_from(draws, holds, room=patches.most_bytes // size)
    rows, labels = training.rows[chosen], [labels[n] for n in chosen]
    start = training.start if training.start and len(rows) < AFRESH * training.start["basis"].item() else None
    basis = Basis.restored(start, device) if start else fit_basis(patches.read(rows), labels, device)

    def heads(pictures: dict[str, Array]) -> list[Head]:
        examples = examples_of(basis, patches.read(rows), labels)
        return [
            fit_head(examples, marked, len(classes), Head.restored(start, name, device) if start else None)
            for name, marked in pictures.items()
        ]

    folds = folds_of(corpus.keys_of(rows), FOLDS)
    [head] = heads({"head.": np.ones(len(rows), bool)})
    fold_heads = cache(lambda: heads({f"fold{fold}.": folds != fold for fold in range(FOLDS)}))
    notes = {"pictures": draws[chosen], "basis": start["basis"] if start else [len(rows)], "bytes": [size]}
    notes = {name: np.array(values) for name, values in notes.items()}
    return Detector(corpus, classes, labels_of, patches, classes, basis, head, fold_heads, notes)


def restore_detector(
    corpus: Corpus,
    encoder: Encoder,
    weights: Weights,
    taught: Sequence[str],
    classes: tuple[str, ...],
    labels_of: Callable[[Array], list[str]],
) -> Detector:
    from labelsift.compute.devices import pick_device
    from labelsift.kinds.boxes.head import Basis, Head

    device = pick_device(corpus.device)
    basis, head = Basis.restored(weights, device), Head.restored(weights, "head.", device)
    fold_heads = [Head.restored(weights, f"fold{fold}.", device) for fold in range(FOLDS)]
    notes = {name: weights[name] for name in ("pictures", "basis", "bytes")}
    return Detector(corpus, classes, labels_of, Patches(corpus, encoder), taught, basis, head, fold_heads.copy, notes)
