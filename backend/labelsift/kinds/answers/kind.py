"""Answers: how they are agreed on, scored and learned."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.evaluation.metrics import Metric
from labelsift.kinds.answers.model import Answerer
from labelsift.kinds.base import Kind, last_votes
from labelsift.media import Corpus
from labelsift.media.text.languages import WITH_EMOJI, in_words, is_english
from labelsift.models.base import Model
from labelsift.networks import UserNetwork
from labelsift.networks.scripts import RUN_TOGETHER
from labelsift_connectors.labels import Vote, as_spans, of_spans

PRETRAINED = "distilbert/distilbert-base-cased-distilled-squad"
MULTILINGUAL = "deepset/xlm-roberta-base-squad2"


def _words(label: str) -> list[list[str]]:
    """Of each span, as SQuAD compares answers: without case, punctuation or English articles.

    In scripts without spaces each letter counts as a word, as MLQA has it for Chinese.
    """
    texts = ("".join(c for c in span.text.lower() if unicodedata.category(c)[0] != "P") for span in as_spans(label))
    return [RUN_TOGETHER.sub(r" \g<0> ", re.sub(r"\b(a|an|the)\b", " ", text)).split() for text in texts] or [[]]


def exact_match(answers: Sequence[str], labels: Sequence[str]) -> Array:
    return np.array([_words(answer)[0] in _words(label) for answer, label in zip(answers, labels, strict=True)], float)


def word_f1(answers: Sequence[str], labels: Sequence[str]) -> Array:
    def one(ours: list[str], theirs: list[str]) -> float:
        return 1.0 if ours == theirs else 2 * (Counter(ours) & Counter(theirs)).total() / (len(ours) + len(theirs))

    pairs = zip(map(_words, answers), map(_words, labels), strict=True)
    return np.array([max(one(ours[0], gold) for gold in theirs) for ours, theirs in pairs])[:, None]


class Answers(Kind):
    name = "answers"
    right_or_wrong = True
    hub_purpose = "ForQuestionAnswering"
    reads = "answers"
    offers = (Kind.offers - {"content", "class_names"}) | {"parts", "activations"}
    has_head = False
    defaults = (("model", PRETRAINED),)
    metrics = (Metric("exact match", exact_match), Metric("F1", word_f1, lambda mean: mean[..., 0]))

    @classmethod
    def readable(cls, label: str) -> str:
        return ", ".join(f"“{span.text}”" for span in as_spans(label)) or "nothing"

    @classmethod
    def outputs_of(cls, corpus: Corpus, network: UserNetwork) -> list[str]:
        return ["Answer"]

    @classmethod
    def notes_on(cls, network: UserNetwork) -> list[str]:
        languages = [code for code in getattr(network.medium, "languages", ()) if code != WITH_EMOJI]
        if network.source != PRETRAINED or is_english(languages):
            return []
        return [
            f"The default model for answers knows only English, but {in_words(languages)}. Expect poor answers and"
            f" a poor order, or set `model` to a multilingual one, such as {MULTILINGUAL}."
        ]

    def agree(self, votes: Sequence[Vote]) -> str | None:
        """Any annotator's answer counts as right."""
        return of_spans(span for label in last_votes(votes) for span in as_spans(label)) if votes else None

    def credit(self, answers: Sequence[str], labels: Sequence[str]) -> Array:
        return exact_match(answers, labels)

    def members(self, labels: Sequence[str]) -> Array:
        return np.ones((len(labels), 1), bool)

    def recalled(self, answers: Sequence[str], labels: Sequence[str]) -> tuple[Array, Array]:
        return exact_match(answers, labels)[:, None], np.ones((len(labels), 1))

    def user_model(self, corpus: Corpus, network: UserNetwork) -> Model:
        return Answerer(corpus, self.classes, self.names, network)

    def label_issues(self, model: Model, rows: Array, codes: Array) -> list[LabelIssue]:
        answers, sure = model.answers(rows)
        apart, issues = word_f1(answers, self.names(codes))[:, 0] == 0, []
        for row in np.flatnonzero(apart & (sure > 0.5)).tolist():
            reason = f"the model is {sure[row]:.0%} sure of an answer with no word in common"
            issues.append(LabelIssue(row, float(sure[row]), answers[row], reason))
        return issues
