"""The selector that finds more of a class."""

import numpy as np
import pytest

import labelsift
from labelsift import Data, InputError
from labelsift.selectors.class_names import named_classes, require_classes
from tests.support import kinds, samples, scenes

WORDS = "sentence-transformers/all-MiniLM-L6-v2"
CENTRES = np.random.default_rng(0).normal(size=(12, 48))


def around(classes, seed=0, spread=0.5):
    noise = np.random.default_rng(seed).normal(size=(len(classes), CENTRES.shape[1]))
    return Data(embeddings=CENTRES[classes] + spread * noise, labels=[f"group {n}" for n in classes])


def seek(pool, labeled, classes, **options):
    return labelsift.rank(pool, labeled=labeled, selector="seek", options={"classes": classes, **options})


def first(ranking, labels, count):
    return [labels[row] for row in ranking.order[:count]]


def test_two_examples_and_no_other_label_find_a_rare_class():
    pool = around([*range(10)] * 60 + [11] * 8)
    ranking = seek(pool, around([11, 11], 1), "Group_11")
    assert first(ranking, pool.labels, 8) == ["group 11"] * 8
    assert (ranking.lines[0].reason, ranking.lines[-1].reason) == ("may be group 11", "unlikely to be group 11")


def test_several_classes_take_turns_and_without_a_name_the_scarcest_is_sought():
    pool, labeled = around([*range(10)] * 20 + [10] * 50 + [11] * 5), around([*range(11)] * 4 + [11], 1)
    assert first(seek(pool, labeled, ["group 10", "group 11"]), pool.labels, 10) == ["group 10", "group 11"] * 5
    unnamed = seek(pool, labeled, None)
    assert first(unnamed, pool.labels, 5) == ["group 11"] * 5
    assert "seek looks for group 11" in unnamed.notes[-1]


def test_variants_of_one_task_do_not_fill_the_head():
    labeled, varied = around([11, 11], 1), around([*range(10)] * 20 + [11] * 10)
    flood = labeled.embeddings[0] + np.random.default_rng(3).normal(0, 0.05, (30, 48))
    ranking = seek(Data(embeddings=np.vstack([varied.embeddings, flood])), labeled, "group 11", screen=False)
    assert (ranking.order[:40] >= 200).all()
    assert (ranking.order[:8] >= 210).sum() <= 2


def test_a_wrong_guess_that_is_labelled_lowers_its_neighbours():
    def near(offset, count, seed):
        return CENTRES[11] + 0.7 * CENTRES[offset] + np.random.default_rng(seed).normal(0, 0.3, (count, 48))

    pool = Data(embeddings=np.vstack([near(0, 10, 0), near(1, 10, 1), around([*range(2, 10)] * 20).embeddings]))
    for wrong in (0, 1):
        labeled = Data(embeddings=np.vstack([CENTRES[11:], near(wrong, 2, 2)]), labels=["rare", "other", "other"])
        groups = (seek(pool, labeled, "rare").order[:10] // 10).tolist()
        assert groups.count(1 - wrong) >= 8
        assert set(groups) <= {0, 1}


def test_the_screen_spares_the_sought_class_and_still_flags_junk():
    pool, labeled = around([*range(9)] * 60 + [10] * 5 + [11] * 5), around([*range(9)] * 70 + [11], 1)
    pool.embeddings[-5:] += 0.8 * np.random.default_rng(2).normal(size=(5, 48))
    usual, sought = labelsift.rank(pool, labeled=labeled), seek(pool, labeled, "group 11")
    assert {*range(540, 550)} <= {line.id for line in usual if line.flag}
    assert set(sought.order[:5]) == {*range(545, 550)}
    assert {*range(540, 545)} <= {line.id for line in sought if line.flag}


def test_the_users_model_finds_a_class_that_has_no_label():
    pool = around([*range(3)] * 20)
    probs = np.where(np.arange(60)[:, None] % 3 == np.arange(3), 0.8, 0.1)
    ranking = seek(Data(probs=probs, activations=pool.embeddings), None, 2)
    assert set(ranking.order[:20] % 3) == {2}


def test_where_nothing_is_known_of_a_class_it_covers_the_pool_and_says_so():
    pool = around([*range(5)] * 30, spread=0.1)
    ranking = seek(pool, None, "zebra")
    assert len(set(first(ranking, pool.labels, 5))) == 5
    assert "Nothing tells what zebra looks like" in ranking.notes[-1]


@pytest.mark.parametrize("labelled", [False, True])
def test_a_name_is_enough(warm, labelled):
    pairs = samples.sentences(260)
    rare, usual = ([pair for pair in pairs if (pair[1] == "food") == wanted] for wanted in (True, False))
    texts, labels = zip(*usual[:150], *rare[:6], strict=True)
    labeled = Data(texts=[text for text, _ in usual[150:]], labels=[name for _, name in usual[150:]])
    assert first(seek(Data(texts=texts), labeled if labelled else None, "food"), labels, 8).count("food") >= 5


def test_the_model_tells_the_class_from_wording_that_its_examples_share_with_others(warm):
    pairs = samples.sentences(260)
    rare, usual = ([pair for pair in pairs if (pair[1] == "food") == wanted] for wanted in (True, False))
    texts, labels = zip(*usual[40:], *rare[2:12], strict=True)
    known, given = zip(*usual[:40], *rare[:2], strict=True)
    assert first(seek(Data(texts=texts), Data(texts=known, labels=given), "food"), labels, 12).count("food") >= 9


def test_a_multi_label_class_is_found_beside_others(warm):
    texts, names = zip(*samples.sentences(100), strict=True)
    labeled = Data(texts=texts[:20], labels=[["x", "z"] if name == "sport" else ["z"] for name in names[:20]])
    assert set(first(seek(Data(texts=texts[20:]), labeled, "x"), names[20:], 10)) == {"sport"}


@pytest.mark.slow
def test_pictures_are_sought_by_the_objects_that_the_detector_finds(tmp_path):
    pool = scenes.data_of(scenes.scene(n, ["blue" if n < 16 else "red"]) for n in range(20))
    labeled = scenes.data_of(map(scenes.scene, range(20, 28)))
    ranking = seek(pool, labeled, "red", screen=False, **scenes.tiny_encoder(tmp_path / "encoder"))
    assert set(ranking.order[:4]) == {16, 17, 18, 19}


@pytest.mark.slow
def test_texts_are_sought_by_the_entities_that_the_model_finds():
    usual = kinds.data_of("entities", 0, 36)
    texts = [f"Last week {who} flew to {city} again." for who in ("we", "they", "it") for city in kinds.CITIES]
    nameless = [[kinds.span(text, city, "LOC")] for text, city in zip(texts, kinds.CITIES * 3, strict=True)]
    labeled = Data(texts=[*usual.texts[:32], *texts[:8]], labels=[*usual.labels[:32], *nameless[:8]])
    ranking = seek(Data(texts=[*texts[8:], *usual.texts[32:]]), labeled, "PER", encoder=WORDS, screen=False)
    assert set(ranking.order[:4]) == {16, 17, 18, 19}


def test_a_misspelt_class_is_refused_with_the_right_name():
    pool = around([0, 1] * 5)
    with pytest.raises(InputError, match=r"no class 'gruop 1' to seek. Did you mean 'group 1'"):
        seek(pool, pool, "gruop 1")
    with pytest.raises(InputError, match=r"no class 'zebra'.*group 0, group 1"):
        labelsift.simulate(pool, pool, selectors=["seek"], options={"classes": "zebra"})
    require_classes("group 2, top_up_reverted", ["group 1", "top_up_failed"], complete=False)
    with pytest.raises(InputError, match="does not suit"):
        seek(kinds.data_of("numbers", 0, 5), None, "x")


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        (" card arrival ,cardArrival,, New one", ["card_arrival", "New one"]),
        ("Yes,Yes,  but late,a", ["Yes", "Yes, but late", "a"]),
        ("A,-1,1", ["A", "-1", "1"]),
    ],
)
def test_names_are_read_as_people_type_them(typed, names):
    assert named_classes(typed, ["card_arrival", "Yes", "Yes, but late", "a", "A", "1", "-1"]) == names
