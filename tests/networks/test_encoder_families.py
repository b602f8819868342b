"""Encoders give the vectors that their own libraries give."""

import numpy as np
import pytest
import timm
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file
from timm.models._hub import save_for_hf

import labelsift
from labelsift.compute.vectors import unit
from labelsift.core import InputError
from labelsift.media import MEDIA
from labelsift.media.text.medium import DEFAULT_ENCODER
from labelsift.networks.hub import json_in, locate, save_pretrained
from tests.support import tiny_networks as tiny

TEXTS = ["the soup last sunday", "nobody expected the storm in our village during the holidays", "fog"]
PICTURES = [Image.effect_noise((32, 32), 20 * n + 20).convert("RGB") for n in range(3)]
PIXELS = torch.tensor(np.stack(PICTURES)).permute(0, 3, 1, 2) / 255


def encoder(folder, medium="text", **how):
    return MEDIA[medium]().encoder(str(folder), 32, "cpu", **how)


def assert_gives(folder, expected, medium="text"):
    found = encoder(folder, medium)(TEXTS if medium == "text" else PICTURES)["embeddings"]
    assert found == pytest.approx(torch.stack(list(expected)).detach().numpy(), abs=5e-3)


def states(model, texts=TEXTS, **how):
    """Each text by itself, so that none is padded."""
    return [model(tiny.tokenizer()(text, return_tensors="pt", **how).input_ids).last_hidden_state[0] for text in texts]


def weighted(own):
    weights = torch.arange(1.0, len(own) + 1)
    return weights @ own / weights.sum()


@pytest.mark.parametrize(
    ("pooling", "pool", "as_before"),
    [
        ({"pooling_mode_mean_tokens": True}, lambda own: own.mean(0), True),
        ({"pooling_mode_cls_token": True}, lambda own: own[0], True),
        ({"pooling_mode": "mean"}, lambda own: own.mean(0), True),
        ({"pooling_mode": "cls"}, lambda own: own[0], False),
        ({"pooling_mode": "lasttoken"}, lambda own: own[-1], False),
        ({"pooling_mode_lasttoken": True}, lambda own: own[-1], False),
        ({"pooling_mode_weightedmean_tokens": True}, weighted, False),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, lambda own: own.sum(0) / len(own) ** 0.5, False),
        ({"pooling_mode": ["max", "cls"]}, lambda own: torch.cat([own.amax(0), own[0]]), False),
    ],
)
def test_each_way_of_pooling_and_a_new_identity_only_for_new_vectors(tmp_path, pooling, pool, as_before):
    model = tiny.bert(tmp_path)
    plain, words = encoder(tmp_path).identity, encoder(tmp_path, reads="words").identity
    tiny.as_sentence_model(tmp_path, pooling)
    assert_gives(tmp_path, map(pool, states(model)))
    assert (encoder(tmp_path).identity == plain) == as_before
    assert encoder(tmp_path, reads="words").identity == words


def test_a_dense_layer_is_applied_and_goes_with_a_copy(tmp_path):
    model, layer = tiny.bert(folder := tmp_path / "model"), torch.nn.Linear(16, 5)
    tiny.as_sentence_model(folder, {"pooling_mode": "mean"}, "Dense", "Normalize")
    said = {"in_features": 16, "out_features": 5, "activation_function": "torch.nn.modules.activation.Tanh"}
    tiny.write_json(folder / "2_Dense/config.json", said)
    torch.save(layer.state_dict(prefix="linear."), folder / "2_Dense/pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors weights"):
        encoder(folder)(TEXTS)
    save_file(layer.state_dict(prefix="linear."), folder / "2_Dense/model.safetensors")
    save_pretrained(encoder(folder).network.body, folder, tmp_path / "copy")
    for one in (folder, tmp_path / "copy"):
        assert_gives(one, [torch.nn.functional.normalize(layer(own.mean(0)).tanh(), dim=0) for own in states(model)])


@pytest.mark.parametrize(("pooled", "skipped"), [(True, 0), (False, 3)])
def test_the_default_prompt(tmp_path, pooled, skipped):
    model = tiny.bert(tmp_path)
    tiny.as_sentence_model(tmp_path, {"pooling_mode": "mean", "include_prompt": pooled})
    said = {"prompts": {"query": "tell me ", "other": "report "}, "default_prompt_name": "query"}
    tiny.write_json(tmp_path / "config_sentence_transformers.json", said)
    assert_gives(tmp_path, [own[skipped:].mean(0) for own in states(model, [f"tell me {text}" for text in TEXTS])])


def test_a_window_has_the_models_own_length_but_not_with_the_default_encoder(tmp_path):
    model = tiny.bert(tmp_path)
    tiny.as_sentence_model(tmp_path, {"pooling_mode": "mean"})
    tiny.write_json(tmp_path / "sentence_bert_config.json", {"max_seq_length": 6})
    windows = states(model, ["nobody expected the storm", "in our village during", "the holidays"])
    first, _, last = states(model)
    assert_gives(tmp_path, [first.mean(0), torch.cat(windows).mean(0), last.mean(0)])
    assert encoder(locate(DEFAULT_ENCODER)).amendment == ""


def test_the_english_default_gives_what_sentence_transformers_gives():
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(str(locate(DEFAULT_ENCODER)), device="cpu").encode(TEXTS)
    assert unit(encoder(DEFAULT_ENCODER)(TEXTS)["embeddings"]) == pytest.approx(expected, abs=1e-3)


def test_a_model_that_asks_for_lower_case_gets_it(tmp_path):
    model = tiny.bert(tmp_path)
    tiny.tokenizer(do_lower_case=False).save_pretrained(tmp_path)
    tiny.as_sentence_model(tmp_path, {"pooling_mode": "mean"})
    tiny.write_json(tmp_path / "sentence_bert_config.json", {"do_lower_case": True})
    [expected] = states(model, ["the soup"])
    assert encoder(tmp_path)(["THE Soup"])["embeddings"][0] == pytest.approx(expected.mean(0).tolist(), abs=5e-3)


@pytest.mark.parametrize("where", ["step", "body"])
def test_a_models_own_code_is_never_run(tmp_path, where):
    tiny.bert(folder := tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    tiny.as_sentence_model(folder, {"pooling_mode": "max"})
    if where == "step":
        steps = json_in(folder / "modules.json")
        tiny.write_json(folder / "modules.json", [*steps, {"name": "own", "path": "", "type": "own.Step"}])
    else:
        own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
        tiny.write_json(folder / "config.json", json_in(folder / "config.json") | own)
        trusting = {name: {"trust_remote_code": True} for name in ("model_args", "config_args")}
        tiny.write_json(folder / "sentence_bert_config.json", trusting)
    with pytest.raises(InputError, match="no code of its own"):
        encoder(folder)(TEXTS)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("made", [transformers.T5EncoderModel, transformers.T5Model])
def test_t5(tmp_path, made):
    config = transformers.T5Config(vocab_size=len(tiny.tokenizer()), d_model=16, d_kv=8, d_ff=16, num_layers=2)
    (model := made(config).eval()).save_pretrained(tmp_path)
    tiny.tokenizer().save_pretrained(tmp_path)
    assert_gives(tmp_path, [own.mean(0) for own in states(model.encoder)])
    assert encoder(tmp_path, reads="words")(TEXTS)["vectors"][0].shape[0] == 4


@pytest.mark.parametrize("family", ["CLIP", "Siglip"])
def test_the_picture_side_of_a_model_of_pictures_and_texts(tmp_path, family):
    sides = {"text_config": tiny.SMALL, "vision_config": tiny.SMALL | {"image_size": 32, "patch_size": 8}}
    model = getattr(transformers, f"{family}Model")(getattr(transformers, f"{family}Config")(**sides)).eval()
    model.save_pretrained(tmp_path)
    assert_gives(tmp_path, model.vision_model(2 * PIXELS - 1).pooler_output, "image")
    with pytest.raises(InputError, match="does not encode texts"):
        encoder(tmp_path)(TEXTS)


def test_vit_mae_sees_the_whole_picture(tmp_path):
    model = transformers.ViTMAEModel(transformers.ViTMAEConfig(**tiny.SMALL, image_size=32, patch_size=8)).eval()
    model.save_pretrained(tmp_path)
    model.config.mask_ratio = 0.0
    assert_gives(tmp_path, model(2 * PIXELS - 1).last_hidden_state[:, 0], "image")
    assert encoder(tmp_path, "image").amendment


def test_a_swin_saved_by_timm_as_encoder_and_as_model(tmp_path):
    small = {"img_size": 32, "window_size": 2, "embed_dim": 8, "depths": (1, 1), "num_heads": (1, 1)}
    model = timm.create_model("swin_tiny_patch4_window7_224", num_classes=2, **small).eval()
    model.pretrained_cfg |= {"input_size": (3, 32, 32), "crop_pct": 1.0}
    save_for_hf(model, tmp_path, model_config={"label_names": ["cat", "dog"]}, safe_serialization=True)
    mean, std = (torch.tensor(model.pretrained_cfg[name]).view(3, 1, 1) for name in ("mean", "std"))
    assert_gives(tmp_path, model.forward_features((PIXELS - mean) / std).mean((1, 2)), "image")
    assert encoder(tmp_path, "image").amendment

    options = {"model": str(tmp_path), "encoder": "gradients", "screen": False}
    lines = sorted(
        labelsift.rank(labelsift.Data(images=PICTURES), selector="gini", options=options), key=lambda x: x.id
    )
    expected = model((PIXELS - mean) / std).softmax(1).amax(1).tolist()
    assert [line.confidence for line in lines] == pytest.approx(expected, abs=1e-4)
