"""Content keys and cache names stay as they are: another key trains on audit tasks, another name encodes again."""

import numpy as np
import pytest

import labelsift
from labelsift import Data
from tests.releases import files, formulas, state

TEXT = " Cafe\u0301  in\r\nParis "
PIXELS = np.arange(64, dtype=np.uint8).reshape(8, 8) * 4
PICTURE_KEY = formulas.content_key(b"(8, 8)" + PIXELS.repeat(3).tobytes())


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    return files.unpack(files.RELEASES / "0.1.0" / files.NETWORKS, tmp_path_factory.mktemp("networks"))


@pytest.fixture
def assert_cached(tmp_path):
    def check(key, *identities):
        found = {name: list(cache["places"]) for name, cache in state.cached(tmp_path / "home").items()}
        for identity in identities:
            assert found.get(formulas.cache_name(identity)) == [key], identity

    return check


def test_a_text_is_named_by_its_words(networks, assert_cached):
    options = {"encoder": str(networks / "encoder"), "model": str(networks / "classifier")}
    labelsift.rank(Data(texts=[TEXT]), options=options)
    assert_cached(
        formulas.content_key("Caf\u00e9 in Paris".encode()),
        "text surface 4",
        formulas.text_encoder(networks / "encoder"),
        formulas.text_model(networks / "classifier"),
    )


def test_a_text_with_entities_is_named_by_its_exact_characters(networks, assert_cached):
    labelsift.rank(Data(texts=[TEXT], kind="entities"), options={"encoder": str(networks / "encoder")})
    assert_cached(formulas.content_key(TEXT.encode()), formulas.word_encoder(networks / "encoder"))


def test_a_question_is_named_with_its_passage(networks, assert_cached):
    options = {"encoder": str(networks / "encoder"), "model": str(networks / "reader")}
    labelsift.rank(Data(texts=[TEXT], questions=["Where?"]), options=options)
    assert_cached(formulas.content_key(f"Where?\x1e{TEXT}".encode()), formulas.text_model(networks / "reader"))


def test_a_record_is_named_by_its_plain_fields(assert_cached):
    labelsift.rank(Data(records=[{"Time of Day": " Night", "km": "12", "bags": "n/a"}], kind="numbers"))
    assert_cached(formulas.content_key(b'{"bags": null, "km": 12.0, "time_of_day": "night"}'), "fields 1")


def test_an_image_is_named_by_its_size_and_pixels(networks, assert_cached):
    model = formulas.digit_model(networks / "digits")
    pool, unscreened = Data(images=[PIXELS]), {"screen": False}
    labelsift.rank(pool, options={"encoder": "gradients"})
    labelsift.rank(pool, options=unscreened | {"encoder": "gradients"})
    labelsift.rank(pool, selector="bald", options=unscreened | {"model": f"{networks}/digits/model.py:build"})
    assert_cached(PICTURE_KEY, "picture surface 1 16 True", "gradients 1", model, f"{model} dropout 20 0")
