"""The first queue of a project of photos comes from the small encoder, and a later cycle switches."""

import base64

import pytest

from tests.support import samples, stand_ins
from tests.support.stand_ins import PHOTOS, SMALL_PICTURES


@pytest.mark.slow
@pytest.mark.usefixtures("tiny_hub")
def test_connect_does_not_wait_for_the_dear_encoder(sift, studio):
    tasks = [
        (f"data:image/png;base64,{base64.b64encode(samples.encoded(picture)).decode()}", label)
        for picture, label in stand_ins.photos(20)
    ]
    project = studio.project(
        samples.config("image", ["red", "green"]), [({"item": uri}, label) for uri, label in tasks]
    )
    run = sift.attempt("connect", project, "--yes")
    assert f"Encoder: {SMALL_PICTURES} for now. {PHOTOS} takes over" in run.out + run.err
    assert len(sift.queue(project)) == 20
    assert f"Encoder      {PHOTOS}, since" in sift("cycle", project)
    assert len(sift.queue(project)) == 20
    sift.connect(project, encoder_choice="small")
    assert f"Encoder      {SMALL_PICTURES}, since" in sift("cycle", project)
