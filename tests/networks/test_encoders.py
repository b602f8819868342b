import numpy as np
import pytest
import torch
from PIL import Image

from labelsift.core.errors import UnreadableError
from labelsift.media import MEDIA
from labelsift.networks.batches import by_count, in_batches
from labelsift.networks.hub import locate
from tests.support import samples

IMAGES = MEDIA["image"]()


def encode(name, modality, contents, device="cpu"):
    return (
        MEDIA[modality]
        .restored({"width": 16, "height": 16, "grey": False})
        .encoder(name, None, device)(contents)["embeddings"]
        .astype(float)
    )


def pictures():
    return [IMAGES.decode(png) for png, _ in samples.digits(3)]


def test_a_text_gets_the_same_embedding_in_any_batch_and_from_a_folder():
    texts = ["rain " * 5000, "soup", "", "Καλημέρα 🌧️"]
    together = encode(None, "text", texts)
    folder = str(locate("sentence-transformers/all-MiniLM-L6-v2"))
    assert np.allclose(together, [encode(folder, "text", [text])[0] for text in texts], atol=2e-3)


def test_a_timm_encoder():
    assert encode("timm/resnet18.a1_in1k", "image", pictures()).shape == (3, 512)


def test_a_network_gets_its_fixed_input_size_and_is_loaded_again_when_its_files_change(tmp_path):
    from transformers import ViTConfig, ViTModel

    small = ViTConfig(hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=16, image_size=32)
    ViTModel(small).save_pretrained(tmp_path)
    before = encode(str(tmp_path), "image", pictures())
    assert before.shape == (3, 16)
    ViTModel(small).save_pretrained(tmp_path)
    assert not np.allclose(before, encode(str(tmp_path), "image", pictures()), atol=0.01)


def test_a_batch_that_runs_out_of_memory_is_halved():
    def run(batch):
        if len(batch) > 3:
            raise torch.OutOfMemoryError
        return {"size": torch.tensor([len(text) for text in batch])}

    texts = ["x" * size for size in range(40, 0, -1)]
    assert in_batches(texts, by_count(texts, torch.device("cpu")), run)["size"].tolist() == list(range(40, 0, -1))
    with pytest.raises(RuntimeError, match="shapes"):
        in_batches(["x", "y"], [[0, 1]], lambda batch: torch.ones(2, 3) @ torch.ones(2, 3))


def test_we_see_what_the_annotator_sees():
    upright = Image.fromarray(np.random.default_rng(0).integers(0, 256, (6, 4), np.uint8))
    exif = Image.Exif()
    exif[0x0112] = 6
    forms = [
        samples.encoded(upright.rotate(90, expand=True), exif=exif),
        samples.encoded(upright.convert("P"), "GIF"),
        samples.encoded(upright.convert("RGBA"), "WEBP", lossless=True),
        samples.encoded(Image.fromarray(np.asarray(upright).astype(np.uint16) * 257), "TIFF"),
    ]
    assert {IMAGES.key(IMAGES.decode(form)) for form in forms} == {IMAGES.key(IMAGES.decode(upright))}
    assert IMAGES.decode(samples.encoded(Image.new("RGBA", (1, 1)))).getpixel((0, 0)) == (255, 255, 255)
    with pytest.raises(UnreadableError, match="damaged"):
        IMAGES.decode(samples.encoded(upright.resize((200, 200)), "JPEG")[:-500])


@pytest.mark.parametrize(
    ("text", "on_a_cpu", "on_a_gpu"),
    [("word " * 20, 32, 128), ("word " * 380, 8, 128), ("字" * 1900, 2, 42), ("word " * 9000, 1, 16)],
    ids=["sentences", "pages", "pages in Chinese", "books"],
)
def test_the_more_tokens_texts_have_the_fewer_share_a_batch(text, on_a_cpu, on_a_gpu):
    for device, expected in (("cpu", on_a_cpu), ("cuda", on_a_gpu)):
        batches = by_count([text] * 200 + ["short"], torch.device(device))
        assert max(map(len, batches)) == expected
        assert [n for batch in batches for n in batch] == [200, *range(200)]
