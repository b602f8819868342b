"""The main job, with a running server that only polls."""

import pytest

from labelsift_connectors.label_studio.projects import VERSION
from tests.support.faults import is_in_order
from tests.support.product import until
from tests.support.studio import result

pytestmark = pytest.mark.usefixtures("warm")

OURS = ("Uncertainty sampling", VERSION, False)


def settle(sift, project, labelled):
    """Wait until a cycle that saw `labelled` labels has ended."""

    def done():
        last = next((cycle for cycle in sift.cycles(project) if cycle["finished"]), {}).get("report")
        return last and last["training_labels"] + last["audit"]["labelled"] == labelled and last

    return until(done)


@pytest.mark.parametrize("modality", ["image", pytest.param("text", marks=pytest.mark.slow)])
def test_scheduled_cycles_retrain_and_reorder_three_times(sift, studio, modality):
    project = getattr(studio, f"{modality}_project")(250)
    sift.serve()
    encoder = "gradients" if modality == "image" else ""
    sift.connect(project, encoder=encoder, schedule="2s", after_labels=0, window=20, audit_share=0.2)
    until(lambda: project.settings() == OURS)
    models, labelled, annotators = set(), 0, [studio.new_annotator() for _ in range(3)]
    for _ in range(3):
        before = sift.queue(project)
        for task in before[:15]:
            project.submit(task)
        settle(sift, project, labelled := labelled + 15)
        models.add(sift.status(project)["model_id"])
        after = sift.queue(project)
        assert after[:10] != before[15:25]
        # Open tasks without submitting, since a label could bring another ranking in between.
        assert [project.next_task(annotator)["id"] for annotator in annotators] == after[:3]
        rows = project.our_rows()
        assert sorted(set(rows) & set(after), key=lambda task: rows[task]["score"])[:15] == after[:15]
        for annotator, task in zip(annotators, after, strict=False):
            project.submit(task, annotator=annotator)
        settle(sift, project, labelled := labelled + 3)
    assert len(models - {None}) == 3
    status = sift.status(project)
    quality = status["quality"]
    assert quality["low"] < quality["value"] < quality["high"]
    assert status["curve"][-1]["quality"] == quality
    assert status["gain"]["n"] == status["quality"]["n"] >= 8


@pytest.mark.slow
@pytest.mark.parametrize("overlap", [1, 3])
def test_three_annotators_keep_getting_prioritised_tasks_without_a_retrain(sift, studio, overlap):
    project = studio.text_project(150, maximum_annotations=overlap)
    sift.connect(project, schedule="off", after_labels=0, window=20)
    sift.serve()
    until(lambda: len([cycle for cycle in sift.cycles(project) if cycle["finished"]]) == 2)
    order = sift.queue(project)
    fast, *slow = (studio.new_annotator() for _ in range(3))
    served = []
    for _ in range(7):
        served += project.label_next(5, fast)
        for annotator in slow:
            served += project.label_next(1, annotator)
        until(lambda served=served: len(set(project.our_rows()) - set(served)) >= 10)
    distinct = list(dict.fromkeys(served))
    assert len(distinct) >= 35
    assert distinct == order[: len(distinct)]
    assert sift.status(project)["training_labels"] == 0


def test_new_labels_start_a_cycle_and_drift_is_repaired_and_shutdown_restores(sift, studio):
    project = studio.text_project(80, sampling="Uniform sampling")
    own = project.settings()
    sift.connect(project, schedule="0 0 1 1 *", after_labels=10, window=12)
    sift.serve()
    until(lambda: len([cycle for cycle in sift.cycles(project) if cycle["finished"]]) == 2)
    assert sift.status(project)["next_cycle"] is not None
    project.label_next(10)
    settle(sift, project, 10)

    for drift in ({"show_collab_predictions": False}, {"sampling": "Sequential sampling"}):
        project.change(**drift)
        until(lambda: project.settings() == OURS)
    deleted = {row["id"] for row in project.predictions()}
    studio.call("DELETE", f"projects/{project}/model-versions/", {"model_version": VERSION})
    until(lambda: is_in_order(sift, project))
    assert not deleted & {row["id"] for row in project.predictions()}
    expected = sift.queue(project, 5)
    assert project.label_next(5) == expected

    assert sift.stop() == 0
    assert project.settings() == own
    assert "labelsift queue" not in project.tabs()
    sift.serve()
    until(lambda: project.settings() == OURS)


def test_other_predictions_are_untouched_and_their_version_comes_back(sift, studio):
    project = studio.text_project(60)
    theirs = [
        {"task": task, "model_version": "theirs", "score": 0.0, "result": result("food")}
        for task in list(project.truth)[::2]
    ]
    studio.call("POST", f"projects/{project}/import/predictions", theirs)
    studio.call("POST", "predictions/", {"task": min(project.truth), "result": result("sport"), "model_version": ""})
    project.change(model_version="theirs")
    before, own = project.predictions(), project.settings()

    assert "'theirs'" in sift.refusal("connect", project, "--set", "prelabels=false")
    assert "Nothing was changed" in sift("connect", project, "--dry-run")
    assert (project.predictions(), project.settings()) == (before, own)
    sift.connect(project, window=10)
    for _ in range(3):
        expected = sift.queue(project, 6)
        assert project.label_next(6) == expected
        sift("cycle", project)

    sift("pause", project)
    assert project.settings() == own
    assert "resume" in sift.refusal("cycle", project)
    sift("resume", project)
    assert project.settings() == (*OURS[:2], True)  # their pre-labels are shown from our rows
    sift("disconnect", project)
    assert project.settings() == own
    assert project.our_rows()

    assert "open" in sift.refusal("disconnect", project, "--remove-rows")
    sift("disconnect", project, "--remove-rows", "--yes")
    stable = ("id", "task", "model_version", "score", "result", "updated_at")
    assert [[row[key] for key in stable] for row in project.predictions()] == [
        [row[key] for key in stable] for row in before
    ]
    assert studio.call("GET", f"projects/{project}/")["total_annotations_number"] == 18


def test_the_tab_lists_the_queue(sift, studio):
    project = studio.text_project(50)
    sift.connect(project, window=15)
    project.label_next(3)
    assert list(project.tabs()) == ["Default", "labelsift queue"]
    listed = studio.call("GET", "tasks/", project=project.id, view=project.tabs()["labelsift queue"])["tasks"]
    assert [task["id"] for task in listed] == sift.queue(project, 12)
