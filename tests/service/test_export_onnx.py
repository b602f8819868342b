"""The model card's own code gives the answers of `labelsift.load`, and needs neither labelsift nor torch."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image
from safetensors.torch import save_file

import labelsift
from labelsift.service.export import export
from labelsift_connectors.labels import as_set, of_set
from tests.support import kinds, media_projects, samples, tiny_networks
from tests.support.mirror import MirroredProject

SENTENCES = samples.sentences(40)
CLASSES = sorted({label for _, label in SENTENCES})
ALONE = """
import json, sys
sys.modules.update(dict.fromkeys(["labelsift", "labelsift_connectors", "torch", "transformers", "scipy"]))
code, tasks = json.load(sys.stdin)
exec(code, card := {"__name__": "card"})
print(json.dumps([card["predict"](task) for task in tasks]))
"""


def exported(config, pairs, encoder, **how):
    project = MirroredProject(config, pairs, encoder=str(encoder), audit_share=0)
    project.label(range(1, len(pairs) + 1))
    project.trained()
    export(project.installation, 1, Path("out"), **how)


def card():
    return Path("out/README.md").read_text()


def run_card(tasks):
    given = json.dumps([re.search("```python\n(.*?)```", card(), re.DOTALL)[1], tasks])
    return subprocess.run([sys.executable, "-c", ALONE], input=given, cwd="out", capture_output=True, text=True)


def assert_same_answers(tasks):
    ran, ours = run_card(tasks), labelsift.load("out", device="cpu").predict(tasks)
    assert not ran.stderr
    answers, confidences = zip(*json.loads(ran.stdout), strict=True)
    assert list(answers) == [one.answer for one in ours]
    assert confidences == pytest.approx([one.confidence for one in ours], abs=0.003)
    assert np.ptp(confidences) > 0.05


def texts():
    """Of one window, of a few, of more than are read, and of more than is tokenised."""
    many = sorted(samples.sentences(600), key=lambda pair: pair[1])
    long = [" ".join(text for text, _ in many)[:size] for size in (3000, 7000, 24_000)]
    return [text for text, _ in many[::60]] + [*long, long[-1] * 3, "Ünïcode 東京 [SEP] \ud83d", "?"]


def test_texts_of_any_length_and_ordinary_permissions(tmp_path):
    tiny_networks.bert(tmp_path / "bert")
    before = os.umask(0o027)
    try:
        exported(samples.config("text", CLASSES), SENTENCES, tmp_path / "bert")
    finally:
        os.umask(before)
    assert {(path.is_dir(), path.stat().st_mode & 0o777) for path in Path("out").rglob("*")} == {
        (True, 0o750),
        (False, 0o640),
    }
    assert_same_answers(texts())


def test_a_vocabulary_for_many_languages_takes_half_its_room(tmp_path):
    tiny_networks.bert(tmp_path / "bert", vocab_size=250_000)
    exported(samples.config("text", CLASSES), SENTENCES, tmp_path / "bert")
    assert Path("out/model.onnx").stat().st_size < 0.55 * Path("out/encoder/model.safetensors").stat().st_size
    assert_same_answers(texts())


@pytest.mark.usefixtures("warm")
@pytest.mark.parametrize("choice", ["single", "multiple"])
def test_landmarks_are_in_the_graph(choice):
    pairs = [(text, of_set([label]) if choice == "multiple" else label) for text, label in samples.sentences(200)]
    project = MirroredProject(samples.config("text", CLASSES, choice=choice), pairs, audit_share=0)
    project.label(range(1, 13))
    assert np.min(project.trained().model.landmarks.weight) > 0.2
    export(project.installation, 1, Path("out"))
    assert_same_answers(texts())


def test_sets_of_classes_on_a_sentence_model_with_its_own_pooling_layers_and_prompt(tmp_path):
    tiny_networks.bert(folder := tmp_path / "bert")
    tiny_networks.as_sentence_model(folder, {"pooling_mode_max_tokens": True, "include_prompt": False}, "Dense")
    dense = {"in_features": 16, "out_features": 8, "activation_function": "torch.nn.modules.activation.Tanh"}
    tiny_networks.write_json(folder / "2_Dense/config.json", dense)
    torch.manual_seed(0)
    save_file(
        {"linear.weight": torch.randn(8, 16) / 8, "linear.bias": torch.zeros(8)}, folder / "2_Dense/model.safetensors"
    )
    tiny_networks.write_json(folder / "sentence_bert_config.json", {"max_seq_length": 32})
    prompt = {"prompts": {"sort": f"{tiny_networks.WORDS[3]}: "}, "default_prompt_name": "sort"}
    tiny_networks.write_json(folder / "config_sentence_transformers.json", prompt)
    config = samples.config("text", CLASSES).replace("<Choices ", '<Choices choice="multiple" ')
    exported(config, [(text, of_set([label])) for text, label in SENTENCES], folder)
    assert "windows of up to 32 tokens" in card()
    assert_same_answers([f"{text}!" for text in texts()])  # the threshold lies right beside a text of the pool


def test_no_more_classes_than_a_taxonomy_allows(tmp_path):
    tiny_networks.bert(tmp_path / "bert")
    config = (
        samples.config("text", CLASSES).replace("Choices", "Taxonomy").replace("<Taxonomy ", '<Taxonomy maxUsages="2" ')
    )
    pairs = [(text, of_set(set(CLASSES) - {n % 3 == 0 and label})) for n, (text, label) in enumerate(SENTENCES)]
    exported(config, pairs, tmp_path / "bert")  # most were labelled before the limit, and have all three
    model = labelsift.load("out", device="cpu")
    assert {len(as_set(one.answer)) for one in model.predict(texts())} == {2}
    assert_same_answers(texts())


@pytest.mark.slow
def test_a_rating(tmp_path):
    tiny_networks.bert(tmp_path / "bert")
    sample, tasks = kinds.ratings(30), texts()
    exported(sample.config, [(data["item"], str(own[0]["rating"])) for data, own in sample.tasks], tmp_path / "bert")
    theirs = np.array(json.loads(run_card(tasks).stdout), float)
    ours = np.array([(one.answer, one.confidence) for one in labelsift.load("out").predict(tasks)], float)
    assert (theirs[:, 0] == ours[:, 0]).mean() > 0.8
    assert theirs[:, 1] == pytest.approx(ours[:, 1], abs=0.003)
    assert np.ptp(ours[:, 0]) > 0.3


def test_pictures_as_people_save_them(tmp_path):
    media_projects.save_encoders(tmp_path)
    random = np.random.default_rng(0)
    pictures = [Image.fromarray(random.integers(0, 256, (2, 3, 3), np.uint8)).resize((60, 40)) for _ in range(20)]
    pairs = [(samples.data_uri(samples.encoded(one)), "ab"[n % 2]) for n, one in enumerate(pictures)]
    exported(samples.config("image", "ab"), pairs, tmp_path / "image")
    (turned := Image.Exif())[ExifTags.Base.Orientation] = 6
    for suffix in ("jpg", "png", "webp", "tiff"):
        pictures[0].save(f"turned.{suffix}", exif=turned)
    pictures[1].resize((2600, 1700)).save("large.jpg")
    pictures[2].save("damaged.jpg", exif=b"Exif\0\0nonsense")
    Image.merge("RGBA", (*pictures[3].split(), pictures[4].convert("L"))).save("clear.png")
    for mode, name in (("L", "grey.png"), ("P", "palette.gif"), ("CMYK", "print.jpg"), ("1", "fax.tiff")):
        pictures[5].convert(mode).save(name)
    assert_same_answers([str(file) for file in sorted(tmp_path.glob("*.*"))])
    pictures[0].save("moving.gif", save_all=True, append_images=pictures[1:3])
    assert "has several frames" in run_card([str(tmp_path / "moving.gif")]).stderr


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        (lambda *_: 1 / 0, "could not be converted"),
        (lambda self, ids, mask, shares: shares @ self.network.tower(ids, mask)[0][:, 1], "were off by"),
    ],
)
def test_a_faulty_conversion_leaves_an_export_that_loads_and_says_why(fault, why, tmp_path, monkeypatch, caplog):
    tiny_networks.bert(tmp_path / "bert")
    monkeypatch.setattr("labelsift.standalone.texts.TextFront.forward", fault)
    exported(samples.config("text", CLASSES), SENTENCES, tmp_path / "bert")
    assert why in card()
    assert why in caplog.text
    assert sorted(os.listdir("out")) == ["README.md", "encoder", "head.safetensors", "labelsift.json"]  # noqa: PTH208
    assert labelsift.load("out").predict([SENTENCES[0][0]])[0].answer in CLASSES


def test_a_conversion_that_would_not_fit_in_memory_is_left_out(tmp_path, monkeypatch):
    tiny_networks.bert(tmp_path / "bert")
    monkeypatch.setattr("labelsift.compute.machine.memory", lambda: 8e8)
    exported(samples.config("text", CLASSES), SENTENCES, tmp_path / "bert")
    assert "no ONNX file, since converting it takes about 1.0 GB of memory, and there are 0.8." in card()
    assert labelsift.load("out").predict([SENTENCES[0][0]])[0].answer in CLASSES


def test_an_encoder_that_is_no_network_is_named():
    exported(samples.config("image", "0123456789"), samples.digit_uris(20), "gradients")
    assert "no ONNX file, since its encoder, `gradients`, is code" in card()
