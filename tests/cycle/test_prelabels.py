"""A project's pre-labels as the model under test."""

import random

import pytest

from labelsift.evaluation.report import Report
from labelsift.service.annotators import annotators
from labelsift.store import ledger, queue
from labelsift.store.tables import Project
from labelsift_connectors.labels import of_number, of_set
from tests.support import kinds, samples
from tests.support.mirror import Fields, MirroredProject

POINTS = '<View><Image name="item" value="$item"/><KeyPoint name="point" toName="item"/></View>'
POINT = [{"from_name": "point", "to_name": "item", "type": "keypoint", "value": {"x": 5, "y": 9, "width": 1}}]


def spoil(project, every=5, score=lambda wrong: random.random(), write=str, tasks=None):
    """Pre-label the tasks, each `every`-th wrongly. Returns those."""
    random.seed(0)
    tasks = list(tasks or project.truth)
    wrong = set(tasks[::every])
    digit = {task: (int(project.truth[task]) + (task in wrong) * random.randint(3, 7)) % 10 for task in tasks}
    project.prelabel({task: (write(str(digit[task])), score(task in wrong)) for task in tasks})
    return wrong


def head(project, count):
    return [int(line.id) for line in project.queue()[:count]]


def report_of(project):
    return Report(**project.encoded().target.state.report)


def test_errors_are_found_without_labels_or_scores():
    project = MirroredProject.of_digits(400, audit_share=0, screen=False)
    wrong = spoil(project, score=lambda wrong: None)
    project.cycle()
    assert len(wrong.intersection(head(project, 30))) >= 27
    assert "the pre-label says" in project.queue()[0].reason
    assert "similar tasks lean to" in project.queue()[0].reason


def test_corrections_teach_that_the_scores_mean_nothing():
    project = MirroredProject.of_digits(400, audit_share=0, screen=False)
    wrong = spoil(project, score=lambda wrong: random.random() + wrong)  # it is surest where it is wrong
    project.label(range(1, 121), lambda task: project.truth[task])
    project.cycle()
    assert len(wrong.intersection(head(project, 40))) >= 36


def test_gain_is_counted_from_the_prelabels_on_the_audit_tasks_that_have_one():
    project = MirroredProject.of_digits(300, audit_share=0.4, screen=False)
    wrong = spoil(project, every=2, tasks=range(1, 241))
    project.cycle()
    project.label_next(220)
    project.cycle()
    run, report = project.trained(), report_of(project)
    rows = [row for row in run.data.audited(run.target) if run.data.ids[row] <= 240]
    tasks = run.data.ids[rows].tolist()
    theirs = sum(task not in wrong for task in tasks) / len(tasks)
    answers = run.model.answers(run.data.audited(run.target)[: len(rows)])[0]
    ours = sum(answer == project.truth[task] for answer, task in zip(answers, tasks, strict=True)) / len(tasks)
    assert (report.gain_over, report.gain.n, report.prelabels.n) == ("prelabels", len(rows), len(rows))
    assert report.quality.n > len(rows)
    assert (report.prelabels.value, report.gain.value) == pytest.approx((theirs, ours - theirs))
    assert "the pre-label was wrong on" in report.against_random.errors.message

    project.change(prelabels=False)
    project.cycle()
    assert (report_of(project).gain_over, report_of(project).prelabels) == ("first model", None)
    assert "pre-label" not in project.queue()[0].reason


def test_tasks_without_a_prelabel_keep_their_share_and_an_unknown_class_comes_first():
    project = MirroredProject.of_digits(120, audit_share=0, screen=False)
    spoil(project, tasks=range(1, 61))
    project.prelabel({8: ([{"from_name": "label", "value": {"choices": ["eleven"]}}], 0.99)})
    project.cycle()
    assert sum(task > 60 for task in head(project, 20)) == 10
    first = next(line for line in project.queue() if int(line.id) <= 60)
    assert (int(first.id), first.reason[:46]) == (8, "the pre-label is none of the project's classes")


def test_an_ordered_control_starts_with_varied_tasks_among_the_doubtful():
    project = MirroredProject(POINTS, samples.digit_uris(150), encoder="gradients", screen=False)
    project.prelabel({task: (POINT, 0.3 if task > 100 else 0.9) for task in project.truth})
    project.cycle()
    assert min(head(project, 50)) > 100
    assert len({project.truth[task] for task in head(project, 10)}) >= 8
    assert "the pre-label has the score 0.3" in project.queue()[0].reason


@pytest.mark.parametrize("kind", ["multi-label", pytest.param("numbers", marks=pytest.mark.slow)])
def test_other_kinds_have_their_errors_found_too(kind):
    several = kind == "multi-label"
    number = '<View><Image name="item" value="$item"/><Number name="label" toName="item"/></View>'
    config = samples.config("image", [*"0123456789", "digit"], choice="multiple") if several else number
    write = (lambda digit: of_set([digit, "digit"])) if several else (lambda digit: of_number(float(digit)))
    project = MirroredProject(config, samples.digit_uris(300), encoder="gradients", screen=False)
    wrong = spoil(project, write=write)
    project.cycle()
    project.label(range(1, 151), lambda task: write(project.truth[task]))
    project.cycle()
    assert len(wrong.intersection(head(project, 15))) >= 9
    assert report_of(project).gain_over == "prelabels"


@pytest.mark.slow
def test_entities_that_the_prelabels_miss_are_found():
    sample = kinds.entities(90)
    project = MirroredProject(sample.config, [(Fields(data), spans) for data, spans in sample.tasks], screen=False)
    wrong = set(list(project.truth)[::5])
    project.prelabel(
        {task: (kinds.result(sample, spans[task in wrong :]), 0.5) for task, spans in project.truth.items()}
    )
    for task in range(1, 51):
        project.tasks[task]["annotations"] = [{"result": kinds.result(sample, project.truth[task]), "lead_time": 1}]
    project.sync()
    project.cycle()
    assert len(wrong.intersection(head(project, 6))) >= 5
    assert report_of(project).gain_over == "prelabels"


def test_hidden_prelabels_order_the_queue_but_are_not_its_answers():
    project = MirroredProject.of_digits(40, audit_share=0, screen=False)
    spoil(project)
    project.cycle()
    assert all(line.predicted for line in project.queue())
    with project.store.changing(Project, 1) as stored:
        stored.prelabels = stored.prelabels | {"shown": False}
    project.cycle()
    assert "the pre-label says" in project.queue()[0].reason
    assert not any(line.predicted for line in project.queue())


def test_a_set_of_only_unknown_classes_counts_as_wrong():
    config = samples.config("image", [*"0123456789"], choice="multiple")
    project = MirroredProject(config, samples.digit_uris(100), encoder="gradients", audit_share=0.4, screen=False)
    names = {task: digit if task % 2 else f"No. {digit}" for task, digit in project.truth.items()}
    project.prelabel({task: ([{"from_name": "label", "value": {"choices": [names[task]]}}], 0.5) for task in names})
    project.cycle()
    assert next(line for line in project.queue() if "audit" not in line.reason).reason.endswith("project's classes")
    project.label(range(1, 81), lambda task: of_set([project.truth[task]]))
    project.cycle()
    report = report_of(project)
    assert (report.prelabels.n, report.prelabels.value < 0.85) == (report.quality.n, True)


@pytest.mark.parametrize(("scores", "answer"), [((0.1, 0.7, 0.2), "4"), ((None, None, None), "5")])
def test_of_several_results_for_a_single_choice_one_counts(scores, answer):
    project = MirroredProject.of_digits(10, audit_share=0, screen=False)
    pairs = zip("345", scores, strict=True)
    result = [{"from_name": "label", "value": {"choices": [digit]}, "score": score} for digit, score in pairs]
    project.prelabel(dict.fromkeys(project.truth, (result, 0.5)))
    project.cycle()
    assert {(line.predicted, line.confidence) for line in project.queue()} == {(answer, scores[1] or 0.5)}


def test_prelabels_for_no_control_get_a_note():
    project = MirroredProject.of_digits(10, screen=False)
    project.prelabel(dict.fromkeys(project.truth, ([{"from_name": "digit", "value": {"choices": ["4"]}}], 0.5)))
    assert any("from_name" in note for note in project.cycle().notes)
    spoil(project)
    assert not any("from_name" in note for note in project.cycle().notes)


def test_what_annotators_were_shown_stands_when_the_prelabels_are_replaced():
    project = MirroredProject.of_digits(200, audit_share=0.3, screen=False)
    spoil(project, every=1)
    project.cycle()
    places = queue.upcoming(project.store, 1, 120)
    ledger.record(project.store, project.store.project(1), places, {one.task_id: not one.audit for one in places})
    project.label([one.task_id for one in places])
    project.prelabel({task: (digit, 0.9) for task, digit in project.truth.items()})
    project.cycle()
    assert [one.accepted for one in annotators(project.installation, 1)] == [0]
    assert "the pre-label was wrong on 100%" in report_of(project).against_random.errors.message
    assert report_of(project).prelabels.value == 1
