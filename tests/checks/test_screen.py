"""The screen, through `rank`."""

import json
from collections import Counter

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.datasets import load_sample_images

import labelsift
from labelsift import Data, compute
from labelsift.checks import CALIBRATED
from labelsift.media import MEDIA
from labelsift.networks.loading import load_classifier
from tests.support import models, samples
from tests.support.arrays import blobs

QUICK = {"encoder": "gradients"}


def digits(count, start=0):
    """In random order, since the set is sorted by writer."""
    images, labels = samples.digit_arrays(1797)
    rows = np.random.default_rng(0).permutation(1797)[start : start + count]
    return Data(images=[np.asarray(Image.fromarray(images[row]).resize((24, 24))) for row in rows], labels=labels[rows])


def flags(ranking):
    return {line.id: line.flag for line in ranking if line.flag}


def photos(count, size=96):
    random = np.random.default_rng(0)
    whole = Image.fromarray(load_sample_images().images[0])
    return [
        whole.crop((x, y, x + 200, y + 150)).resize((size + x % 9, size))
        for x, y in random.integers(100, 270, (count, 2))
    ]


def test_pictures_are_screened_without_labels():
    good, random = photos(12), np.random.default_rng(0)
    marked = Image.new("L", (900, 900), 255)
    marked.paste(0, (400, 400, 430, 410))
    junk = {
        "blank": samples.encoded(Image.new("RGB", (640, 480), "teal"), "JPEG"),
        "noise": random.integers(0, 256, (300, 200, 3), np.uint8),
        "stripes": np.tile(np.arange(90, dtype=np.uint8) // 5 % 2 * 200, (70, 1)),
        "duplicate": samples.encoded(good[0]),
        "near-duplicate": samples.encoded(good[1].resize((80, 80)), "JPEG", quality=70),
        "unreadable": b"half",
    }
    pool = Data(images=[*good, marked, *junk.values()])
    ranking = labelsift.rank(pool, options=QUICK)
    assert flags(ranking) == dict(enumerate(junk, 13))
    assert all(line.flag and line.reason for line in ranking.lines[13:])
    assert ranking.notes[:2] == [
        "The checks covered, neighbours wait for 30 training labels; there are 0.",
        "The checks ssim, edges, autoencoder wait for 200 training labels; there are 0.",
    ]
    assert 13 not in flags(labelsift.rank(pool, options=QUICK | {"blank.enabled": False}))
    assert flags(labelsift.rank(pool, options=QUICK | {"screen": False})) == {18: "unreadable"}


def test_texts_are_screened_without_labels():
    good = [
        "Why was my card declined at the shop?",
        "Why was my card not declined at the shop?",
        "I need order 48213 sent to another address",
        "银行卡丢了怎么办",
        "मेरा कार्ड खो गया है, अब क्या करूँ?",
        "Strč prst skrz krk",
        "👍",
        "42",
        "See https://example.com/a9X_k2?q=Zx81 for SMTP/TLS strengths",
        "Où est passée ma carte ? Déjà trois jours…",
    ]
    junk = {
        " \n": "empty",
        "?!... --": "empty",
        "xkqzvb wrtpls dfghjk qwrtz": "garbled",
        "aZ3$k9!Qx@7mP#2vL&8d": "garbled",
        "Привет, как дела".encode().decode("latin-1"): "garbled",
        "Why was  my card declined at the shop? ": "duplicate",
        "why was my card declined at the shop": "near-duplicate",
        "I need order 77120 sent to another address!": "near-duplicate",
    }
    ranking = labelsift.rank(Data(texts=[*good, *junk]), selector="random")
    assert flags(ranking) == dict(enumerate(junk.values(), len(good)))


def test_a_flood_of_variants_keeps_one_place_and_none_once_it_is_labelled():
    texts, labels = zip(*samples.sentences(90), strict=True)
    pool = Data(texts=[*texts[:60], *(f"Is it a storm or a soup? Ticket {n}" for n in range(100, 300))])
    known = {"texts": [*texts[60:]], "labels": [*labels[60:]]}
    assert set(flags(labelsift.rank(pool, labeled=Data(**known), selector="gini"))) == set(range(61, 260))
    known["texts"][0] = "Is it a storm or a soup? Ticket 99"
    assert set(flags(labelsift.rank(pool, labeled=Data(**known), selector="gini"))) == set(range(60, 260))


def test_a_project_about_noise_is_not_taken_for_noise():
    ranking = labelsift.rank(
        Data(images=np.random.default_rng(0).integers(0, 256, (40, 30, 30), np.uint8)), options=QUICK
    )
    assert not flags(ranking)
    assert "noise is off" in ranking.notes[0]


@pytest.mark.parametrize("way", ["other", "synthetic", "repeated", "blacked-out"])
def test_junk_stays_out_of_the_top_and_few_good_tasks_are_flagged(way):
    other = Data(images=[np.asarray(photo.convert("L").resize((24, 24))) for photo in photos(200)])
    pool = labelsift.pollute(digits(800), way, other=other)
    ranking = labelsift.rank(pool, labeled=digits(900, start=800), selector="gini", options=QUICK)
    assert (ranking.order[:96] >= 800).sum() <= (10 if way == "blacked-out" else 3)
    assert sum(task < 800 for task in flags(ranking)) <= 0.04 * 800


def test_the_budget_sets_the_false_alarms():
    pool, known = (Data(embeddings=data.activations, labels=data.labels) for data in (blobs(2000), blobs(3000, seed=1)))
    for budget in (0, 0.01, 0.05):
        ranking = labelsift.rank(pool, labeled=known, selector="gini", options={"false_alarms": budget})
        assert budget / 3 <= len(flags(ranking)) / 2000 <= budget * 1.5


def test_the_papers_thresholds_are_there_and_the_model_is_left_alone(tmp_path):
    model, _ = models.digit_model(tmp_path / "model")
    body = load_classifier(model, MEDIA["image"](8, 8, True), "auto").body
    before = {name: value.clone() for name, value in body.state_dict().items()}
    images, labels = samples.digit_arrays(900)
    pool, reference = Data(images=[*images[:100], *(255 - images[:20])]), Data(images=images[100:], labels=labels[100:])
    off = {"model": model} | {f"{gauge.name}.enabled": False for gauge in CALIBRATED}
    for name, more in (
        ("ssim", {"ssim.margin": 0.1}),
        ("autoencoder", {}),
        ("autoencoder", {"autoencoder.assertion": "strict"}),
    ):
        options = off | more | {f"{name}.enabled": True, f"{name}.threshold": "paper"}
        found = flags(labelsift.rank(pool, reference=reference, selector="gini", options=options))
        assert Counter(found.get(task) for task in range(100, 120))[name] >= 15 > sum(task < 100 for task in found)
    assert all(torch.equal(value, before[name]) for name, value in body.state_dict().items())
    assert not any(part.training or part._forward_hooks for part in body.modules())


def test_ssim_is_worked_out_once_for_each_task(monkeypatch):
    searched, search = [], compute.ssim_neighbours
    monkeypatch.setattr(
        compute,
        "ssim_neighbours",
        lambda asked, *rest, **more: searched.append(len(asked)) or search(asked, *rest, **more),
    )
    for count, selector in ((50, "gini"), (50, "rts"), (60, "gini")):
        labelsift.rank(digits(count), labeled=digits(300, start=800), selector=selector, options=QUICK)
    assert searched == [50 + 300 + 300, 10]  # the pool, the labelled pictures and their changed copies


@pytest.mark.parametrize("selector", ["coverage", "gini"])
def test_classes_without_labels_are_put_to_annotators(selector):
    pool, known = (blobs(count, classes=10, width=24, spread=0.3, seed=count) for count in (1500, 600))
    seen = known.labels < 8
    labeled = Data(embeddings=known.activations[seen], labels=known.labels[seen])
    ranking = labelsift.rank(Data(embeddings=pool.activations), labeled=labeled, selector=selector)
    assert {8, 9} <= set(pool.labels[ranking.order[:100]])
    assert "alike tasks" in ranking.lines[0].reason


def test_labels_release_a_group_and_skips_bury_it():
    train, known = (blobs(count, classes=10, width=24, spread=0.3, seed=count) for count in (1500, 900))
    seen = known.labels < 8
    result = labelsift.simulate(
        Data(embeddings=train.activations, labels=np.where(train.labels == 9, -1, train.labels)),
        Data(embeddings=known.activations[known.labels == 8], labels=known.labels[known.labels == 8]),
        labeled=Data(embeddings=known.activations[seen], labels=known.labels[seen]),
        selectors=["gini"],
        batch=10,
        budget=50,
        seeds=1,
    )
    assert result.curves["gini"][-1] > 0.9
    assert 1 <= round(50 * result.junk["gini"][-1]) <= 4


def test_simulate_pollutes_a_pool(product):
    for name, start in (("train", 0), ("test", 400)):
        data = digits(400, start)
        np.savez(f"{name}.npz", images=data.images, labels=data.labels)
    command = (
        "simulate",
        "train.npz",
        "--test",
        "test.npz",
        "--set",
        "encoder=gradients",
        "--budget",
        100,
        "--seeds",
        1,
    )
    command += ("--selector", "random", "--pollute")
    screened, plain = (json.loads(product(*command, "synthetic", "--json", "--set", f"screen={on}")) for on in (1, 0))
    assert screened["junk"]["random"][0] <= 0.02 < 0.08 < plain["junk"]["random"][0]
    assert "--other" in product.refusal(*command, "other")
