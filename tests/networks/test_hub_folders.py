"""Hugging Face folders as people save them: a part is left out, or a setting lies elsewhere or is at odds."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file

from labelsift.core import InputError
from labelsift.media import MEDIA
from labelsift.media.image.patches import PatchEncoder
from labelsift.networks import UserNetwork
from labelsift.networks.hub import save_pretrained
from tests.support import tiny_networks as tiny

TEXTS = ["the soup last sunday", "nobody expected the storm in our village during the holidays", "fog"]
PICTURES = [Image.fromarray(one) for one in np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), np.uint8)]
WIDE = {"vocab_size": 999, "initializer_range": 0.3}
CONFIGS = {
    "bert": tiny.SMALL | WIDE,
    "gpt2": {"n_embd": 16, "n_layer": 2, "n_head": 2} | WIDE,
    "llama": tiny.SMALL | WIDE,
    "xlnet": {"d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 16} | WIDE,
}


def classifier(folder):
    return UserNetwork(str(folder), MEDIA["text"](), (), "cpu")


def encoder(folder, medium="text"):
    return MEDIA[medium]().encoder(str(folder), 32, "cpu")


def sentence_encoder(folder):
    tiny.as_sentence_model(folder, {"pooling_mode_max_tokens": True})
    return encoder(folder)


def rename_weights(folder, name_of):
    """Those without a new name are left out."""
    weights = load_file(file := folder / "model.safetensors")
    save_file({name_of(name): weight.clone() for name, weight in weights.items() if name_of(name)}, file)


@pytest.mark.parametrize("reader", [classifier, encoder, sentence_encoder])
@pytest.mark.parametrize("left_out", ["tokenizer*", "tokenizer.json"])
def test_a_folder_without_its_vocabulary_is_refused(tmp_path, reader, left_out):
    tiny.bert(tmp_path, transformers.BertForSequenceClassification)
    for file in tmp_path.glob(left_out):
        file.unlink()
    with pytest.raises(InputError, match="lacks its tokeniser's vocabulary"):
        reader(tmp_path)(TEXTS)


@pytest.mark.parametrize("reader", [classifier, encoder, sentence_encoder])
@pytest.mark.parametrize(
    "name_of",
    [lambda name: f"module.{name}", lambda name: name.replace("query.", "query.base_layer.")],
    ids=["DataParallel", "an adapter that was not merged"],
)
def test_weights_that_would_be_random_are_refused(tmp_path, reader, name_of):
    tiny.bert(tmp_path, transformers.BertForSequenceClassification)
    rename_weights(tmp_path, name_of)
    with pytest.raises(InputError, match=r"lacks \d+ of its weights, such as"):
        reader(tmp_path)(TEXTS)


def test_a_table_of_positions_that_is_never_saved_is_not_missed(tmp_path):
    sizes = {
        f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads", "ffn_dim")
    }
    config = transformers.MarianConfig(**sizes, d_model=16, vocab_size=999, pad_token_id=0, decoder_start_token_id=0)
    (model := transformers.MarianMTModel(config).eval()).save_pretrained(tmp_path)
    (tokenizer := tiny.tokenizer(model_input_names=["input_ids", "attention_mask"])).save_pretrained(tmp_path)
    expected = model.model.encoder(**tokenizer(TEXTS[0], return_tensors="pt")).last_hidden_state.mean(1)
    assert encoder(tmp_path)(TEXTS[:1])["embeddings"] == pytest.approx(expected.detach().numpy(), abs=5e-3)


def test_a_vocabulary_may_be_made_of_added_tokens(tmp_path):
    model = tiny.bert(tmp_path, transformers.BertForSequenceClassification)
    (tokenizer := transformers.BertTokenizer()).add_tokens(tiny.WORDS)
    tokenizer.save_pretrained(tmp_path)
    expected = model(**tokenizer(TEXTS, padding=True, return_tensors="pt")).logits
    assert classifier(tmp_path)(TEXTS)["logits"] == pytest.approx(expected.detach().numpy(), abs=1e-4)


def test_a_siglip_classifier_has_no_tower_to_read_class_names(tmp_path):
    config = transformers.SiglipConfig(text_config=tiny.SMALL, vision_config=tiny.SMALL | {"image_size": 32})
    transformers.SiglipModel(config).save_pretrained(tmp_path / "whole")
    transformers.SiglipForImageClassification(config).save_pretrained(tmp_path / "classifier")
    assert [bool(encoder(tmp_path / name, "image").phrases) for name in ("whole", "classifier")] == [True, False]


def test_a_missing_pooler_matters_only_to_a_classifier(tmp_path):
    tiny.bert(tmp_path / "whole", transformers.BertForSequenceClassification)
    rename_weights(shutil.copytree(tmp_path / "whole", tmp_path / "part"), lambda name: "pooler" not in name and name)
    assert np.array_equal(*(encoder(tmp_path / name)(TEXTS)["embeddings"] for name in ("whole", "part")))
    with pytest.raises(InputError, match="no trained classifier"):
        classifier(tmp_path / "part")(TEXTS)


@pytest.mark.parametrize(
    ("family", "side", "pad", "was_right"),
    [
        ("bert", "right", 0, True),
        ("bert", "left", 0, False),
        ("gpt2", "right", None, True),
        ("gpt2", "left", None, False),
        ("llama", "right", 4, False),
        ("llama", "right", 998, False),
        ("xlnet", "left", 0, True),
        ("xlnet", "right", 0, False),
    ],
)
def test_a_classifier_says_of_a_text_what_it_says_of_it_alone(tmp_path, family, side, pad, was_right):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **CONFIGS[family], pad_token_id=pad)
    (model := transformers.AutoModelForSequenceClassification.from_config(config).eval()).save_pretrained(tmp_path)
    tokenizer = tiny.tokenizer(padding_side=side, model_input_names=["input_ids", "attention_mask"])
    tokenizer.save_pretrained(tmp_path)
    alone = torch.cat([model(**tokenizer(text, return_tensors="pt")).logits for text in TEXTS])
    assert classifier(tmp_path)(TEXTS)["logits"] == pytest.approx(alone.detach().numpy(), abs=1e-4)
    assert classifier(tmp_path).stamp.startswith("classifier 1 ") == was_right  # so what 0.1.0 cached is used


def test_a_copy_keeps_every_file_of_the_vocabulary(tmp_path):
    model = tiny.bert(source := tmp_path / "source")
    for file in source.glob("tokenizer*"):
        file.unlink()
    (tmp_path / "vocab.txt").write_text("".join(f"{word} 1\n" for word in ("fog", "s@@", "o@@", "u@@", "p")))
    (tmp_path / "bpe.codes").write_text("f o 2\nfo g</w> 1\n")
    transformers.BertweetTokenizer(str(tmp_path / "vocab.txt"), str(tmp_path / "bpe.codes")).save_pretrained(source)
    save_pretrained(model, source, tmp_path / "copy")
    assert np.array_equal(*(encoder(tmp_path / name)(TEXTS)["embeddings"] for name in ("source", "copy")))


def clip(folder):
    """A whole processor writes no preprocessor_config.json."""
    sides = {"text_config": tiny.SMALL, "vision_config": tiny.SMALL | {"image_size": 32, "patch_size": 8}}
    model, processor = transformers.CLIPModel(transformers.CLIPConfig(**sides)), transformers.CLIPImageProcessor()
    transformers.CLIPProcessor(processor, tiny.tokenizer()).save_pretrained(folder)
    return model, processor


def vit(folder, made=transformers.ViTImageProcessor, **how):
    (processor := made(**how)).save_pretrained(folder)
    return transformers.ViTModel(transformers.ViTConfig(**tiny.SMALL, image_size=32, patch_size=8)), processor


def mobile_vit(folder):
    (processor := transformers.MobileViTImageProcessor()).save_pretrained(folder)
    config = transformers.MobileViTConfig(hidden_sizes=[8] * 3, neck_hidden_sizes=[8] * 7, patch_size=1)
    return transformers.MobileViTModel(config), processor


@pytest.mark.parametrize(
    ("saved", "was_right"),
    [
        (clip, False),
        (mobile_vit, False),
        (lambda folder: vit(folder, do_normalize=False), False),
        (lambda folder: vit(folder, do_rescale=False, image_mean=[120] * 3, image_std=[60] * 3), False),
        (lambda folder: vit(folder, transformers.EfficientNetImageProcessor), False),
        (lambda folder: vit(folder, image_mean=0.0, image_std=0.2), True),
        (lambda folder: vit(folder, image_mean=[0.1, 0.2, 0.3]), True),
    ],
)
def test_pixels_are_scaled_as_the_encoders_own_processor_does(tmp_path, saved, was_right):
    model, processor = saved(tmp_path)
    model.save_pretrained(tmp_path)
    expected = processor(PICTURES, do_resize=False, do_center_crop=False, return_tensors="pt")["pixel_values"]
    now, before = (replace(encoder(tmp_path, "image"), basic=basic) for basic in (False, True))
    assert torch.allclose(now.network.inputs(PICTURES)["pixel_values"], expected, atol=1e-5)
    assert torch.allclose(before.network.inputs(PICTURES)["pixel_values"], expected, atol=1e-5) == was_right
    assert (now.identity == before.identity) == was_right
    assert ("rescaled" not in PatchEncoder(now.medium, now.name, 32, "cpu").identity) == was_right
