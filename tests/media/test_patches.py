"""The features of a picture's patches, and their cache."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from labelsift.core import InputError
from labelsift.media.image.encoder import DEFAULT_ENCODER, PHOTO_ENCODER
from labelsift.media.image.medium import Images
from labelsift.media.image.patches import Patches
from labelsift.networks.cache_names import arrays_of
from tests.support import scenes


def patches_of(pictures, cache, name, size=48):
    medium = Images(96, 64)
    encoder = medium.encoder(name, size, "cpu", reads="patches")
    return Patches(medium.corpus(list(map(medium.key, pictures)), pictures.__getitem__, encoder, cache), encoder)


@pytest.fixture
def name(tmp_path):
    return scenes.tiny_encoder(tmp_path / "encoder")["encoder"]


def test_a_picture_keeps_its_shape_and_its_features_owe_nothing_to_other_pictures(name, tmp_path):
    pictures = [scenes.scene(0)[0], scenes.scene(1)[0], Image.new("RGB", (1000, 1), "red")]
    together = list(patches_of(pictures, tmp_path / "one", name).read(np.arange(3)))
    assert [(one.across, one.down) for one in together] == [(11, 13), (15, 10), (379, 1)]
    [alone] = patches_of(pictures[1:], tmp_path / "other", name).read(np.arange(1))
    assert torch.equal(alone.states, together[1].states)
    assert torch.equal(alone.likeness, together[1].likeness)
    small = pictures[1].resize((105, 70), Image.Resampling.BOX)
    assert np.array_equal(alone.colours().permute(1, 2, 0) + 128, small)


def test_the_oldest_patches_make_way_and_come_back_the_same(name, tmp_path, monkeypatch):
    monkeypatch.setenv("LABELSIFT_PATCH_CACHE_MB", "1")
    patches = patches_of([scenes.scene(n)[0] for n in range(96)], tmp_path, name)
    first, *_ = patches.read(np.arange(96))
    held = patches.corpus.holds(patches.encoder)
    assert held[-10:].all()
    assert held.sum() * patches.bytes_of(95) < 1.05e6
    assert arrays_of(tmp_path, patches.encoder).path.stat().st_size < 3e6 < 96 * patches.bytes_of(95) / 2
    assert not held[0]
    assert torch.equal(next(patches.read(np.arange(1))).states, first.states)


def test_the_patches_of_a_former_size_go_once_their_room_is_needed(name, tmp_path, monkeypatch):
    monkeypatch.setenv("LABELSIFT_PATCH_CACHE_MB", "1")
    former, present = (patches_of([scenes.scene(n)[0] for n in range(16)], tmp_path, name, size) for size in (32, 48))
    former.corpus.embeddings(np.arange(16))
    list(former.read(np.arange(2)))
    list(present.read(np.arange(2)))
    assert arrays_of(tmp_path, former.encoder).path.exists()
    list(present.read(np.arange(16)))
    assert not arrays_of(tmp_path, former.encoder).path.exists()
    assert former.corpus.holds(former.corpus.encoder).all()


def test_an_encoder_without_patches_is_refused(tmp_path):
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[4], depths=[1])
    transformers.ResNetModel(config).save_pretrained(tmp_path / "resnet")
    for name in ("gradients", str(tmp_path / "resnet")):
        with pytest.raises(InputError, match="Boxes need a vision transformer"):
            next(patches_of([scenes.scene(0)[0]], tmp_path, name).read(np.arange(1)))


def test_boxes_keep_their_encoder_where_classes_on_the_same_photos_have_another():
    photos = Images(640, 480, chosen=PHOTO_ENCODER)
    names = [photos.encoder(None, None, "cpu", reads=reads).name for reads in ("whole", "patches")]
    assert names == [PHOTO_ENCODER, DEFAULT_ENCODER]
    assert photos.choice("patches", for_head=True) is None
