"""`rank` with each kind of model that users bring."""

import json

import numpy as np
import pytest
import torch
from PIL import Image

import labelsift
from tests.support import models, samples

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@pytest.fixture
def digits(product, tmp_path):
    model, reference = models.digit_model(tmp_path / "model")
    pool = models.digit_file(tmp_path / "pool.npz", 300)
    return lambda *more, model=model, run=product.table: run(
        "rank", pool, "--model", model, "--reference", reference, *more
    )


def test_a_factory_gives_its_own_predictions_and_errors_is_the_default(digits, tmp_path):
    lines = digits("--labeled", models.digit_file(tmp_path / "labeled.npz", 100, start=400))
    images, labels = samples.digit_arrays(300)
    exec(models.FACTORY, names := {"__file__": str(tmp_path / "model/model.py")})
    probs = names["build"]().eval()(torch.tensor(images)[:, None] / 255).softmax(1).detach().numpy()
    for line in lines:
        assert (int(line["predicted"]), float(line["confidence"])) == pytest.approx(
            (probs[int(line["id"])].argmax(), probs[int(line["id"])].max()), abs=1e-4
        )
    assert "labelled neighbours" in lines[0]["reason"]
    assert (
        labelsift.apfd([int(line["predicted"]) != labels[int(line["id"])] for line in lines if not line["flag"]]) > 0.85
    )


def test_layers_dropout_and_new_weights(digits, product, tmp_path):
    def order(*more, **model):
        return [line["id"] for line in digits("--set", "screen=false", "--selector", *more, **model)]

    assert order("dsa") == order("dsa", "--set", "layers=4") != order("dsa", "--set", "layers=1,4")
    assert "has no layer 'fc'" in digits("--set", "layers=fc", run=product.refusal)
    assert order("bald") == order("bald") != order("bald", "--set", "seed=1")
    file = tmp_path / "model/model.py"
    assert "dropout" in digits("--selector", "bald", model=f"{file}:without_dropout", run=product.refusal)
    before = order("gini")
    assert order("gini", model=f"{file}:with_softmax")[:50] == before[:50]
    models.digit_model(tmp_path / "model", steps=10)
    assert order("gini") != before


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def build(: pass", "SyntaxError"),
        ("def other(): pass", "build"),
        ("def build(): return 3", "torch.nn.Module"),
        ("import torch\ndef build(): return torch.nn.Linear(3, 10)", "input_size"),
        ("from torch import nn\ndef build(): return nn.Sequential(nn.Flatten(), nn.Linear(64, 4))", "class_map"),
    ],
)
def test_a_factory_that_cannot_work(digits, product, tmp_path, code, message):
    (tmp_path / "bad.py").write_text(code)
    assert message in digits(model="bad.py:build", run=product.refusal)


def test_a_hugging_face_text_classifier_maps_by_name_or_by_a_given_map(product, tmp_path):
    def write(name, good, bad):
        rows = [
            ("a wonderful film", good),
            ("a dull waste of time", bad),
            ("moving and funny", good),
            ("awful acting", bad),
        ]
        (tmp_path / name).write_text("\n".join(json.dumps({"text": text, "label": label}) for text, label in rows))

    write("named.jsonl", "positive", "negative")
    write("other.jsonl", "up", "down")
    (tmp_path / "pool.csv").write_text("id,text\nsure,I loved every minute\nunsure,It is a film of two hours\n")
    command = ("rank", "pool.csv", "--model", SENTIMENT, "--selector")
    assert [(line["id"], line["predicted"]) for line in product.table(*command, "bald", "--reference", "named.jsonl")][
        1
    ] == ("sure", "POSITIVE")
    assert "class_map" in product.refusal(*command, "dsa", "--reference", "other.jsonl")
    lines = product.table(*command, "dsa", "--reference", "other.jsonl", "--set", "class_map=POSITIVE:up,0:down")
    assert {line["id"]: line["predicted"] for line in lines}["sure"] == "up"
    assert "no trained classifier" in product.refusal(
        "rank", "pool.csv", "--model", "sentence-transformers/all-MiniLM-L6-v2"
    )


@pytest.mark.parametrize("name", ["timm/resnet18.a1_in1k", "resnet18.a1_in1k"])
def test_a_timm_classifier_with_some_of_its_classes(name):
    from sklearn.datasets import load_sample_images

    temple, flower = (Image.fromarray(np.asarray(image)) for image in load_sample_images().images)
    options = {"model": name, "class_map": "985:flower,832:building,663:building", "screen": False}
    ranking = labelsift.rank(labelsift.Data(images=[temple, flower]), selector="nns", options=options)
    assert {line.id: line.predicted for line in ranking} == {0: "building", 1: "flower"}
