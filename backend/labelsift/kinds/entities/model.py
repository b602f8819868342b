"""Models that find entities: a head on our encoder's words, or the user's token classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelsift.compute.vectors import blocks
from labelsift.core import Array
from labelsift.media import Corpus
from labelsift.models.base import BLOCK, StructuredModel, Trainable, keeps_last
from labelsift.models.head import Head, fit_head, folds_of, softmax
from labelsift.networks import Extractor, UserNetwork
from labelsift.outputs import AnswerUnits
from labelsift_connectors.labels import Span, as_spans, of_spans

MOST_PLAIN = 30_000  # words outside entities that a head learns from
LEANING = 0.5  # added to the logit of every entity class: F1 gains by guessing a rare class before it is likeliest
OVERHEAD = 4  # opening a task costs an annotator about as much as this many words


def tags_of(words: Array, label: str, classes: Sequence[str]) -> Array:
    """0 for a word outside all entities, else its class from 1. A word that a span only touches counts too."""
    tags = np.zeros(len(words), int)
    for span in sorted(as_spans(label), key=lambda span: span.end - span.start):
        if span.name in classes:
            tags[(words[:, 0] < span.end) & (words[:, 1] > span.start)] = classes.index(span.name) + 1
    return tags


def fit_words(corpus: Corpus, encoder: Extractor, rows: Array, labels: Sequence[str], classes: Sequence[str]) -> Head:
    words, random = corpus.read(encoder, "words", rows), np.random.default_rng(0)
    tags = [tags_of(own, label, classes) for own, label in zip(words, labels, strict=True)]
    share = min(MOST_PLAIN / max(sum(int((own == 0).sum()) for own in tags), 1), 1)
    used = [(own > 0) | (random.random(len(own)) < share) for own in tags]
    stored = (own for block in blocks(rows, BLOCK) for own in corpus.read(encoder, "vectors", block))
    vectors = np.concatenate([own[which] for own, which in zip(stored, used, strict=True)], dtype=np.float32)
    wanted = np.concatenate([own[which] for own, which in zip(tags, used, strict=True)])
    head = fit_head(vectors, wanted, classes=len(classes) + 1, centre=vectors.mean(0))
    head.bias[0] -= np.log(share) + LEANING
    return head


@dataclass(eq=False)
class TagModel(StructuredModel):
    extractor: Extractor
    gives = frozenset({"model", "parts", "activations", "classes"})

    def word_probs(self, rows: Array) -> list[Array]:
        """For each task, words × (no entity, and then the classes)."""
        raise NotImplementedError

    def unseen_probs(self, rows: Array, codes: Array) -> list[Array]:
        return self.word_probs(rows)

    def openings(self, rows: Array) -> list[Array] | None:
        """Which words begin an entity, if the model can tell; otherwise neighbours of one class are joined."""
        return None

    def located(self, rows: Array) -> list[tuple[str, Array]]:
        texts, words = (self.corpus.read(self.extractor, name, rows) for name in ("text", "words"))
        return [(text.tobytes().decode(), own) for text, own in zip(texts, words, strict=True)]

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
        probs = self.word_probs(rows)
        return self.worded(rows, probs), np.array([own.max(1).prod() for own in probs])

    def held_back(self, rows: Array, codes: Array) -> list[str]:
        return self.worded(rows, self.unseen_probs(rows, codes))

    def worded(self, rows: Array, probs: list[Array]) -> list[str]:
        answers, openings = [], self.openings(rows)
        for n, (text, words) in enumerate(self.located(rows)):
            tags, spans = probs[n].argmax(1), list[list[int]]()
            for word in np.flatnonzero((tags > 0) & (words[:, 1] > words[:, 0])).tolist():
                gap = text[words[word - 1, 1] : words[word, 0]]
                parted = "\n" in gap or (gap and openings and openings[n][word])
                if spans and tags[word - 1] == tags[word] and not parted:
                    spans[-1][1] = int(words[word, 1])
                else:
                    spans.append([*words[word].tolist(), int(tags[word]) - 1])
            answers.append(of_spans(Span(start, end, self.classes[tag], text[start:end]) for start, end, tag in spans))
        return answers


@dataclass(eq=False)
class TagHead(TagModel):
    head: Head

    def word_probs(self, rows: Array, head: Head | None = None) -> list[Array]:
        return [(head or self.head).probs(own) for own in self.corpus.read(self.extractor, "vectors", rows)]

    @keeps_last
    def unseen_probs(self, rows: Array, codes: Array) -> list[Array]:
        folds, found = folds_of(self.corpus.keys_of(rows)), dict[int, Array]()
        for fold in np.unique(folds):
            head, own = self.head, np.flatnonzero(folds == fold)
            if (others := folds != fold).any():
                taught = self.labels_of(codes[others])
                head = fit_words(self.corpus, self.extractor, rows[others], taught, self.classes)
            found |= zip(own.tolist(), self.word_probs(rows[own], head), strict=True)
        return [found[n] for n in range(len(rows))]

    def weights(self) -> dict[str, Array]:
        return dict(vars(self.head))


@dataclass(eq=False)
class UserTagger(TagModel):
    extractor: UserNetwork
    matrix: Array
    """The model's tags × (no entity, and then our classes)."""
    opens: Array
    """Which of its tags begin an entity."""
    is_users = True

    def word_probs(self, rows: Array) -> list[Array]:
        return [softmax(logits) @ self.matrix for logits in self.corpus.read(self.extractor, "logits", rows)]

    def openings(self, rows: Array) -> list[Array] | None:
        return [self.opens[logits.argmax(1)] for logits in self.corpus.read(self.extractor, "logits", rows)]

    def trainable(self, codes: Array) -> Trainable:
        import torch

        tagger: Any = self.extractor.network.copied()
        belongs, opens = (torch.as_tensor(part, device=tagger.device) for part in (self.matrix.T > 0, self.opens))

        def loss(rows: Array) -> torch.Tensor:
            texts, losses = tagger.read([self.corpus.load(row) for row in rows]), []
            for text, states, label in zip(texts, tagger.states(texts), self.labels_of(codes[rows]), strict=True):
                tags = torch.as_tensor(tags_of(text.words, label, self.classes), device=tagger.device)
                starts = [span.start for span in as_spans(label)]
                first = torch.as_tensor(np.isin(text.words[:, 0], starts), device=tagger.device)
                right = belongs[tags] & ((opens == first[:, None]) | (tags == 0)[:, None] | ~opens.any())
                logits = states[text.word_starts, : len(opens)]
                losses.append((logits.logsumexp(1) - logits.masked_fill(~right, -1e4).logsumexp(1))[right.any(1)])
            return torch.cat(losses).mean()

        return Trainable(tagger.body, loss)
