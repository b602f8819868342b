"""The screen on tasks with several inputs."""

import numpy as np
import pytest
from PIL import Image

import labelsift
from labelsift import Data
from labelsift.checks import RULES
from labelsift.media import MEDIA, joined
from labelsift.models.base import Model
from labelsift.options import RankOptions
from labelsift.outputs import Outputs
from labelsift.pipeline.outputs import unlabelled
from labelsift.pipeline.screen import screen
from tests.checks.test_screen import digits, photos
from tests.support import samples

TEXTS = [text for text, _ in samples.sentences(60)]
CODE = "xkqzvb wrtpls dfghjk qwrtz"


@pytest.fixture
def flags(tmp_path):
    """Of the checks that need no labels, so nothing is encoded."""

    def found(names, tasks):
        medium = joined([MEDIA[name]() for name in names])
        contents = [medium.decode(task) for task in tasks]
        medium = medium.profiled(contents)
        encoder = medium.encoder(None, None, "cpu")
        model = Model(medium.corpus(list(map(medium.key, contents)), contents.__getitem__, encoder, tmp_path), ())
        pool, nobody = unlabelled(model, np.arange(len(tasks))), unlabelled(model, np.arange(0))
        found = screen(Outputs(pool, nobody, nobody, ()), RankOptions()).flags
        assert {flag.name for flag in found.values()} <= {rule.name for rule in RULES}
        return {row: f"{flag.name}: {flag.reason}" for row, flag in found.items()}

    return found


def test_pairs_are_copies_only_if_both_texts_are(flags):
    passage = " ".join(TEXTS[30:])
    good = [*((passage, query) for query in TEXTS[:20]), (TEXTS[0], passage), (TEXTS[21], TEXTS[0]), (passage, "No")]
    assert flags(["text", "text"], [*good, good[3], (passage.upper(), f"{TEXTS[4]}!")]) == {
        23: "duplicate: a copy of an earlier task",
        24: "near-duplicate: nearly a copy of an earlier task",
    }


def test_an_input_without_a_sketch_must_be_the_same_in_a_near_copy(flags):
    tasks = [(text, f'{{"n": {n}.0}}') for n, text in enumerate(TEXTS[:20])]
    more = [(TEXTS[0].upper(), tasks[1][1]), (TEXTS[0].upper(), tasks[0][1])]
    assert list(flags(["text", "record"], tasks + more)) == [21]


def test_a_pair_is_empty_only_if_both_texts_are_and_garbled_if_one_is(flags):
    good = [*zip(TEXTS[:20], TEXTS[20:40], strict=True), (TEXTS[41], ""), ("?", TEXTS[42]), (TEXTS[43], None)]
    assert flags(["text", "text"], [*good, ("", "--"), (TEXTS[44], CODE)]) == {
        23: "empty: in input 1, the text has no words",
        24: "garbled: in input 2, the text is not readable words",
    }


def test_what_an_input_often_shows_is_no_junk(flags):
    assert flags(["text", "text"], [(text, CODE if n % 2 else "none") for n, text in enumerate(TEXTS)]) == {}


def test_a_picture_is_judged_beside_its_caption(flags):
    good, blank = photos(12), Image.new("RGB", (96, 96), "teal")
    tasks = [*zip(good, TEXTS, strict=False), (good[0], TEXTS[20]), (good[1], ""), (None, TEXTS[21]), (None, TEXTS[22])]
    assert flags(["image", "text"], [*tasks, (blank, TEXTS[23]), (good[2].resize((80, 80)), TEXTS[2]), (None, "")]) == {
        16: "blank: in input 1, the picture is of one colour",
        17: "near-duplicate: nearly a copy of an earlier task",
        18: "empty: in input 2, the text has no words",
    }


def test_each_picture_is_compared_with_the_labelled_ones():
    left, right = digits(500), digits(500, start=600)
    pairs = [[one, other] for one, other in zip(left.images, right.images, strict=True)]
    for row, side in ((400, 0), (401, 1)):
        pairs[row][side] = pairs[row][side].copy()
        pairs[row][side][4:20, 4:20] = 128
    labelled = Data(inputs=pairs[:400], labels=left.labels[:400])
    options = {"encoder": "gradients", "autoencoder.enabled": False}
    ranking = labelsift.rank(Data(inputs=pairs[400:]), labeled=labelled, options=options)
    reasons = {line.id: line.reason for line in ranking if line.flag}
    assert "in input 1" in reasons[0]
    assert "in input 2" in reasons[1]
    assert len(reasons) < 10
