"""Documents and videos have two parts. Models weigh them, and a document's text is read by the class names."""

import numpy as np
import pytest

import labelsift
from labelsift import Data
from labelsift.media import MEDIA
from tests.support import media_projects, recordings, samples
from tests.support.inputs import RAW, TINY


def test_the_blocks_of_a_video_are_its_frames_and_its_sound_and_come_from_the_cache(tmp_path, monkeypatch):
    medium, encoders = MEDIA["video"](), media_projects.save_encoders(tmp_path)
    contents, encoder = (
        list(map(medium.decode, RAW["video"])),
        medium.encoder(TINY["video"].format(**encoders), None, "cpu"),
    )
    corpus = medium.corpus(list(map(medium.key, contents)), contents.__getitem__, encoder, tmp_path / "cache")
    frames, sound = (blocks := corpus.blocks(encoder)).split(corpus.embeddings(np.arange(6)))
    assert frames.any(0).all()
    assert sound.all(1).tolist() == sound.any(1).tolist() == [False, True] * 3
    assert corpus.words(["a dog"]) is None
    for part in encoder.parts:
        monkeypatch.setattr(type(part), "__call__", None)
    assert medium.corpus(corpus.keys, None, encoder, tmp_path / "cache").blocks(encoder) == blocks


def predictions(documents, **given):
    pool = Data(inputs=documents, media=["pdf"], class_names=None if given else samples.SUBJECTS)
    lines = labelsift.rank(pool, options={"screen": False}, **given)
    return [line.predicted for line in sorted(lines, key=lambda line: line.id)]


@pytest.mark.usefixtures("warm")
def test_documents_get_a_model_from_the_class_names_unless_they_have_no_text():
    texts, topics = zip(*samples.sentences(30), strict=True)
    assert np.mean(np.array(predictions([recordings.pdf(text, size=(400, 260)) for text in texts])) == topics) > 0.8
    assert predictions([recordings.pdf("", size=(200 + 20 * n, 260)) for n in range(4)]) == [None] * 4


@pytest.mark.usefixtures("warm")
def test_labels_about_how_documents_look_are_not_drowned_by_their_text():
    labels, sizes = ["A", "B"] * 18, {"A": (400, 260), "B": (400, 330)}
    documents = [recordings.pdf(text, size=sizes[labels[n]]) for n, (text, _) in enumerate(samples.sentences(36))]
    known = Data(inputs=documents[:12], media=["pdf"], labels=labels[:12])
    assert np.mean(np.array(predictions(documents[12:], labeled=known)) == labels[12:]) > 0.9
