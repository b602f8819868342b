"""Pictures are judged from a few dozen labels on, and beside changed copies of the labelled ones."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageChops
from sqlalchemy import select

import labelsift
from labelsift import Data
from labelsift.core import UnreadableError
from labelsift.media import MEDIA
from labelsift.pipeline.changed_copies import changed_copies
from labelsift.project.content_reader import ContentReader
from labelsift.store.tables import Task
from tests.checks.test_screen import QUICK, digits, flags, photos
from tests.support.mirror import MirroredProject


def foreign(count):
    return [np.asarray(photo.convert("L").resize((24, 24))) for photo in photos(count)]


def test_a_few_dozen_labels_keep_foreign_pictures_out():
    pool = Data(images=[*digits(300).images, *foreign(60)])
    ranking = labelsift.rank(pool, labeled=digits(40, start=800), selector="gini", options=QUICK)
    assert (ranking.order[:36] >= 300).sum() <= 1
    assert sum(task < 300 for task in flags(ranking)) <= 9
    reasons = [line.reason for line in ranking if line.flag == "neighbours"]
    assert len(reasons) > 20
    assert all(reason.startswith("its subject is unlike the labelled tasks: the closest are") for reason in reasons)
    silent = labelsift.rank(pool, labeled=digits(40, start=800), options=QUICK | {"false_alarms": 0})
    assert "neighbours" not in flags(silent).values()


def test_with_few_labels_a_plain_background_is_no_blot():
    known, pool = digits(40, start=800), labelsift.pollute(digits(600), "blacked-out", share=0.1)
    found = flags(labelsift.rank(pool, labeled=known, options=QUICK))
    assert "covered" not in [flag for task, flag in found.items() if task < 600]
    assert sum(task >= 600 for task in found) >= 55


def test_shifted_and_dimmed_pictures_are_not_junk():
    good = [Image.fromarray(image) for image in digits(300).images]
    shifted = [image.rotate(0, translate=(3 - n % 2 * 6, 2 - n % 3 * 2)) for n, image in enumerate(good[:75])]
    dimmed = [ImageChops.multiply(image, Image.new("L", image.size, 110)) for image in good[75:150]]
    pool = Data(images=[*shifted, *dimmed, *good[150:], *foreign(60)])
    options = QUICK | {"autoencoder.enabled": False}
    found = flags(labelsift.rank(pool, labeled=digits(400, start=800), selector="gini", options=options))
    assert sum(task < 150 for task in found) <= 4
    assert sum(task >= 300 for task in found) >= 57


@pytest.mark.parametrize("count", [150, 600])
def test_a_class_of_pictures_without_labels_is_not_buried(count):
    pool, known = digits(count), digits(110, start=800)
    seen = known.labels != 4
    labeled = Data(images=np.asarray(known.images)[seen], labels=known.labels[seen])
    ranking = labelsift.rank(replace(pool, labels=None), labeled=labeled, options=QUICK)
    assert 4 in pool.labels[ranking.order[:10]]


def test_few_photos_are_changed_and_always_the_same(tmp_path):
    images = photos(70)
    medium = MEDIA["image"]().profiled(images)
    encoder = medium.encoder("gradients", None, "cpu")
    corpus = medium.corpus(list(map(medium.key, images)), images.__getitem__, encoder, tmp_path)
    (rows, copies), (again, others) = (changed_copies(corpus, np.arange(70)[::step]) for step in (1, -1))
    assert len(rows) == 48
    assert rows.tolist() == again.tolist()
    assert copies.load(0).tobytes() == others.load(0).tobytes() != images[rows[0]].tobytes()
    assert not set(copies.keys) & set(corpus.keys)


def test_lists_of_images_are_screened_without_changed_copies():
    images, labels = [Image.fromarray(image) for image in digits(60).images], digits(60).labels
    lists = [[one, other] for one, other in pairwise(images)]
    labeled = Data(inputs={"pages": lists[19:]}, media=["images"], labels=labels[19:59])
    ranking = labelsift.rank(Data(inputs={"pages": lists[:19]}, media=["images"]), labeled=labeled, options=QUICK)
    assert len(ranking) == 19
    assert not any("wait for 30" in note for note in ranking.notes)


def test_labelled_pictures_whose_files_are_gone_keep_their_labels(monkeypatch):
    project, read = MirroredProject.of_digits(120), ContentReader.read
    project.cycle()
    project.label(range(1, 61))

    def lost(reader, task, values):
        if task <= 60:
            raise UnreadableError("404")
        return read(reader, task, values)

    monkeypatch.setattr(ContentReader, "read", lost)
    project.cycle()
    assert not project.store.all(select(Task.id).where(Task.tries > 0))
