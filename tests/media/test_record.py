"""Records as the input of a head."""

import numpy as np
import pytest

from labelsift.core import UnreadableError
from labelsift.media import MEDIA
from labelsift.media.record import MAX_SIZE
from labelsift.models.head import fit_head
from labelsift_connectors.fields import record

RECORDS = MEDIA["record"]()


def embeddings(medium, contents, cache):
    encoder = medium.encoder(None, None, "cpu")
    corpus = medium.corpus(list(map(medium.key, contents)), contents.__getitem__, encoder, cache)
    return corpus.embeddings(np.arange(len(contents)), encoder)


def test_a_head_learns_from_numbers_and_categories_and_then_answers_one_record_alone(tmp_path):
    random = np.random.default_rng(0)
    years, towns = random.integers(1990, 2020, 400), random.choice(["Oslo", "Lima", "Pune", ""], 400)
    contents = [
        record({"year": year, "town": town, "price": random.lognormal(9)})
        for year, town in zip(years, towns, strict=True)
    ]
    codes, medium = ((years > 2005) | (towns == "Lima")).astype(int), RECORDS.profiled(contents[:64])
    features = embeddings(medium, contents, tmp_path)
    head = fit_head(features[:200], codes[:200], classes=2, centre=features.mean(0))
    assert np.mean(head.probs(features[200:]).argmax(1) == codes[200:]) > 0.92
    restored = MEDIA["record"].restored(vars(medium))
    assert np.array_equal(embeddings(restored, contents[-1:], tmp_path), features[-1:])


def test_a_field_that_the_profile_lacks_still_counts(tmp_path):
    assert len(np.unique(embeddings(RECORDS, [record({"new": n}) for n in (None, 2, 3, 500)], tmp_path), axis=0)) == 4


def test_a_record_past_the_limit_is_refused():
    with pytest.raises(UnreadableError, match="more than 1,000,000 characters"):
        RECORDS.decode(record({"note": "a" * MAX_SIZE}))


def test_half_an_emoji_stops_nothing(tmp_path):
    contents = [record({"a\ud800": "x\ud800"}), record({"a\ud800": "y"})]
    assert len(np.unique(embeddings(RECORDS.profiled(contents), contents, tmp_path), axis=0)) == 2


def test_a_preview_shows_the_values_as_they_are():
    shown = MEDIA["record"]().preview(record({"город": "москва", "ip": "10.0.0.1", "n": 3}))
    assert shown == "ip: 10.0.0.1, n: 3, город: москва"
