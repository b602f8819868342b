"""Our own detector: what it learns, what it stores, and which pictures it looks at."""

from dataclasses import replace
from functools import partial
from threading import Barrier

import numpy as np
import pytest
import torch

import labelsift
from labelsift import options
from labelsift.kinds import KINDS
from labelsift.kinds.boxes import reach, training
from labelsift.kinds.boxes.detector import _without_repeats
from labelsift.kinds.boxes.fitting import side_by_side
from labelsift.kinds.boxes.matching import corners, overlaps
from labelsift.kinds.boxes.model import BoxModel
from labelsift.media.image.patches import Patches
from labelsift.pipeline.screen import Screened
from labelsift.pipeline.select import select_for
from labelsift.service.export import export
from labelsift_connectors.labels import Box, as_boxes, of_boxes
from tests.support import samples, scenes
from tests.support.mirror import MirroredProject
from tests.support.models import run_of

CONFIG = """<View><Image name="item" value="$item"/><RectangleLabels name="label" toName="item">
<Label value="blue"/><Label value="red"/></RectangleLabels></View>"""


@pytest.fixture
def encoder(tmp_path):
    return scenes.tiny_encoder(tmp_path / "encoder")


def after(made, count, encoder):
    run = run_of(scenes.data_of(made), **encoder)
    return run.after(run.pool[:count], run.pool[count:])


def project_of(count, encoder):
    made = map(scenes.scene, range(count))
    pairs = [(samples.data_uri(samples.encoded(one)), of_boxes(Box(*box) for box in boxes)) for one, boxes in made]
    return MirroredProject(CONFIG, pairs, audit_share=0, screen=False, **encoder)


def test_it_puts_boxes_on_the_objects_of_wide_and_tall_pictures_and_follows_renamed_classes(encoder):
    run = after(map(scenes.scene, range(14)), 8, encoder)
    model, labels = run.train(), run.names(run.target, run.pool)
    answers = model.answers(run.pool)[0]
    assert (run.target.kind.credit(answers, labels) == 1).all()
    pairs = zip(map(as_boxes, answers), map(as_boxes, labels), strict=True)
    assert np.mean([overlaps(corners(ours), corners(theirs)).max(0) for ours, theirs in pairs]) > 0.8

    later = KINDS["boxes"](("green", "navy")).restore(run.corpus, model.weights(), ["navy", "red"], run.corpus.encoder)
    blue = [[box[:4] for box in as_boxes(answer) if box.name == "blue"] for answer in answers]
    assert [[box[:5] for box in as_boxes(one)] for one in later.answers(run.pool)[0]] == [
        [(*edges, "navy") for edges in own] for own in blue
    ]
    assert set(later.objects(run.pool, np.full(6, -1)).classes) == {1}


def test_pictures_without_objects_give_no_model_alone_and_teach_one_beside_others(encoder):
    blank = [(picture.crop((0, 0, 2, 2)).resize(picture.size), []) for picture, _ in map(scenes.scene, (2, 3, 5))]
    run = after([*blank[:2], *map(scenes.scene, range(4)), blank[2]], 6, encoder)
    assert "model" not in replace(run, labelled=run.labelled[:2]).train().offers
    model = run.train()
    assert as_boxes(model.answers(run.pool)[0][0]) == []
    assert (model.parts(run.pool).probs[:, 1] < 0.5).all()


@pytest.mark.parametrize("selector", ["gini", "maxp", "margin", "entropy"])
def test_uncertainty_ranks_a_picture_by_its_most_doubtful_detection(selector, encoder):
    class Given(BoxModel):
        def found(self, rows):
            scores = [[0.95, 0.9], [], [0.95, 0.45], [0.25]]
            return [[Box(0, n / 2, 1, 1, "red", score) for n, score in enumerate(scores[row])] for row in rows]

    run = after(map(scenes.scene, range(4)), 0, encoder)
    outputs = run.outputs(Given(run.corpus, run.target.kind.classes, run.target.kind.names))
    ranked = select_for(outputs, Screened(), options.for_ranking({}, selector))
    assert (ranked.selector, ranked.order.tolist()) == (selector, [2, 3, 0, 1])
    assert "least sure of “red”" in ranked.reason(0)


def test_an_object_is_pre_filled_once_with_its_likeliest_class():
    red, blue = Box(0, 0, 0.5, 0.5, "red", 0.8), Box(0, 0, 0.5, 0.55, "blue", 0.6)
    again, beside = red._replace(right=0.45, score=0.7), Box(0.3, 0, 0.8, 0.5, "red", 0.5)
    assert _without_repeats([beside, blue, again, red]) == [red, blue._replace(faint=True), beside]


def test_pictures_are_worked_on_at_once_and_come_back_in_order(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    both = Barrier(2, timeout=30)

    def work(number, fetched_with):
        both.wait()
        return number, fetched_with, torch.get_num_threads()

    assert side_by_side(work, range(40), (torch.get_num_threads() for _ in range(40))) == [(n, 2, 1) for n in range(40)]
    assert torch.get_num_threads() == 2


@pytest.mark.slow
def test_a_held_back_answer_owes_nothing_to_its_label_even_after_a_warm_start(encoder):
    run = after([scenes.scene(0, ["red"]), *(scenes.scene(n, ["blue"]) for n in range(1, 10))], 10, encoder)
    first, taught = replace(run, labelled=run.labelled[:7]).train().weights(), run.training_set(run.target)
    model = run.target.kind.fit(run.corpus, run.corpus.encoder, replace(taught, start=first))
    assert np.array_equal(model.weights()["basis.axes"], first["basis.axes"])
    assert not np.array_equal(model.weights()["head.last.weight"], first["head.last.weight"])
    assert [box.name for box in as_boxes(model.answers(taught.rows[:1])[0][0])] == ["red", "red"]
    held = model.held_back(taught.rows, taught.codes)
    assert "red" not in {box.name for box in as_boxes(held[0])}
    assert run.target.kind.credit(held[1:], run.names(run.target, taught.rows[1:])).mean() > 0.8


@pytest.mark.slow
def test_it_still_learns_when_only_some_patches_fit_in_memory(encoder, monkeypatch):
    monkeypatch.setattr(training, "MOST_PATCHES", 600)
    run = after(map(scenes.scene, range(18)), 12, encoder)
    assert run.target.kind.metrics[0].of(run.train().answers(run.pool)[0], run.names(run.target, run.pool)) > 0.9


@pytest.mark.slow
def test_an_exported_detector_answers_as_the_project_did(encoder, tmp_path):
    project = project_of(10, encoder)
    project.label(range(1, 7))
    project.cycle()
    export(project.installation, 1, tmp_path / "out")
    (tmp_path / "encoder").rename(tmp_path / "gone")
    queue = project.queue()
    found = labelsift.load(tmp_path / "out").predict([scenes.scene(line.id - 1)[0] for line in queue])
    assert [one.answer for one in found] == [line.predicted for line in queue]
    assert [len(one.boxes) for one in found] == [2] * 4
    assert {box.name for one in found for box in one.boxes} == {"blue", "red"}


@pytest.mark.slow
def test_a_large_project_computes_patches_only_for_a_sample_and_only_once_it_has_labels(encoder, monkeypatch):
    monkeypatch.setattr(reach, "FIRST", 10)
    monkeypatch.setattr(reach, "FOR_EACH_LABEL", 1)
    project = project_of(50, encoder)

    def cached():
        data = project.encoded().data
        return set(data.ids[data.corpus.holds(Patches(data.corpus, data.corpus.encoder).encoder)].tolist())

    project.cycle()
    assert (len(project.queue()), cached()) == (50, set())
    labelled = project.label_next(5)
    notes, queue = project.cycle().notes, project.queue()
    seen = len(cached()) - 5
    assert 5 < seen < 25
    assert {line.id for line in queue[:seen] if line.predicted} == cached() - set(labelled)
    assert {(line.predicted, line.reason) for line in queue[seen:]} == {(None, "the model has not looked at it yet")}
    assert any(f"has not looked at {45 - seen} tasks" in note for note in notes)


@pytest.mark.slow
def test_prelabels_are_ranked_beyond_the_sample_without_their_patches(encoder, monkeypatch):
    monkeypatch.setattr(reach, "FIRST", 4)
    monkeypatch.setattr(reach, "FOR_EACH_LABEL", 0)
    project = project_of(40, encoder)
    drawn = {task: of_boxes(Box(*box) for box in scenes.scene(task - 1)[1]) for task in range(1, 36)}
    project.prelabel({task: (boxes, 0.1 if task > 25 else 0.9) for task, boxes in drawn.items()})
    project.label(range(1, 6))
    project.cycle()
    order, data = [line.id for line in project.queue() if line.id in drawn], project.encoded().data
    assert len(set(order[:10]) & set(range(26, 36))) >= 8
    assert data.corpus.holds(Patches(data.corpus, data.corpus.encoder).encoder).sum() < 15


def test_the_sample_stays_within_its_room_and_gives_every_picture_a_turn():
    drawn, sample = reach.draws([f"{n:032x}" for n in range(20_000)]), partial(reach.in_sample, room=2000)
    turns = np.array([sample(drawn, False, tasks=20_000, pool=20_000 - n, labels=n) for n in range(0, 2000, 20)])
    assert 400 < turns.sum(1).min() <= turns.sum(1).max() < 1100
    assert (turns[1:] & ~turns[:-1]).sum(1).max() < 300
    assert turns.any(0).all()
    assert sample(drawn[:500], False, tasks=500, pool=500, labels=0).all()
    late = sample(drawn, np.arange(20_000) >= 900, tasks=20_000, pool=900, labels=19_100)
    assert late[:900].all()
    assert 200 < late[900:].sum() < 400


def test_of_too_many_labels_it_learns_the_latest_and_those_of_rare_classes():
    holds = np.arange(5000)[:, None] < [5000, 20]
    chosen = reach.to_learn_from(reach.draws([f"{n:032x}" for n in range(5000)]), holds, room=1000)
    assert len(chosen) == 300
    assert {*range(20), *range(4850, 5000)} <= set(chosen.tolist())
