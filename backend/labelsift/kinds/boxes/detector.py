"""Our own detector: a head on the cached patches of a frozen encoder.

The server imports this module, so those that need torch are imported where they are used.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from labelsift.core import Array, Weights
from labelsift.evaluation.metrics import membership
from labelsift.kinds.base import TrainingSet
from labelsift.kinds.boxes import reach
from labelsift.kinds.boxes.matching import SAME_OBJECT, corners, overlaps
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
    from labelsift.kinds.boxes.refiner import Refiner
    from labelsift.media.image.patch_network import Picture

PREFILLED = 0.4  # from this score on, a box is right about as often as not, and mostly lies on an object
SAME_PLACE = 0.7  # the overlap from which boxes of different classes are taken for one object
FOLDS = 3
AFRESH = 2  # once the labelled pictures have grown by this factor, training starts from nothing and with a new basis
T = TypeVar("T")


@dataclass(eq=False)
class Detector(BoxModel):
    patches: Patches
    taught: Sequence[str]
    """The head's classes. One that has since been removed is never answered."""
    basis: "Basis"
    head: "Head"
    refiner: "Refiner"
    fold_heads: Callable[[], list["Head"]]
    """Each has never seen one fold of the pictures. They are trained when first asked for."""
    notes: Weights
    """The `pictures` that it learned from, by `reach.draws`; how many its `basis` is from; and the `bytes` of one."""
    gives = BoxModel.gives | {"objects"}

    @cached_property
    def _detected(self) -> dict[int, "Detections"]:
        """By row. Several stages ask, and reading a picture's patches costs more than keeping its boxes."""
        return {}

    @cached_property
    def _refined(self) -> dict[int, list[Box]]:
        return {}

    def _detections(self, rows: Array) -> list["Detections"]:
        """Their edges are not refined, which is close enough to rank by."""
        from labelsift.kinds.boxes.head import detect

        return self._each(rows, self._detected, lambda _, picture: detect(self.head, self.basis, picture))

    def found(self, rows: Array) -> list[list[Box]]:
        from labelsift.kinds.boxes.head import detect

        def boxes(row: int, picture: "Picture") -> list[Box]:
            if row not in self._detected:
                self._detected[row] = detect(self.head, self.basis, picture)
            return self._boxes(picture, self._detected[row])

        return self._each(rows, self._refined, boxes)

    def _each(self, rows: Array, done: dict[int, T], work: Callable[[int, "Picture"], T]) -> list[T]:
        """The result of `work` for each row. Those that `done` lacks are added to it."""
        from labelsift.kinds.boxes.fitting import side_by_side

        new = np.setdiff1d(rows, list(done)).astype(int)
        done.update(zip(new.tolist(), side_by_side(work, new.tolist(), self.patches.read(new)), strict=True))
        return [done[row] for row in rows.tolist()]

    def _boxes(self, picture: "Picture", found: "Detections") -> list[Box]:
        edges, clear = found.edges.copy(), found.scores >= WORTH_A_THOUGHT
        if clear.any():
            edges[clear] = self.refiner.refined(picture, edges[clear])
        each = zip(edges.tolist(), found.classes.tolist(), found.scores.tolist(), strict=True)
        boxes = [Box._make((*own, self.taught[code], score, score < PREFILLED)) for own, code, score in each]
        return _without_repeats([box for box in boxes if box.name in self.classes])

    @keeps_last
    def held_back(self, rows: Array, codes: Array) -> list[str]:
        """The folds share the refiner. It only moves edges, so it hides no box that is missed or misnamed."""
        from labelsift.kinds.boxes.fitting import side_by_side
        from labelsift.kinds.boxes.head import detect

        def answer(fold: int, picture: "Picture") -> str:
            return of_boxes(self._boxes(picture, detect(heads[fold], self.basis, picture)))

        heads = self.fold_heads()
        return side_by_side(answer, folds_of(self.corpus.keys_of(rows), FOLDS), self.patches.read(rows))

    def objects(self, rows: Array, labels: Array) -> Objects:
        """A labelled picture's own boxes, and any other's detections."""
        from labelsift.kinds.boxes.fitting import side_by_side
        from labelsift.kinds.boxes.head import as_labelled

        known, found = labels >= 0, dict[int, "Detections"]()
        given = _arrays(self.labels_of(labels[known]), self.taught)
        certain = side_by_side(partial(as_labelled, self.basis), self.patches.read(rows[known]), given)
        found |= zip(np.flatnonzero(known).tolist(), certain, strict=True)
        found |= zip(np.flatnonzero(~known).tolist(), self._detections(rows[~known]), strict=True)
        columns = np.array([self.classes.index(name) if name in self.classes else -1 for name in self.taught])
        parts = [(one.looks, columns[one.classes], one.scores, np.full(len(one.scores), n)) for n, one in found.items()]
        looks, classes, scores, owners = map(np.concatenate, zip(*parts, strict=True))
        kept = (classes >= 0) & (scores >= WORTH_A_THOUGHT)
        return Objects(looks[kept], classes[kept], scores[kept], owners[kept])

    def in_reach(self, rows: Array, known: Array, pool: int) -> Array:
        draws, room = reach.draws(self.corpus.keys_of(rows)), self.patches.most_bytes // self.notes["bytes"].item()
        sampled = reach.in_sample(
            draws, np.isin(rows, known), tasks=len(self.corpus.keys), pool=pool, labels=len(known), room=room
        )
        return np.asarray(sampled | np.isin(draws, self.notes["pictures"]))

    def weights(self) -> dict[str, Array]:
        weights = {**self.notes, **self.basis.weights(), **self.head.weights("head.")}
        weights |= self.refiner.weights("refiner.")
        for fold, head in enumerate(self.fold_heads()):
            weights |= head.weights(f"fold{fold}.")
        return weights


def _without_repeats(boxes: list[Box]) -> list[Box]:
    """Refining brings some boxes together. And one object is pre-filled only once, with its likeliest class."""
    boxes, kept = sorted(boxes, key=lambda box: -box.confidence), dict[int, Box]()
    shared = overlaps(corners(boxes), corners(boxes))
    for n, box in enumerate(boxes):
        surer = {other: kept[other] for other in np.flatnonzero(shared[n, :n] > SAME_OBJECT).tolist() if other in kept}
        if all(other.name != box.name for other in surer.values()):
            kept[n] = box._replace(faint=box.faint or any(shared[n, other] > SAME_PLACE for other in surer))
    return list(kept.values())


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
    from labelsift.kinds.boxes.refiner import Refiner, fit_refiner
    from labelsift.kinds.boxes.training import examples_of, fit_basis, fit_head

    labels = _arrays(labels_of(training.codes), classes)
    holds = membership(([classes[int(code)] for code in label[:, 4]] for label in labels), classes)
    if not holds.any():
        return None
    patches, device = Patches(corpus, encoder), pick_device(corpus.device)
    size, draws = patches.bytes_of(training.rows.item(-1)), reach.draws(corpus.keys_of(training.rows))
    chosen = reach.to_learn_from(draws, holds, room=patches.most_bytes // size)
    rows, labels = training.rows[chosen], [labels[n] for n in chosen]
    start = training.start if training.start and len(rows) < AFRESH * training.start["basis"].item() else None
    basis = Basis.restored(start, device) if start else fit_basis(patches.read(rows), labels)

    def heads(pictures: dict[str, Array]) -> list[Head]:
        examples = examples_of(basis, patches.read(rows), labels)
        starts = {name: Head(basis, len(classes)).restored(start, name, device) for name in pictures} if start else {}
        return [fit_head(basis, examples, marked, len(classes), starts.get(name)) for name, marked in pictures.items()]

    folds = folds_of(corpus.keys_of(rows), FOLDS)
    [head] = heads({"head.": np.ones(len(rows), bool)})
    refiner = fit_refiner(patches.read(rows), labels, Refiner().restored(start, "refiner.", device) if start else None)
    fold_heads = cache(lambda: heads({f"fold{fold}.": folds != fold for fold in range(FOLDS)}))
    based_on = start["basis"].item() if start else len(rows)
    notes = {"pictures": draws[chosen], "basis": np.array([based_on]), "bytes": np.array([size])}
    return Detector(corpus, classes, labels_of, patches, classes, basis, head, refiner, fold_heads, notes)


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
    from labelsift.kinds.boxes.refiner import Refiner

    patches, device = Patches(corpus, encoder), pick_device(corpus.device)
    basis, refiner = Basis.restored(weights, device), Refiner().restored(weights, "refiner.", device)
    names = ["head.", *(f"fold{fold}." for fold in range(FOLDS))]
    head, *fold_heads = (Head(basis, len(taught)).restored(weights, name, device) for name in names)
    notes = {name: weights[name] for name in ("pictures", "basis", "bytes")}
    return Detector(corpus, classes, labels_of, patches, taught, basis, head, refiner, fold_heads.copy, notes)
