"""What every medium promises. A new one needs a line in `tests/support/inputs.py`."""

import numpy as np
import pytest
from PIL import Image

from labelsift.core.errors import InputError
from labelsift.media import MEDIA, joined
from tests.support import media_projects
from tests.support.inputs import RAW, TINY


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    return media_projects.save_encoders(tmp_path_factory.mktemp("encoders"))


@pytest.fixture(params=[*MEDIA, "joint"])
def sample(request):
    names = list(RAW)[:3] if request.param == "joint" else [request.param]
    medium = joined([MEDIA[name]() for name in names])
    raw = list(zip(*(RAW[name] for name in names), strict=True)) if names[1:] else RAW[names[0]]
    contents = [medium.decode(one) for one in raw]
    return medium.profiled(contents), raw, contents


def test_keys_tell_contents_apart_and_do_not_depend_on_the_profile(sample):
    medium, raw, contents = sample
    bare = joined([type(part)() for part in medium.parts])
    assert len({medium.key(content) for content in contents}) == len(contents)
    assert [bare.key(bare.decode(one)) for one in raw] == [medium.key(content) for content in contents]


def test_a_profile_survives_being_stored(sample):
    for part in sample[0].parts:
        assert type(part).restored(dict(vars(part))) == part


def test_a_preview_is_a_picture_or_a_text_as_declared(sample):
    medium, _, contents = sample
    assert isinstance(medium.preview(contents[0]), Image.Image if medium.pictured else str)


def test_it_gives_what_it_offers_for_any_rows_and_then_from_the_cache(sample, encoders, tmp_path):
    medium, _, contents = sample
    name = TINY.get(medium.name, "").format(**encoders) or None
    keys, encoder, rows = list(map(medium.key, contents)), medium.encoder(name, None, "cpu"), np.arange(6)
    corpus = medium.corpus(keys, contents.__getitem__, encoder, tmp_path)
    if "embeddings" not in corpus.offers:
        with pytest.raises(InputError, match="embeddings"):
            corpus.embeddings(rows)
        return
    embeddings = corpus.embeddings(rows)
    assert np.isfinite(embeddings).all()
    assert len(np.unique(embeddings, axis=0)) == 6
    again = medium.corpus(keys, None, medium.encoder(encoder.name, encoder.size, "cpu"), tmp_path)
    assert again.holds(encoder).all()
    assert np.array_equal(again.embeddings(rows[::-2]), embeddings[::-2])
    if features := medium.handling.check_features:
        assert len(corpus.column(features, "traits", rows)) == 6


@pytest.mark.parametrize("name", sorted(set(MEDIA) - {"arrays"}))
def test_a_task_may_lack_it_beside_another_input(name, encoders, tmp_path):
    medium = joined([MEDIA[name](), MEDIA["record"]()])
    contents = [medium.decode(task) for task in zip([None, *RAW[name][1:]], RAW["record"], strict=True)]
    medium = medium.profiled(contents)
    own = TINY.get(name) or {"image": "{image}", "text": "{text}", "": ""}[MEDIA[name].encoder_sort]
    encoder = medium.encoder(f"{own}+".format(**encoders), None, "cpu")
    corpus = medium.corpus(list(map(medium.key, contents)), contents.__getitem__, encoder, tmp_path)
    assert np.isfinite(corpus.embeddings(np.arange(6))).all()
    if features := medium.handling.check_features:
        assert np.isfinite(corpus.column(features, "traits", np.arange(6))).all()
