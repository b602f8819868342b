"""A list of images as one input."""

import numpy as np
import pytest
import transformers
from PIL import Image

import labelsift
from labelsift import Data
from labelsift.core import UnreadableError
from labelsift.media import MEDIA
from labelsift.media.image_list import MAX_IMAGES, SAMPLED
from tests.checks.test_screen import photos
from tests.support import samples, tiny_networks

LISTS, DIGITS = MEDIA["images"](), [png for png, _ in samples.digits(31)]


def test_a_long_list_is_sampled_to_its_end_and_keyed_by_every_image():
    whole, other = LISTS.decode(DIGITS[:30]), LISTS.decode([DIGITS[0], DIGITS[30], *DIGITS[2:30]])
    assert len(whole.sample) == SAMPLED
    assert whole.sample[-1].tobytes() == MEDIA["image"]().decode(DIGITS[29]).tobytes()
    assert whole.sample == other.sample
    assert LISTS.key(whole) != LISTS.key(other)


def test_its_embedding_is_the_mean_of_its_images(tmp_path):
    config = transformers.ViTConfig(**tiny_networks.SMALL, image_size=56, patch_size=14)
    transformers.ViTModel(config).save_pretrained(tmp_path / "vit")
    lists = [LISTS.decode(DIGITS[:3]), LISTS.decode(DIGITS[3:4])]
    singles = MEDIA["image"]().encoder(str(tmp_path / "vit"), 56, "cpu")([*lists[0].sample, *lists[1].sample])
    found = LISTS.encoder(str(tmp_path / "vit"), 56, "cpu")(lists)["embeddings"]
    assert found == pytest.approx(np.stack([singles["embeddings"][:3].mean(0), singles["embeddings"][3]]), abs=5e-3)


def test_a_list_is_junk_or_a_copy_only_if_all_its_images_are():
    good, blank = photos(4), Image.new("RGB", (96, 96), "white")
    lists = [good[:2], [good[0], good[2]], [blank, good[3]], [blank, blank], good[:2], [good[0], b"half"], []]
    ranking = labelsift.rank(Data(inputs={"pages": lists}, media=["images"]), options={"encoder": "gradients"})
    flagged = {line.id: line for line in ranking if line.flag}
    assert {n: line.flag for n, line in flagged.items()} == {
        3: "blank",
        4: "duplicate",
        5: "unreadable",
        6: "unreadable",
    }
    assert "in image 2 of its list" in flagged[5].reason


def test_a_list_past_the_limit_is_refused():
    assert len(LISTS.decode(DIGITS[:1] * MAX_IMAGES).sample) == SAMPLED
    with pytest.raises(UnreadableError, match="more than 200 images"):
        LISTS.decode(iter(lambda: DIGITS[0], None))
