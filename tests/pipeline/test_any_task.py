"""A new medium and a new kind need only be registered."""

import numpy as np
import pytest

from labelsift.kinds import KINDS
from labelsift.media import MEDIA, joined
from labelsift.options import RankOptions
from labelsift.pipeline.dataset import Dataset, Target
from labelsift.pipeline.measure import measure_model
from labelsift.pipeline.outputs import outputs_of
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select, select_for
from labelsift.pipeline.train import train
from labelsift.sources import source_for
from labelsift.store.arrays import ArrayCache
from tests.support import samples, toys
from tests.support.mirror import MirroredProject

LABELLED, TEST, POOL = np.arange(240), np.arange(240, 300), np.arange(300, 403)
COPY, SAME_POINT, SAME_PICTURE = 100, 101, 102  # positions in the pool


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    toys.register(monkeypatch)


@pytest.fixture
def data(tmp_path):
    """Each task is a point and a picture. The point tells its day, and the picture its digit."""
    (points, days), (pictures, digits) = zip(*toys.points(402), strict=True), zip(*samples.digits(402), strict=True)
    pairs = [*((n, n) for n in range(400)), (300, 300), (300, 400), (401, 300)]
    medium = joined([MEDIA["point"](), MEDIA["image"]()])
    contents = [medium.decode((points[one], pictures[other])) for one, other in pairs]
    medium, options = medium.profiled(contents), RankOptions(encoder="+gradients")
    said = {
        KINDS["dates"](()): [days[one] for one, _ in pairs],
        KINDS["classes"](tuple("0123456789")): [digits[other] for _, other in pairs],
    }
    labels = {
        Target(kind.name, kind, source_for(type(kind), medium, options, "cpu")): kind.codes(names)
        for kind, names in said.items()
    }
    keys, encoder = [medium.key(content) for content in contents], next(iter(labels)).source.encoder
    corpus = medium.corpus(keys, contents.__getitem__, encoder, tmp_path)
    return Dataset(corpus=corpus, labels=labels, pool=POOL, labelled=LABELLED, test=TEST, centring_rows=POOL)


def test_two_inputs_and_two_targets_are_trained_measured_screened_and_selected(data, tmp_path):
    day, digit = data.labels
    models = {target: train(data, target) for target in data.labels}
    quality = {target: measure_model(data, target, models[target], TEST, np.ones(60)).quality for target in models}
    assert (quality[day].metric, quality[day].value) == ("same day", 1)
    assert (quality[digit].metric, quality[digit].value > 0.85) == ("accuracy", True)

    outputs = {target: outputs_of(data, target, model) for target, model in models.items()}
    screened = screen(outputs[day], day.source.options)
    assert [position for position, flag in screened.flags.items() if flag.name == "duplicate"] == [COPY]

    ranked = select(outputs, screened)
    assert sorted([*ranked.order, *screened.flags]) == list(range(len(POOL)))
    assert {SAME_POINT, SAME_PICTURE} <= set(ranked.order)
    own = [select_for(outputs[target], screened, target.source.options).order for target in (day, digit)]
    assert list(own[0][:5]) != list(own[1][:5])
    assert {*own[0][:5], *own[1][:5]} <= set(ranked.order[:10])
    assert "model says the day 2027-" in ranked.reason(0)

    alone = MEDIA["image"]().key(data.corpus.load(0)[1])
    assert ArrayCache(tmp_path, "gradients 1").holds([alone]).all()


def test_a_project_of_the_new_medium_and_kind_is_learned():
    project = MirroredProject(toys.CONFIG, [*toys.points(90), ("not a point", None)], audit_share=0.3)
    project.cycle()
    project.label_next(30)
    status = project.cycle()
    assert (status.kind, status.quality.metric, status.quality.value) == ("dates", "same day", 1)
    *lines, last = project.queue()
    assert [line.predicted for line in lines] == [project.truth[line.id] for line in lines]
    assert (last.flag, last.reason) == ("unreadable", "it is not a list of numbers")
