"""Models that find entities: a head on our encoder's words, or the user's token classifier."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelsift.compute.vectors import blocks
from labelsift.core import Array
from labelsift.evaluation.metrics import membership
from labelsift.kinds.entities.span_head import SpanHead, fit_spans
from labelsift.kinds.entities.words import BREAKS, entities_in, located, tags_of
from labelsift.models.base import BLOCK, StructuredModel, Trainable, keeps_last
from labelsift.models.head import Head, folds_of, softmax
from labelsift.networks import Extractor, UserNetwork
from labelsift.networks.scripts import RUN_TOGETHER
from labelsift.outputs import AnswerUnits
from labelsift_connectors.labels import Span, of_spans

OVERHEAD = 4  # opening a task costs an annotator about as much as this many words


@dataclass(eq=False)
class TagModel(StructuredModel):
    extractor: Extractor
    gives = frozenset({"model", "parts", "activations", "classes"})

    def word_probs(self, rows: Array) -> list[Array]:
        """For each task, words × (no entity, and then the classes)."""
        raise NotImplementedError

    def found(self, rows: Array) -> list[str]:
        """Each task's answer."""
        raise NotImplementedError

    def unseen(self, rows: Array, codes: Array) -> tuple[list[Array], list[str]]:
        """`word_probs` and `found` for labelled rows, as the model gives them without their labels."""
        return self.word_probs(rows), self.found(rows)

    def located(self, rows: Array) -> list[tuple[str, Array]]:
        return located(self.corpus, self.extractor, rows)

    def parts(self, rows: Array) -> AnswerUnits:
        probs = self.word_probs(rows)
        names = [text[start:end] for text, words in self.located(rows) for start, end in words.tolist()]
        return AnswerUnits(np.concatenate(probs), np.array([len(own) for own in probs]), names.__getitem__)

    def traces(self, rows: Array) -> Array:
        return np.concatenate(list(self.corpus.read(self.extractor, "vectors", rows)), dtype=np.float32)

    def doubt(self, rows: Array) -> Array:
        """The expected number of wrong words for each word of reading, scaled to at most 1."""
        by_task = (probs for block in blocks(rows, BLOCK) for probs in self.word_probs(block))
        values = np.array([(1 - probs.max(1)).sum() / (len(probs) + OVERHEAD) for probs in by_task])
        return np.asarray(values / max(values.max(initial=0), 1e-12))

    def answer_block(self, rows: Array) -> tuple[list[str], Array]:
        return self.found(rows), np.array([own.max(1).prod() for own in self.word_probs(rows)])

    def held_back(self, rows: Array, codes: Array) -> list[str]:
        return self.unseen(rows, codes)[1]

    def joined(self, rows: Array, openings: list[Array] | None = None) -> list[str]:
        """Answers in which neighbouring words of one class are an entity, unless `openings` says that one begins.

        None begins within a name such as "Jean-Luc", where many taggers repeat the tag of its first part.
        """
        answers, probs = [], self.word_probs(rows)
        for n, (text, words) in enumerate(self.located(rows)):
            tags, spans = probs[n].argmax(1), list[tuple[int, int, int]]()
            for word in np.flatnonzero((tags > 0) & (words[:, 1] > words[:, 0])).tolist():
                gap = text[words[word - 1, 1] : (start := words[word, 0])]
                may_open = gap or RUN_TOGETHER.search(text, start - 1, start + 1)
                parted = not BREAKS.isdisjoint(gap) or (may_open and openings and openings[n][word])
                first = spans.pop()[0] if spans and tags[word - 1] == tags[word] and not parted else word
                spans.append((first, word, tags[word] - 1))
            answers.append(_answer(text, words, spans, self.classes))
        return answers


def _answer(text: str, words: Array, entities: Iterable[tuple[int, int, int]], classes: Sequence[str]) -> str:
    spans = ((words.item(first, 0), words.item(last, 1), classes[code]) for first, last, code in entities)
    return of_spans(Span(start, end, name, text[start:end]) for start, end, name in spans)


@dataclass(eq=False)
class LearnedTagger(TagModel):
    """One of ours. It was trained on the labels, so they are judged by heads that are each fitted without a fold."""

    @keeps_last
    def unseen(self, rows: Array, codes: Array) -> tuple[list[Array], list[str]]:
        folds, results = folds_of(self.corpus.keys_of(rows)), dict[int, tuple[Array, str]]()
        for fold in np.unique(folds):
            model: TagModel = self
            own, labels = np.flatnonzero(folds == fold), self.labels_of(codes[folds != fold])
            if head := fit_spans(self.corpus, self.extractor, rows[folds != fold], labels, self.classes):
                model = SpanTagger(self.corpus, self.classes, self.labels_of, self.extractor, head, self.classes)
            for block in blocks(own, BLOCK):
                said = zip(model.word_probs(rows[block]), model.found(rows[block]), strict=True)
                results |= zip(block.tolist(), said, strict=True)
        return [results[n][0] for n in range(len(rows))], [results[n][1] for n in range(len(rows))]


@dataclass(eq=False)
class SpanTagger(LearnedTagger):
    head: SpanHead
    taught: Sequence[str]
    """The head's classes. One that has since been removed counts as no entity."""

    def word_probs(self, rows: Array) -> list[Array]:
        matrix = membership(([name] for name in ("", *self.taught)), self.classes)
        matrix = np.column_stack([~matrix.any(1), matrix]).astype(float)
        return [self.head.probs(own) @ matrix for own in self.corpus.read(self.extractor, "vectors", rows)]

    def found(self, rows: Array) -> list[str]:
        answers, stored = [], self.corpus.read(self.extractor, "vectors", rows)
        for (text, words), vectors in zip(self.located(rows), stored, strict=True):
            kept = (one for one in self.head.entities(text, words, vectors) if self.taught[one[2]] in self.classes)
            answers.append(_answer(text, words, kept, self.taught))
        return answers

    def weights(self) -> dict[str, Array]:
        return self.head.weights()


@dataclass(eq=False)
class WordTagger(LearnedTagger):
    """The head that release 0.1.0 stored, which gives each word a class by itself."""

    head: Head

    def word_probs(self, rows: Array) -> list[Array]:
        return [self.head.probs(own) for own in self.corpus.read(self.extractor, "vectors", rows)]

    def found(self, rows: Array) -> list[str]:
        return self.joined(rows)

    def weights(self) -> dict[str, Array]:
        return dict(vars(self.head))


@dataclass(eq=False)
class UserTagger(TagModel):
    extractor: UserNetwork
    matrix: Array
    """The model's tags × (no entity, and then our classes)."""
    opens: Array
    closes: Array
    """Which of its tags begin an entity, and which end one."""
    is_users = True

    def word_probs(self, rows: Array) -> list[Array]:
        return [softmax(logits) @ self.matrix for logits in self.corpus.read(self.extractor, "logits", rows)]

    def found(self, rows: Array) -> list[str]:
        tags = (logits.argmax(1) for logits in self.corpus.read(self.extractor, "logits", rows))
        return self.joined(rows, [self.opens[own] | np.append(False, self.closes[own[:-1]]) for own in tags])

    def trainable(self, codes: Array) -> Trainable:
        import torch

        tagger: Any = self.extractor.network.copied()

        def loss(rows: Array) -> torch.Tensor:
            """Summed over a text's words, so that each word counts the same however a batch is cut."""
            texts, losses = tagger.read([self.corpus.load(row) for row in rows]), []
            by_text = zip(texts, tagger.states(texts, hidden=False), self.labels_of(codes[rows]), strict=True)
            for text, states, label in by_text:
                right = torch.as_tensor(self._right_tags(text.words, label), device=tagger.device)
                logits = states[text.word_starts]
                losses.append((logits.logsumexp(1) - logits.masked_fill(~right, -1e4).logsumexp(1))[right.any(1)])
            return torch.cat(losses).sum() / len(rows)

        return Trainable(tagger.body, loss)

    def _right_tags(self, words: Array, label: str) -> Array:
        """Words × its tags. Of those for a word's class, the ones that also suit its place, if there are any."""
        right = self.matrix.T[tags_of(words, label, self.classes)] > 0
        for first, last, _ in entities_in(words, label, self.classes):
            for word in range(first, last + 1):
                for suits in (self.opens == (word == first), self.closes == (word == last)):
                    if (right[word] & suits).any():
                        right[word] &= suits
        return np.asarray(right)
