"""Cycles finish a pool, and what happens to the project afterwards voids only what it must."""

import html
import re

import pytest
from sqlalchemy import delete, select

from labelsift.core import InputError
from labelsift.cycle import stored_queue
from labelsift.project.controls import controls_of
from labelsift.project.frozen import needs_cycle
from labelsift.service import finish, versions
from labelsift.service.certificate import certificate
from labelsift.service.labels import label_set
from labelsift.store import attempts, ledger, queue
from labelsift.store.tables import Attempt, FrozenAnswer, ModelVersion, SecondLook, Task
from tests.support import kinds, layouts, samples
from tests.support.admin import admin_of
from tests.support.mirror import Fields, MirroredProject

TARGET, BOUND = "label classes", 0.15
pytestmark = pytest.mark.usefixtures("without_replays")


def digits(count, start=0):
    """Three classes that a model soon tells apart."""
    return [pair for pair in samples.digit_uris(1797) if pair[1] in "046"][start : start + count]


def started(count=330, labels=70, bound=BOUND, config=None, **chosen):
    chosen = {"encoder": "gradients", "screen": False} | chosen
    project = MirroredProject(config or samples.config("image", "046"), digits(count), **chosen)
    project.cycle()
    project.label(range(1, labels + 1))
    finish.start(project.installation, 1, bound)
    return project


def until(project, *phases, **how):
    while (now := project.cycle().finish).phase not in phases:
        assert project.label_next(min(now.work_left or 30, 30), **how), now
        assert now.phase not in ("done", "declined"), now
    return now


def certified(project):
    found = certificate(project.installation, 1)
    return found.labels[TARGET] if found else {}


def checks(project):
    drawn = select(FrozenAnswer.task_id).where(FrozenAnswer.stake.is_not(None)).order_by(FrozenAnswer.draws)
    return project.store.all(drawn)


def relabel(project, tasks):
    for task in tasks:
        project.tasks[task]["annotations"] = []
    project.label(tasks, lambda task: "0" if project.truth[task] != "0" else "4")


def audited(project):
    run = project.encoded()
    return len(run.data.audited(run.target))


def is_open(project):
    return {task for task, remote in project.tasks.items() if not remote["annotations"]}


def test_a_pool_without_labels_is_finished_and_its_frozen_version_stays(monkeypatch):
    monkeypatch.setattr("labelsift.project.versions.NEWEST", 1)
    monkeypatch.setattr("labelsift.project.versions.RUNG", 100)
    project = started(labels=0)
    assert project.cycle().finish.message.startswith("The model is still being trained. The work cannot be estimated")
    now = until(project, "checking")
    [attempt], places = attempts.standing(project.store, 1), queue.upcoming(project.store, 1)
    dealt = [place.task_id for place in places if place.reason.startswith("a check")]
    assert dealt != sorted(dealt)
    assert all(place.blind for place in places if place.task_id in dealt)
    assert not certified(project)

    done = until(project, "done")
    ours = certified(project)
    assert checks(project) == dealt[: done.checks]
    assert ours.keys() == is_open(project)
    assert len(ours) == done.certified == pytest.approx(now.by_model, rel=0.15)
    assert sum(label != project.truth[task] for task, (label, _) in ours.items()) <= BOUND * len(ours)
    assert project.status().model_id != attempt.versions[TARGET]
    assert not project.store.first(select(ModelVersion).filter_by(id=attempt.versions[TARGET])).pruned
    assert stored_queue.is_current(project.encoded().data)

    versions.pin(project.installation, 1, project.store.first(select(ModelVersion.id).filter_by(pruned=False)))
    assert (project.cycle().finish.phase, certified(project)) == ("done", ours)

    project.label(list(ours)[:3])
    now = project.status().finish
    assert now.certified == now.by_model == len(certified(project)) == len(ours) - 3


def test_corrected_checks_void_the_labels_until_the_test_passes_again():
    project = started()
    until(project, "done")
    before = certified(project)
    relabel(project, [1])
    assert certified(project) == before
    relabel(project, corrected := checks(project)[:3])
    assert not certified(project)
    assert needs_cycle(project.store, project.store.project(1))
    assert project.status().finish.phase == "withheld"
    now = project.cycle().finish
    assert (now.phase, now.wrong, certified(project)) == ("checking", 3, {})
    assert not set(corrected) & set(project.store.all(select(SecondLook.task_id)))
    relabel(project, corrected := checks(project))
    assert project.cycle().finish.phase == "declined"

    for task in corrected:
        project.tasks[task]["annotations"] = []
    project.label(corrected)
    until(project, "done")
    assert certified(project).items() <= before.items()
    assert len(project.store.all(select(Attempt))) == 1


def test_labels_are_withheld_when_too_few_remain_and_excluded_checks_are_drawn_anew():
    project = started()
    until(project, "done", annotator=2)
    project.store.write(delete(Task).where(Task.id.in_(list(certified(project))[::2])))
    assert (project.status().finish.phase, certified(project)) == ("withheld", {})

    project.change(exclude_annotators="2")
    assert project.cycle().finish.checks == 0
    assert "checks are now excluded" in project.store.first(select(Attempt.why))


def test_new_and_changed_tasks_get_no_label_until_they_have_checks_of_their_own():
    project = started()
    until(project, "done")
    *kept, changed = certified(project)
    project.tasks[changed]["data"]["item"], project.truth[changed] = digits(1, 535)[0]
    project.add(digits(3, 330))
    project.sync()
    assert list(certified(project)) == kept
    now = project.cycle().finish
    assert (now.phase, now.by_hand_left, list(certified(project))) == ("labelling", 4, kept)
    assert {line.id for line in project.queue()[:4]} == {changed, 331, 332, 333}

    project.add(digits(200, 333))
    project.sync()
    assert (project.cycle().finish.phase, list(certified(project))) == ("checking", kept)
    until(project, "done")
    assert [one.risk for one in attempts.standing(project.store, 1)] == pytest.approx([0.04, 0.005])
    assert set(kept) < certified(project).keys() == is_open(project)


@pytest.mark.slow
def test_a_new_class_voids_the_labels_and_a_renamed_one_does_not():
    config = samples.config("image", "046").replace('value="0"', 'value="0" alias="0"')
    project = started(config=config)
    until(project, "done")
    before = certified(project)
    project.change(renamed := config.replace('value="0"', 'value="zero"'))
    assert project.cycle().finish.certified == len(before)
    assert certified(project) == {task: (label.replace("0", "zero"), sure) for task, (label, sure) in before.items()}

    project.change(renamed.replace("</Choices>", '<Choice value="9"/></Choices>'))
    assert not certified(project)
    assert project.cycle().finish.certified == 0
    first, *later = project.store.all(select(Attempt))
    assert (first.state, first.why) == ("void", "annotators can now choose 9")
    assert all(one.risk < first.risk for one in later)


@pytest.mark.slow
def test_a_tighter_bound_keeps_the_checks_and_removing_an_unused_class_voids_nothing():
    project = started(config=samples.config("image", "0469"))
    done = until(project, "done")
    finish.start(project.installation, 1, 0.1)
    assert not certified(project)
    assert (project.cycle().finish.phase, project.status().finish.checks) == ("checking", done.checks)
    until(project, "done")
    before = certified(project)
    project.change(samples.config("image", "640"))
    project.cycle()
    assert certified(project) == before


@pytest.mark.slow
def test_flagged_tasks_get_no_label_and_skipped_or_deleted_checks_count_as_wrong():
    project = started(screen=True)
    project.add(digits(5, 100))
    project.sync()
    until(project, "checking")
    skipped, deleted = [line.id for line in project.queue() if line.reason.startswith("a check")][:2]
    project.tasks[skipped]["annotations"] = [{"result": [], "was_cancelled": True, "completed_by": 1}]
    del project.tasks[deleted]
    project.store.write(delete(Task).filter_by(id=deleted))
    project.sync()
    assert project.cycle().finish.wrong == 2
    now, flagged = until(project, "done"), {line.id for line in project.queue() if line.flag}
    assert now.flagged == len(flagged) >= 6
    assert certified(project).keys() == is_open(project) - flagged


def test_a_task_that_was_labelled_over_a_prefill_is_no_check():
    project = started()
    until(project, "checking")
    places = [place for place in queue.upcoming(project.store, 1) if place.blind][:8]
    ledger.record(project.store, project.store.project(1), places, {place.task_id: "filled" for place in places})
    project.label(place.task_id for place in places)
    assert project.cycle().finish.checks == 0


def test_audit_tasks_that_a_frozen_model_left_to_people_count_only_in_their_turn():
    project = started(audit_share=0.3, labels=100)
    until(project, "checking")
    before = audited(project)
    audit = [place.task_id for place in queue.upcoming(project.store, 1) if place.audit]
    project.label(audit[:20])
    assert audited(project) < before + 5

    finish.cancel(project.installation, 1)
    project.cycle()
    project.label(audit[20:])
    assert audited(project) == before + len(audit)


def test_it_declines_with_a_reason_where_annotators_do_not_bear_the_model_out():
    project = started(500, labels=120, bound=0.05)
    until(project, "checking")
    now = until(project, "declined", label_of=lambda task: project.truth[task] if task % 2 else "0")
    assert re.match(r"A bound of 5% cannot be met. Of the frozen model's \d+ checks, \d+ were wrong", now.message)
    assert not certified(project)
    assert not any(place.blind for place in queue.upcoming(project.store, 1))

    finish.start(project.installation, 1, 0.001)
    assert "nearly all would be needed as checks" in project.cycle().finish.why


def test_the_api_and_the_console_estimate_start_and_cancel():
    project = started()
    finish.cancel(project.installation, 1)
    project.cycle()
    admin, path = admin_of(project), "/api/v1/projects/1/finish"

    def page(tab):
        return " ".join(html.unescape(re.sub("<.*?>", " ", admin.get(f"/projects/1{tab}").text)).split())

    estimate = admin.post(f"{path}?dry_run=true", json={"max_error": BOUND}).json()
    assert (estimate["phase"], estimate["training_helps"], admin.get(path).json()) == ("estimate", False, None)
    assert estimate["message"] in page("/finish?percent=15")
    assert "Give a percentage from 0.1 to 50" in page("/finish?percent=nan")
    assert "For 5%, give 0.05" in admin.post(path, json={"max_error": 5}).json()["detail"]
    assert admin.delete(path).status_code == 400

    assert admin.post(path, json={"max_error": BOUND}).json()["phase"] == "starting"
    assert project.cycle().finish.checks_left == pytest.approx(estimate["checks_left"], rel=0.2)
    done = until(project, "done")
    assert done.message == admin.get(path).json()["message"]
    assert done.message in page("")
    assert done.message in page("/finish")
    assert admin.delete(path).status_code == 204
    assert (project.cycle().finish, certified(project)) == (None, {})


@pytest.mark.slow
def test_several_controls_are_finished_together_and_others_are_named():
    more = (
        '<Choices name="shapes" toName="item" choice="multiple"><Choice value="loop"/><Choice value="bar"/></Choices>'
        '<Number name="size" toName="item"/></View>'
    )
    shapes = {"0": '["loop"]', "4": '["bar"]', "6": '["bar", "loop"]'}
    pairs = [(value, {"label": label, "shapes": shapes[label], "size": label}) for value, label in digits(300)]
    project = MirroredProject(
        samples.config("image", "046").replace("</View>", more), pairs, encoder="gradients", screen=False
    )
    project.cycle()
    project.label(range(1, 81))
    with pytest.raises(InputError, match="'size' is of the kind `numbers`"):
        finish.start(project.installation, 1, BOUND, "size")
    assert finish.start(project.installation, 1, BOUND).controls == ["label", "shapes"]
    until(project, "checking")
    first = next(line.id for line in project.queue() if line.reason.startswith("a check"))
    project.label([first], lambda task: project.truth[task] | {"shapes": "[]"})
    now = project.cycle().finish
    assert (now.wrong, now.checks) == (1, 1)
    left_out, optional, unlabelled = now.notes
    assert left_out == "The model's tasks get no label for size."
    assert optional.startswith("A task counts as wrong if shapes is left empty")
    assert "submitted but have no label" in unlabelled
    assert ": 1." in unlabelled
    rows = {row.id: (row.label, row.note) for row in label_set(project.installation, 1, "shapes").rows}
    assert rows[first] == (None, "submitted without a label that this control allows")
    until(project, "done")
    labels = certificate(project.installation, 1).labels
    assert [own.keys() for own in labels.values()] == [is_open(project)] * 2


@pytest.mark.parametrize(
    ("config", "words"), [(kinds.boxes(0).config, "is of the kind `boxes`"), (layouts.POINTS, "No model learns")]
)
def test_other_projects_are_refused(config, words):
    with pytest.raises(InputError, match=words):
        finish.start(MirroredProject(config, []).installation, 1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["entities", "answers"])
def test_spans_are_finished_too(name):
    sample = getattr(kinds, name)(260)
    project = MirroredProject(sample.config, [(Fields(data), values) for data, values in sample.tasks], screen=False)
    [control] = controls_of(project.store.project(1))
    project.truth = {task: control.read(kinds.result(sample, values)) for task, values in project.truth.items()}
    finish.start(project.installation, 1, BOUND)
    until(project, "done")
    [ours] = certificate(project.installation, 1).labels.values()
    assert len(ours) > 100
    assert sum(label != project.truth[task] for task, (label, _) in ours.items()) <= BOUND * len(ours)


def test_submitted_tasks_that_are_left_without_a_label_are_counted():
    project = started(exclude_annotators="2")
    assert not project.cycle().finish.notes
    project.label(range(71, 76), annotator=2)
    [note] = project.cycle().finish.notes
    assert "excluded or tied: 5." in note
