"""A medium, a kind and a codec that the product does not have, as another developer would write them."""

import json
from dataclasses import dataclass

import numpy as np

from labelsift.core.errors import UnreadableError
from labelsift.evaluation.metrics import Metric, same
from labelsift.kinds import KINDS, Kind, last_votes
from labelsift.media import MEDIA, Medium
from labelsift.models.base import StructuredModel
from labelsift_connectors.label_studio.controls import CODECS
from labelsift_connectors.label_studio.controls.base import Control

CONFIG = '<View><List name="item" value="$item"/><DateTime name="day" toName="item"/></View>'
DAYS = {"2027-01-01": (1, 0, 0), "2027-06-01": (0, 1, 0), "2027-12-01": (0, 0, 1)}


class AsGiven:
    name, size, identity = "as given", 0, "as given 1"

    def __call__(self, contents):
        return {"embeddings": np.array(contents, np.float32)}


class Points(Medium):
    """Three coordinates, as JSON."""

    name, tag = "point", "list"

    def decode(self, raw):
        try:
            return tuple(map(float, json.loads(raw)))
        except (ValueError, TypeError):
            raise UnreadableError("it is not a list of numbers") from None

    def key(self, content, reads="whole"):
        return super().key(repr(content).encode())

    def encoder(self, *_, **__):
        return AsGiven()


@dataclass(eq=False)
class NearestLabel(StructuredModel):
    encoder: object
    stored: dict

    @property
    def offers(self):
        return super().offers | {"model"}

    def answer_block(self, rows):
        distances = np.linalg.norm(self.corpus.embeddings(rows, self.encoder)[:, None] - self.stored["points"], axis=2)
        days = self.stored["days"][distances.argmin(1)].astype("datetime64[D]")
        return list(map(str, days)), 1 / (1 + distances.min(1))

    def weights(self):
        return self.stored


class Dates(Kind):
    name = "dates"
    metrics = (Metric("same day", same),)

    @classmethod
    def readable(cls, label):
        return f"the day {label}"

    def agree(self, votes):
        return min(last_votes(votes), default=None)

    def fit(self, corpus, encoder, training):
        days = np.array(self.names(training.codes), "datetime64[D]").astype(int)
        stored = {"points": corpus.embeddings(training.rows, encoder), "days": days}
        return self.restore(corpus, stored, (), encoder) if len(days) else None

    def restore(self, corpus, weights, classes, encoder):
        return NearestLabel(corpus, (), self.names, encoder, dict(weights))

    def label_issues(self, model, rows, codes):
        return []


class DateTime(Control):
    def label_of(self, values, data):
        return values[0].get("datetime") if values else None

    def values_of(self, answer):
        return [{"datetime": answer}]


def register(monkeypatch):
    monkeypatch.setitem(MEDIA, Points.name, Points)
    monkeypatch.setitem(KINDS, Dates.name, Dates)
    monkeypatch.setitem(CODECS, "datetime", lambda tag: DateTime(**tag.control("dates")))


def points(count):
    """(JSON, day) pairs. Each day has its own corner."""
    random, days = np.random.default_rng(0), list(DAYS)
    return [(json.dumps(random.normal(DAYS[days[n % 3]], 0.1).tolist()), days[n % 3]) for n in range(count)]
