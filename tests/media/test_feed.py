"""The feed gives the keys and arrays that plain decoding gives, in threads and in processes."""

import gc
import io
import threading
import time
import weakref
from contextlib import closing
from functools import partial

import numpy as np
import pytest
import torch
import transformers
from PIL import ExifTags, Image

import labelsift
from labelsift import Data
from labelsift.compute.threads import ahead
from labelsift.decoders.capped import Children
from labelsift.media import MEDIA, Feed, corpus, feed, read_each
from labelsift.media.corpus import Handling
from labelsift.media.image import medium as image_medium
from labelsift.media.image.decoding import plain_jpeg
from labelsift.media.image.device_resizing import resized_together
from labelsift.media.image.network import pixels
from labelsift.media.image.resizing import Resized
from labelsift.media.text import check_features
from labelsift.networks.cache_names import arrays_of
from labelsift.pipeline.readable import profiled, readable
from tests.support import samples, tiny_networks

ON_A_GPU = pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def photo(seed, form="JPEG", **how):
    random, file = np.random.default_rng(seed), io.BytesIO()
    image = Image.fromarray(random.integers(0, 256, (6, 8, 3), np.uint8)).resize((130 + seed % 7, 100))
    image.save(file, form, **how)
    return file.getvalue()


@pytest.fixture
def vit(tmp_path, monkeypatch):
    monkeypatch.setattr(Handling, "chunk_size", 4)
    config = transformers.ViTConfig(**tiny_networks.SMALL, image_size=56, patch_size=14)
    transformers.ViTModel(config).save_pretrained(tmp_path / "vit")
    return str(tmp_path / "vit")


@pytest.mark.parametrize(("cores", "device"), [(2, "cpu"), (4, "cpu"), pytest.param(4, "cuda", marks=ON_A_GPU)])
def test_it_stores_what_plain_decoding_would(vit, tmp_path, monkeypatch, cores, device):
    monkeypatch.setattr(feed, "cores", lambda: cores)
    animation = photo(1, "GIF", save_all=True, append_images=[Image.open(io.BytesIO(photo(2)))])
    data = Data(images=[*map(photo, range(16)), photo(3)[:200], animation, photo(5, "PNG")])
    medium = profiled(data, "whole")
    extractors = [encoder := medium.encoder(vit, 56, device), medium.handling.check_features]
    wanted, made = [(None, one) for one in extractors], partial(medium.corpus, encoder=encoder, cache=tmp_path / "fed")
    with closing(Feed(medium, "whole", wanted, made, 10_000)) as fed:
        found = readable(data, "whole", feed=fed)
        assert isinstance(fed.reading, feed.Shrinking)
        children = [child.process for child in fed._children._idle] if cores > 2 else []
        assert bool(children) == (fed.threads > 1) == (cores > 2)
    assert all(child.poll() is not None for child in children)

    plain = readable(data, "whole")
    assert (found.keys, found.unreadable) == (plain.keys, plain.unreadable)
    assert list(found.unreadable) == [16]
    for extractor in extractors:
        for name, expected in extractor(list(map(plain.load, range(len(plain))))).items():
            stored = arrays_of(tmp_path / "fed", extractor).get(name, plain.keys)
            np.testing.assert_allclose(stored.astype(float), expected.astype(float), atol=5e-3)


def test_files_that_go_to_a_process_together_keep_their_own_keys_and_faults(vit, tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "cores", lambda: 4)
    monkeypatch.setattr(feed, "processes_fitting", lambda each, fewest: 2)
    monkeypatch.setattr(feed, "SMALL_FILE", 10_000)
    monkeypatch.setattr(Handling, "chunk_size", 32)
    images = list(map(photo, range(43)))
    images[1:6] = photo(1, "BMP"), photo(2)[:200], tmp_path / "missing.jpg", Image.new("RGB", (99, 99)), b""
    medium, sizes, call_each = profiled(data := Data(images=images), "whole"), [], Children.call_each
    monkeypatch.setattr(Children, "call_each", lambda *given: sizes.append(len(given[2])) or call_each(*given))
    made = partial(medium.corpus, encoder=(encoder := medium.encoder(vit, 56, "cpu")), cache=tmp_path)
    with closing(Feed(medium, "whole", [(None, encoder)], made, 10_000)) as fed:
        found = readable(data, "whole", feed=fed)
    assert (max(sizes), sum(sizes)) == (8, 41)
    plain = readable(data, "whole")
    assert (found.keys, found.unreadable) == (plain.keys, plain.unreadable)
    assert list(found.unreadable) == [2, 3, 5]
    expected = encoder(list(map(plain.load, range(len(plain)))))["embeddings"]
    np.testing.assert_allclose(arrays_of(tmp_path, encoder).get("embeddings", plain.keys), expected, atol=5e-3)


def test_a_caller_that_leaves_waits_for_no_whole_group_of_slow_files():
    begun, fetched = threading.Event(), []

    def slowly(medium, task):
        begun.set()
        time.sleep(0.3)
        fetched.append(task)
        return medium.decode(photo(task))

    medium = feed.Shrinking(MEDIA["image"](), "whole", {}, Children(1))
    with closing(ahead(partial(read_each, medium, "whole", slowly), [[], range(16)])) as chunks:
        assert next(chunks) == []
        assert begun.wait(30)
    assert 0 < len(fetched) < 8


def test_a_damaged_file_does_not_keep_the_shared_memory_alive(monkeypatch, vit, tmp_path):
    monkeypatch.setattr(feed, "cores", lambda: 4)
    data = Data(images=[photo(1), photo(3)[:200]])
    medium = profiled(data, "whole")
    made = partial(medium.corpus, encoder=(encoder := medium.encoder(vit, 56, "cpu")), cache=tmp_path)
    assert encoder.network.size == 56
    gc.disable()
    try:
        with closing(Feed(medium, "whole", [(None, encoder)], made, 10_000)) as fed:
            assert list(readable(data, "whole", feed=fed).unreadable) == [1]
        shared = weakref.ref(fed._children.shared)
        del fed
        assert shared() is None
    finally:
        gc.enable()


def jpeg(size, mode="RGB", **how):
    noise = np.random.default_rng(size).integers(0, 256, (size[1] // 3 + 1, size[0] // 3 + 1, 3), np.uint8)
    Image.fromarray(noise).resize(size).convert(mode).save(file := io.BytesIO(), "JPEG", **how)
    return file.getvalue()


def turned(orientation):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
    return jpeg((120, 100), exif=exif)


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (17, 33), (161, 119), (1024, 1023)])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_the_quick_decoder_gives_pillows_pixels_and_key(size, mode):
    medium = MEDIA["image"]()
    ways = [{"subsampling": n, "progressive": p} for n in range(3) for p in (False, True)]
    for how in [*ways, {"quality": 5}, {"quality": 100}, {"keep_rgb": True}, {"restart_marker_blocks": 2}]:
        quick, image = plain_jpeg(raw := jpeg(size, mode, **how)), medium.decode(raw)
        assert np.array_equal(quick, np.asarray(image)), how
        assert medium.key(quick) == medium.key(image)


def test_the_quick_decoder_leaves_to_pillow_what_is_turned_scaled_or_flawed():
    sound = turned(1)
    others = [*map(turned, range(2, 9)), jpeg((1025, 8)), jpeg((1024, 1024)), jpeg((9, 9), "CMYK"), photo(1, "PNG")]
    flawed = [sound[:-2], sound[:-900], sound[:-900] + sound[-2:], sound[:40], b""]
    others.append(sound.replace(b"\xff\xc0", b"\xff\xc9", 1))  # arithmetic coding
    assert plain_jpeg(sound) is not None
    assert [n for n, raw in enumerate(others + flawed) if plain_jpeg(raw) is not None] == []


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=ON_A_GPU)])
@pytest.mark.parametrize("size", [(100, 130), (224, 224), (1000, 700), (1024, 3)])
def test_the_device_resizes_as_pillow_does(device, size):
    image = Image.open(io.BytesIO(jpeg(size))).point(lambda shade: 255 * (shade > 127))  # sharp edges differ most
    ours, theirs = (pixels([one], (224, 196), "RGB", torch.device(device)) for one in (np.array(image), image))
    assert ours.shape == theirs.shape == (1, 3, 196, 224)
    assert 255 * (ours - theirs).abs().mean() < 0.4


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=ON_A_GPU)])
@pytest.mark.parametrize("size", [(224, 196), (56, 56)])
def test_pictures_of_many_sizes_are_resized_together_as_pillow_does(device, size):
    sizes = [(100, 130), (1, 1), (224, 224), (1024, 700), (1024, 3), (20, 900), (225, 195), (2, 2)]
    images = [Image.open(io.BytesIO(jpeg(own))).point(lambda shade: 255 * (shade > 127)) for own in sizes]
    with torch.autocast(device, torch.float16):
        ours = resized_together(list(map(np.array, images)), size, torch.device(device))
    narrow = [Resized((size[0], image.height))(image) for image in images]  # of a tall one, Pillow may do this last
    apart = abs(ours.permute(0, 2, 3, 1).cpu().numpy() - np.stack(list(map(Resized(size), narrow))))
    assert apart.max() <= 2
    assert apart.mean((1, 2, 3)).max() < 0.05


def test_rank_decodes_each_photo_once_beside_a_few_samples(vit, monkeypatch):
    decoded, decode = [], image_medium.decode_image
    monkeypatch.setattr(image_medium, "decode_image", lambda raw: decoded.append(raw) or decode(raw))
    monkeypatch.setattr(image_medium, "plain_jpeg", lambda raw: decoded.append(raw) or plain_jpeg(raw))
    monkeypatch.setattr("labelsift.pipeline.readable.PROFILED", 5)
    ranking = labelsift.rank(Data(images=list(map(photo, range(30)))), options={"encoder": vit, "image_size": 56})
    assert (len(ranking), len(decoded)) == (30, 30 + 5 + 1)


def test_a_misspelt_class_is_refused_before_the_photos_are_encoded(vit, monkeypatch):
    monkeypatch.setattr(Feed, "store", lambda *_: pytest.fail("it encoded"))
    labeled = Data(images=[photo(1), photo(2)], labels=["daisy", "tulip"])
    with pytest.raises(labelsift.InputError, match="Did you mean 'tulip'"):
        labelsift.rank(
            Data(images=[photo(3)]), labeled=labeled, selector="seek", options={"encoder": vit, "classes": "tullip"}
        )


def test_processes_measure_texts_as_we_do(monkeypatch):
    monkeypatch.setattr(check_features, "cores", lambda: 4)
    monkeypatch.setattr(check_features, "WORTH_PROCESSES", 7)
    texts = [*(text for text, _ in samples.sentences(40)), check_features.WithFiles("see the file", "hash"), ""]
    found, expected = check_features.TextFeatures()(texts), check_features.features_of(texts)
    assert all(np.array_equal(found[name], expected[name]) for name in ("sketches", "traits"))


@pytest.mark.parametrize(
    ("quick", "large", "processes", "last"),
    [(60, False, 2, 64), (60, True, 7, 2), (60, True, 8, 4), (60, True, 64, 8), (0, False, 64, 2)],
)
def test_chunks_grow_while_they_are_quick_and_there_is_room(monkeypatch, quick, large, processes, last):
    monkeypatch.setattr(corpus, "QUICK", quick)
    monkeypatch.setattr(corpus, "processes_fitting", lambda each, fewest: processes)
    chunks = list(Handling(frozenset(), chunk=2, large=large).chunks(range(400)))
    assert [item for chunk in chunks for item in chunk] == list(range(400))
    assert max(map(len, chunks)) == last
