"""Models that say for each class whether it applies: a logistic head, or the user's classifier."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from labelsift.core import Array
from labelsift.evaluation.metrics import membership
from labelsift.kinds.multi_label.head import Units, fit_each_class
from labelsift.models.base import StructuredModel, UserModel, keeps_last
from labelsift.models.embedder import Embedder
from labelsift.models.head import folds_of, softmax
from labelsift.models.landmarks import Landmarks
from labelsift.outputs import AnswerUnits
from labelsift_connectors.labels import as_set, of_set

NUMBERS = ("without_labels", "odds_of_none", "threshold", "most", "single")  # of a head; release 0.1.0 stored none


class SetModel(StructuredModel):
    gives = frozenset({"model", "parts"})
    threshold = 0.5
    most: float = 0
    """Classes in one answer, or 0 for any number."""
    single = 0.0
    """The share of labels with exactly one class. To that extent, one class rules out the others."""

    def chances(self, rows: Array) -> Array:
        """Tasks × classes."""
        raise NotImplementedError

    def unseen_chances(self, rows: Array, codes: Array) -> Array:
        return self.chances(rows)

    def parts(self, rows: Array) -> AnswerUnits:
        chances, count = self.chances(rows).ravel(), len(self.classes)
        off_and_on = np.column_stack([1 - chances, chances])
        return AnswerUnits(off_and_on, np.full(len(rows), count), lambda n: self.classes[n % count])

    def answer_block(self, rows: Array) -> tuple[list[str], Array]:
        said = self.said(chances := self.chances(rows), self.threshold)
        power = 1 - self.single * (said.sum(1, keepdims=True) == 1)
        return self.worded(said), np.where(said, chances, (1 - chances) ** power).prod(1)

    def held_back(self, rows: Array, codes: Array) -> list[str]:
        """At one half: versions are compared by whole answers, which a `threshold` for F1 can make worse."""
        return self.worded(self.said(self.unseen_chances(rows, codes), 0.5))

    def said(self, chances: Array, threshold: float) -> Array:
        """The classes above it, or the likeliest of those if they are too many."""
        allowed = (-chances).argsort(1, kind="stable").argsort(1) < self.most if self.most else True
        return np.asarray((chances > threshold) & allowed)

    def worded(self, said: Array) -> list[str]:
        return [of_set(self.classes[n] for n in np.flatnonzero(row)) for row in said]


@dataclass(eq=False)
class SetHead(SetModel):
    head: Units
    embedder: Embedder
    names: Array | None = None
    """Their directions, for the heads that leave labels out."""
    without_labels: float = 0
    odds_of_none: float = 1.0
    """That a label has no class at all."""
    threshold: float = 0.5
    most: float = 0
    single: float = 0.0
    landmarks: Landmarks | None = None

    def emphasised(self, rows: Array) -> Array | None:
        return None if self.embedder.emphasis is None else self.embedder.embeddings(self.corpus, rows)

    def chances(self, rows: Array) -> Array:
        own = self.head.chances(features := self.head.features(self.embedder.embeddings(self.corpus, rows)))
        if not self.landmarks or not len(rows):
            return own
        shares = self.landmarks.shares_near(features, self.corpus.device)
        return np.asarray(own + self.landmarks.weight * (shares.clip(0, 1) - own))

    def doubt(self, rows: Array) -> Array:
        """One less the F1 to expect of each answer. A task that is a little like many classes has low chances for all.

        So an empty answer counts as doubtful, unless labels are often empty too. Without labels, that is unknown, and
        the doubt is the share of the classes that it expects to get wrong.
        """
        said = self.said(chances := self.chances(rows), self.threshold)
        missed, whole = np.where(said, 1 - chances, chances).sum(1), (chances + said).sum(1) + self.odds_of_none
        return np.asarray(missed / (len(self.classes) if self.without_labels else whole.clip(1e-12)))

    @keeps_last
    def unseen_chances(self, rows: Array, codes: Array) -> Array:
        """From heads alone. Landmarks hold the labels of their tasks, so would give them away."""
        embeddings = self.embedder.embeddings(self.corpus, rows)
        applies = membership(map(as_set, self.labels_of(codes)), self.classes)
        folds, chances = folds_of(self.corpus.keys_of(rows)), np.zeros(applies.shape)
        for fold in np.unique(folds):
            head = fit_each_class(embeddings[folds != fold], applies[folds != fold], self.head.centre, self.names)
            chances[folds == fold] = head.chances(head.features(embeddings[folds == fold]))
        return chances

    def weights(self) -> dict[str, Array]:
        names = {} if self.names is None else {"names": self.names}
        landmarks = self.landmarks.weights() if self.landmarks else {}
        numbers = {name: np.array([getattr(self, name)]) for name in NUMBERS}
        return vars(self.head) | names | landmarks | numbers | self.embedder.weights()


@dataclass(eq=False)
class UserSets(UserModel, SetModel):
    """The user's model gives a logit or a probability for each output."""

    exclusive: bool
    """It says that it was trained to choose one class, so its logits mean something only against each other."""
    most: float = 0

    def chances(self, rows: Array) -> Array:
        outputs = self.corpus.column(self.model, "logits", rows)
        if (outputs <= 1).all() and self.gives_probabilities:
            outputs = np.exp(self.logged(outputs), dtype=float)
        else:
            outputs = softmax(outputs) if self.exclusive else expit(outputs, dtype=float)
        return np.column_stack([outputs[:, own > 0].max(1, initial=0) for own in self.matrix.T])
