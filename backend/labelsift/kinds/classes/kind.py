"""Single choices: how they are agreed on, scored and learned."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from labelsift.core import Array, Weights
from labelsift.evaluation.label_issues import LabelIssue, class_issues
from labelsift.evaluation.metrics import Metric, macro_f1, same
from labelsift.kinds.base import ANY_MEDIUM, Kind, TrainingSet, last_votes, mismatch
from labelsift.kinds.class_map import class_matrix, loose, match
from labelsift.kinds.classes.model import GivenOutputs, HeadModel, UserClassifier
from labelsift.kinds.classes.teacher import taught
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.models.embedder import Embedder
from labelsift.models.head import FOLDS, Head, calibration, fit_head, folds_of, out_of_fold
from labelsift.models.landmarks import Landmarks
from labelsift.models.names import class_phrases
from labelsift.models.neighbourhoods import neighbourhoods_of
from labelsift.models.start import start_of
from labelsift.models.zero_shot import head_of_names
from labelsift.networks import Encoder, UserNetwork
from labelsift_connectors.files import Data
from labelsift_connectors.labels import Vote

RESTARTED = 3000  # with up to so many labels, a version is fitted from nothing, and so owes nothing to earlier ones


class Classes(Kind):
    name = "classes"
    right_or_wrong = True
    hub_purpose = "single_label_classification"
    offers = Kind.offers | ANY_MEDIUM | {"probs", "parts", "activations", "classes", "dropout"}

    @classmethod
    def classes_in(cls, labels: Iterable[str]) -> list[str]:
        return list({loose(name): name for name in sorted(set(labels))}.values())  # one spelling of each

    @classmethod
    def of_class(cls, name: str) -> str:
        return name

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return Metric("accuracy", same), Metric("macro-F1", self.class_counts, macro_f1)

    def renamed(self, label: str, names: Mapping[str, str]) -> str:
        return names.get(label, label)

    def agree(self, votes: Sequence[Vote]) -> str | None:
        """The majority's; a tie is no label."""
        if len(votes) < 2:
            return votes[0]["label"] if votes else None
        top = Counter(last_votes(votes)).most_common(2)
        return top[0][0] if len(top) == 1 or top[0][1] > top[1][1] else None

    def codes(self, labels: Sequence[str | None]) -> Array:
        code: dict[str | None, int] = {name: n for n, name in enumerate(self.classes)}
        return np.array([code.get(label, -1) for label in labels], int)

    def codes_of(self, data: Data) -> Array:
        """By name; bare numbers that match no names are positions."""
        names = self.unaliased(data.label_names())
        codes = match(names, self.classes)
        strays = sorted({name for name, code in zip(names, codes, strict=True) if name and code < 0})
        if not strays:
            return codes
        positions = all(name.isdecimal() and int(name) < len(self.classes) for name in filter(None, names))
        if positions and data.class_names is None:
            return np.array([int(name or -1) for name in names], int)
        raise mismatch(data.name, strays, self.classes)

    def names(self, codes: Array) -> list[str]:
        return [self.classes[code] for code in codes.tolist()]

    def fit(self, corpus: Corpus, encoder: Encoder, training: TrainingSet) -> Model | None:
        """It needs labels of two classes, or names that say something to the encoder."""
        rows, codes, like = training.rows, training.codes, training.centring_rows
        enough = len(np.unique(codes)) >= (1 if training.quick else 2)
        applies, phrases = codes[:, None] == np.arange(len(self.classes)), class_phrases(self.classes, self.hints)
        found = start_of(
            corpus, encoder, phrases, rows=rows, applies=applies, like=like, has_labels=enough, weights_of=head_of_names
        )
        if not found:
            return None
        embedder, centre, names = found
        embeddings, count = embedder.embeddings(corpus, rows), len(self.classes)
        starts = iter(HeadModel.heads_in(training.start) if training.start else ())

        def head_of(which: Array) -> Head:
            start = next(starts, None) if training.quick or len(rows) > RESTARTED else None
            own = embeddings[which], codes[which]
            return fit_head(*own, classes=count, centre=centre, start=start, names=names, device=corpus.device)

        head, folds = head_of(np.arange(len(rows))), folds_of(corpus.keys_of(rows))
        around = neighbourhoods_of(head, corpus, embedder, rows=rows, labels=codes, pool=training.pool)
        better, landmarks = taught(head, around, names, corpus.device) if around else (None, None)
        head, guide = (better, head) if better else (head, None)
        if training.quick:
            return HeadModel(corpus, self.classes, (head,), embedder, guide=guide, landmarks=landmarks)
        others = [head_of(folds != fold) for fold in range(FOLDS)]
        fair = slice(None) if training.unseen is None else training.unseen
        factor = calibration(out_of_fold(others, embeddings, folds)[fair], codes[fair])
        return HeadModel(corpus, self.classes, (head, *others), embedder, factor, guide, landmarks)

    def restore(self, corpus: Corpus, weights: Weights, classes: Sequence[str], encoder: Encoder) -> Model:
        heads = tuple(head.renamed(classes, self.classes) for head in HeadModel.heads_in(weights))
        guide = None
        if "guide_weight" in weights:
            guide = Head(weights["centre"], weights["guide_weight"], weights["guide_bias"])
            guide = guide.renamed(classes, self.classes)
        if landmarks := Landmarks.stored_in(weights):
            landmarks = landmarks.renamed(classes, self.classes)
        embedder = Embedder.stored_in(weights, encoder)
        return HeadModel(corpus, self.classes, heads, embedder, float(weights["factor"][0]), guide, landmarks)

    def user_model(self, corpus: Corpus, network: UserNetwork) -> Model:
        matrix = class_matrix(self.outputs_of(corpus, network), self.classes, network.class_map)
        return UserClassifier(corpus, self.classes, network, matrix)

    def given_model(self, corpus: Corpus, probs: Array, activations: Array | None) -> Model:
        return GivenOutputs(corpus, self.classes, probs, activations)

    def members(self, labels: Sequence[str]) -> Array:
        return np.asarray(self.codes(labels)[:, None] == np.arange(len(self.classes)))

    def label_issues(self, model: Model, rows: Array, codes: Array) -> list[LabelIssue]:
        probs = model.held_out(rows, codes)
        return class_issues(model.embeddings(rows), probs, codes, self.classes, device=model.corpus.device)
