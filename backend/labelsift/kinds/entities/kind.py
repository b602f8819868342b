"""Entities: how they are agreed on, scored and learned."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from labelsift.core import Array, Weights
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.evaluation.metrics import Metric, f1, membership
from labelsift.kinds.base import Kind, TrainingSet, by_majority, last_votes
from labelsift.kinds.class_map import are_unnamed, class_matrix
from labelsift.kinds.entities.model import SpanTagger, TagModel, UserTagger, WordTagger
from labelsift.kinds.entities.span_head import SpanHead, fit_spans
from labelsift.kinds.entities.user_tags import names_in, user_tags
from labelsift.kinds.entities.words import tags_of
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.models.head import Head
from labelsift.networks import Encoder, UserNetwork
from labelsift_connectors.labels import Span, Vote, as_spans, of_spans

DOUBTED = 0.03


def _matches(answers: Sequence[str], labels: Sequence[str]) -> Array:
    """An entity is right if its start, end and class all are."""
    pairs = [[{span[:3] for span in as_spans(one)} for one in pair] for pair in zip(answers, labels, strict=True)]
    return np.array([(len(ours & theirs), len(ours) + len(theirs)) for ours, theirs in pairs], float).reshape(-1, 2)


def _overlap(one: Span, other: Span) -> float:
    shared = min(one.end, other.end) - max(one.start, other.start)
    return max(shared, 0) / max(max(one.end, other.end) - min(one.start, other.start), 1)


def _touches(span: Span, others: Iterable[Span]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)


DISPUTED = 0.2  # the share of a label's entities that may lack a majority


class Entities(Kind):
    name = "entities"
    right_or_wrong = True
    hub_purpose = "ForTokenClassification"
    reads = "words"
    offers = Kind.offers | {"parts", "activations", "classes"}
    metrics = (Metric("entity F1", _matches, f1),)

    @classmethod
    def readable(cls, label: str) -> str:
        return ", ".join(f"“{span.text}” {span.name}" for span in as_spans(label)) or "nothing"

    @classmethod
    def classes_in(cls, labels: Iterable[str]) -> list[str]:
        return sorted({span.name for label in labels for span in as_spans(label)})

    @classmethod
    def outputs_of(cls, corpus: Corpus, network: UserNetwork) -> list[str]:
        return names_in(user_tags(network))

    @classmethod
    def notes_on(cls, network: UserNetwork) -> list[str]:
        if not are_unnamed(network.network.names or ()):
            return []
        return [
            "The model's tags are only numbered, so neighbouring entities of one class are taken for one. Name the"
            " tags, as in O, B-PER and I-PER, under `id2label` in its config.json."
        ]

    def renamed(self, label: str, names: Mapping[str, str]) -> str:
        return of_spans(span._replace(name=names.get(span.name, span.name)) for span in as_spans(label))

    def agree(self, votes: Sequence[Vote]) -> str | None:
        """Where most annotators marked something and no span has a majority, the one nearest to them all is taken.

        It is a tie if such places are many, or no class has a majority in one. A tie for each would leave few long
        texts with a label.
        """
        if (label := by_majority(votes, as_spans, of_spans)) is None or len(said := last_votes(votes)) < 2:
            return label
        kept, each, places = as_spans(label), list(map(as_spans, said)), list[Span]()
        lost = sorted(span for span in chain(*each) if not _touches(span, kept))
        for span in lost:
            if not _touches(span, places) and 2 * sum(_touches(span, own) for own in each) > len(each):
                places.append(span)
        if len(places) > DISPUTED * (len(kept) + len(places)):
            return None
        for place in places:
            rivals = [span for span in lost if _touches(span, [place]) and not _touches(span, kept)]
            alike = [span for span in rivals if 2 * sum(other.name == span.name for other in rivals) > len(rivals)]
            if not alike:
                return None
            kept.append(max(alike, key=lambda span: sum(_overlap(span, other) for other in alike)))
        return of_spans(kept)

    def credit(self, answers: Sequence[str], labels: Sequence[str]) -> Array:
        return f1(_matches(answers, labels))

    def confused(self, answer: str, label: str) -> set[tuple[str, str]]:
        """Of entities that were found in their place."""
        given = {span[:2]: span.name for span in as_spans(answer)}
        return {(span.name, given[span[:2]]) for span in as_spans(label) if given.get(span[:2], span.name) != span.name}

    def recalled(self, answers: Sequence[str], labels: Sequence[str]) -> tuple[Array, Array]:
        """Counts entities, each of which must be found whole."""
        found, wanted = np.zeros((2, len(labels), len(self.classes)))
        for row, (answer, label) in enumerate(zip(answers, labels, strict=True)):
            given = {span[:3] for span in as_spans(answer)}
            for span in as_spans(label):
                if span.name in self.classes:
                    wanted[row, column := self.classes.index(span.name)] += 1
                    found[row, column] += span[:3] in given
        return found, wanted

    def fit(self, corpus: Corpus, encoder: Encoder, training: TrainingSet) -> Model | None:
        head = fit_spans(corpus, encoder, training.rows, self.names(training.codes), self.classes)
        return SpanTagger(corpus, self.classes, self.names, encoder, head, self.classes) if head else None

    def restore(self, corpus: Corpus, weights: Weights, classes: Sequence[str], encoder: Encoder) -> Model:
        if "boundary_weight" in weights:
            return SpanTagger(corpus, self.classes, self.names, encoder, SpanHead.restored(weights), classes)
        head = Head(**weights).renamed(["", *classes], ["", *self.classes])
        return WordTagger(corpus, self.classes, self.names, encoder, head)

    def user_model(self, corpus: Corpus, network: UserNetwork) -> Model:
        """A class that `class_map` leaves out counts as no entity."""
        outputs = names_in(tags := user_tags(network, self.classes))
        by_output = class_matrix(outputs, self.classes, network.class_map, fewest=1)
        matrix = membership(([tag.name] for tag in tags), outputs) @ by_output
        matrix = np.column_stack([1 - matrix.sum(1), matrix])
        opens, closes = np.array([(tag.opens, tag.closes) for tag in tags]).T
        return UserTagger(corpus, self.classes, self.names, network, matrix, opens, closes)

    def label_issues(self, model: Model, rows: Array, codes: Array) -> list[LabelIssue]:
        assert isinstance(model, TagModel)
        (probs, answers), labels, issues = model.unseen(rows, codes), self.names(codes), []
        for row, (text, words) in enumerate(model.located(rows)):
            support = probs[row][np.arange(len(words)), tags_of(words, labels[row], self.classes)]
            if support[worst := support.argmin()] < DOUBTED:
                word, name = text[slice(*words[worst])], ("no entity", *self.classes)[probs[row][worst].argmax()]
                reason = f"without this label the model takes “{word}” for {name}"
                issues.append(LabelIssue(row, float(1 - support[worst]), answers[row], reason))
        return issues
