"""Changes that Label Studio does not stamp, and annotations that are not what they seem."""

import json

import pytest

from tests.support import events, internals, samples
from tests.support.studio import result
from tests.support.web import forward, web_server

pytestmark = pytest.mark.usefixtures("warm")
TAGS = '<Choices name="tags" toName="item" choice="multiple"><Choice value="a"/><Choice value="b"/></Choices></View>'


@pytest.fixture(autouse=True)
def no_overlap(monkeypatch):
    """Nothing is read again merely because it changed a moment ago."""
    internals.limit(monkeypatch, seconds_of_overlap=-60)


def label_and_cycle(sift, monkeypatch, project, label):
    with monkeypatch.context() as patch:
        internals.limit(patch, seconds_of_overlap=15)
        label()
        sift("cycle", project)


@pytest.mark.slow
def test_a_restore_and_a_rename_in_bulk_are_noticed_from_a_small_sample(sift, studio, monkeypatch):
    project = studio.project(samples.config("text", samples.SUBJECTS), samples.sentences(120), labelled=70)
    sift.connect(project, audit_share=0, window=10)
    internals.limit(monkeypatch, tasks_in_a_sample=34)  # the newest, and one with each label
    before, copy = internals.agreed_labels(project), events.back_up(studio)
    label_and_cycle(sift, monkeypatch, project, lambda: project.label_next(5))
    assert len(internals.agreed_labels(project)) == 75

    events.restore(studio, copy)
    sift("cycle", project)
    assert internals.agreed_labels(project) == internals.trained_on(sift, project) == before
    queue = sift.queue(project)
    assert set(queue) == project.truth.keys() - before.keys()
    assert project.next_task()["id"] == queue[0]

    assert events.rename_in_bulk(project, "food", "sport")
    sift("cycle", project)
    merged = {task: label.replace("food", "sport") for task, label in before.items()}
    assert internals.agreed_labels(project) == internals.trained_on(sift, project) == merged
    project.submit(queue[0], "sport")  # which was held open
    queue = [task for task in sift.queue(project) if task != queue[0]]
    assert project.label_next(2) == queue[:2]


def test_removing_duplicates_moves_their_labels_and_a_full_read_can_be_asked_for(sift, studio, monkeypatch):
    pairs = samples.sentences(12)
    project = studio.project(samples.config("text", samples.SUBJECTS), [*pairs, pairs[0], pairs[0]])
    first, *_, copy, other = project.truth
    for task, label in {first: "food", copy: "sport", other: "sport"}.items():
        project.submit(task, label, studio.new_annotator())
    sift.connect(project, audit_share=0, window=10)
    internals.limit(monkeypatch, tasks_in_a_sample=0)
    events.act(project, "remove_duplicates")
    sift("cycle", project)
    assert internals.agreed_labels(project) == {first: "sport"}
    assert project.next_task()["id"] == sift.queue(project)[0]

    events.rename_in_bulk(project, "sport", "weather")
    sift("cycle", project, "--read-all")
    assert internals.agreed_labels(project) == {first: "weather"}


def test_each_imported_vote_counts_and_a_persons_own_last_one(sift, studio):
    project = studio.text_project(6)
    votes = [{"result": result(label), "ground_truth": False, "lead_time": 4} for label in ("food", "food", "sport")]
    body = [{"data": {"item": "Three people saw this."}, "annotations": votes}]
    [imported] = studio.call("POST", f"projects/{project.id}/import", body, return_task_ids="true")["task_ids"]
    for label in ("food", "food", "sport"):
        project.submit(corrected := min(project.truth), label)
    sift.connect(project, window=10)
    assert internals.agreed_labels(project) == {imported: "food", corrected: "sport"}


def test_silence_is_no_label_from_before_a_control_was_added_nor_in_a_copy_of_our_row(sift, studio, monkeypatch):
    project = studio.project(config := samples.config("text", samples.SUBJECTS), samples.sentences(20), labelled=4)
    older, tagged, none, *_ = list(project.truth)[4:]
    project.submit(older)
    project.change(label_config=config.replace("</View>", TAGS))
    tags = {"from_name": "tags", "to_name": "item", "type": "choices", "value": {"choices": ["a"]}}
    project.submit(tagged, result=[*result("food"), tags])
    project.submit(none)
    sift.connect(project, control="tags", audit_share=0, window=10)
    real = {tagged: ["a"], none: []}
    assert {task: json.loads(label) for task, label in internals.agreed_labels(project).items()} == real

    rows = list(project.our_rows())
    copy = lambda: events.act(project, "predictions_to_annotations", model_version="labelsift-queue")  # noqa: E731
    label_and_cycle(sift, monkeypatch, project, copy)
    assert internals.agreed_labels(project).keys() == real.keys()
    [warning] = [line for line in sift.attempt("doctor", project).out.split("\n\n") if "Create Annotations" in line]
    assert f"({len(rows)}: {min(rows)}" in " ".join(warning.split())
    sift("disconnect", project, "--remove-rows", "--yes")
    assert project.our_rows().keys() == set(rows)


def test_a_sync_that_fails_after_storing_new_tasks_still_asks_for_a_cycle(sift, studio, monkeypatch):
    project = studio.text_project(8)
    sift.connect(project, window=10)
    internals.limit(monkeypatch, seconds_of_overlap=0, tasks_in_a_page=2, retry_pauses=())
    last = max(project.add(samples.sentences(14)[8:]))

    def fail_on_the_last_page(request):
        return (500, {}, b"") if f"%22value%22%3A+{last - 2}" in request.path else forward(studio, request)

    with web_server(fail_on_the_last_page) as (url, _):
        sift.set(LABEL_STUDIO_URL=url)
        assert not internals.manual_poll(monkeypatch, project)()
    assert internals.due_at(project) is not None
