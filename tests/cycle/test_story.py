"""The figures of a project tell one story, in the status, on the Overview and in History."""

import re
import time

import pytest

from labelsift.cli.report import describe
from labelsift.cycle import against_random
from labelsift.project.cycle_log import CycleLog
from labelsift.service import status, versions
from labelsift.store.tables import Attempt
from tests.support.admin import admin_of
from tests.support.mirror import MirroredProject


def cycle(project, *stages):
    now = project.cycle()
    (log := CycleLog(project.store, 1, print)).record(*project.store.targets(1))
    log.cycle.seconds = dict.fromkeys(stages, 1.0)
    log.close()
    return now


def text_of(project, tab=""):
    return " ".join(re.sub("<.*?>", " ", admin_of(project).get(f"/projects/1{tab}").text).split())


def labelled(*batches, tasks=500, **chosen):
    project = MirroredProject.of_digits(tasks, screen=False, **chosen)
    cycle(project, "select")
    for count in batches:
        project.label_next(count)
        cycle(project, "select")
    return project


def test_curve_gain_lead_and_versions_agree():
    project = labelled(8, 22, 50, 90, audit_share=0.2)
    now = project.status()
    first, *_, last = now.curve
    assert [point.quality.n for point in now.curve] == [now.audit.labelled] * 4
    assert (last.quality, last.labels, last.version) == (now.quality, now.training_labels, now.model_id)
    assert last.quality.value - first.quality.value == pytest.approx(now.gain.value)
    assert now.gain.low > 0
    assert last.quality.value - last.random == pytest.approx(now.against_random.learning.difference.value)
    [earlier] = [point for point in now.curve if point.labels == last.labels - now.stopping.labels]
    recent = now.stopping.gain_per_100.value * now.stopping.labels / 100
    assert last.quality.value - earlier.quality.value == pytest.approx(recent)
    open_audit = [line for line in project.queue() if line.reason.startswith("audit")]
    right = [line.predicted == project.truth[line.id] for line in open_audit]
    assert now.quality.low < sum(right) / len(right) < now.quality.value + 0.05

    listed = versions.list_versions(project.installation, 1, 10)
    assert {one.id: one.quality for one in listed} == {point.version: point.quality for point in now.curve}
    assert first.quality.level() in text_of(project, "/history")
    for said in (text_of(project).replace("&#39;", "'"), describe(now)):
        assert now.stopping.message in said
        assert now.against_random.learning.message in said
    assert f"Labels saved {now.saving} Estimated" in text_of(project)

    versions.pin(project.installation, 1, now.curve[1].version)
    back = project.cycle()
    assert [point.version for point in back.curve] == [first.version, back.model_id]
    assert back.against_random.learning.difference.value == pytest.approx(now.replay.lead.value, abs=0.03)


def test_a_replay_lasts_until_the_labels_have_grown_or_changed(monkeypatch):
    project, replays, replay = labelled(tasks=200, audit_share=0.2), [], against_random.replay_random
    for task in project.label_next(70):
        project.tasks[task]["annotations"][0] |= dict.fromkeys(("created_at", "updated_at"), "2026-01-01T00:00:00Z")

    def label_later(count):
        for task in project.label_next(count):
            project.tasks[task]["annotations"][0] |= dict.fromkeys(("created_at", "updated_at"), "2026-02-01T00:00:00Z")
        project.sync()
        return project.cycle()

    label_later(0)
    monkeypatch.setattr(against_random, "replay_random", lambda *a, **k: replays.append(1) or replay(*a, **k))
    label_later(3)
    assert not replays
    assert label_later(8).replay.labels[-1] == project.status().training_labels
    task = int((run := project.encoded()).data.ids[run.data.training(run.target)[0]])
    project.tasks[task]["annotations"].clear()
    project.label([task], lambda task: str((int(project.truth[task]) + 1) % 10))
    project.cycle()
    assert len(replays) == 2


def test_labels_from_outside_the_queue_start_both_sides_and_checks_are_on_neither():
    project = labelled(tasks=300, audit_share=0.2)
    project.label(range(1, 101))
    outside = project.cycle().training_labels
    project.label_next(50)
    before = project.cycle()
    assert (before.replay.earlier, before.replay.labels[-1]) == (outside, before.training_labels - outside)
    with project.store.session() as session:
        frozen = {"versions": {}, "classes": {}, "training_labels": 0, "risk": 0.05, "state": "void"}
        session.add(Attempt(project_id=1, number=1, at=time.time(), **frozen))
    for task in project.label_next(40):
        project.tasks[task]["annotations"][0] |= dict.fromkeys(("created_at", "updated_at"), "2099-01-01T00:00:00Z")
    project.sync()
    after = project.cycle()
    assert (after.replay, after.against_random.errors) == (before.replay, before.against_random.errors)
    assert after.curve[-1].random is None


def test_nothing_asks_for_more_labels_than_are_left():
    project = labelled(tasks=45)
    for _ in range(3):
        project.label_next(15)
        now = project.cycle()
        assert max(now.against_random.errors.labels_needed, now.against_random.learning.labels_needed) == 0
    assert now.stopping.message == "No tasks are left to label."


def test_history_folds_idle_cycles_and_no_others():
    project = labelled(20, tasks=80, audit_share=0.3)
    for _ in range(3):
        cycle(project)
    project.label_next(1)
    cycle(project)
    CycleLog(project.store, 1, print).close(OSError("The disk is away."))
    entries = status.folded_history(project.installation, 1, 10)
    assert [[one.id for one in entry] for entry in entries] == [[7], [6], [5, 4, 3], [2], [1]]
    assert status.folded_history(project.installation, 1, 2, 2) == entries[2:4]
    assert re.search(r"3 cycles since \S+ found nothing new", text_of(project, "/history"))
    assert len(admin_of(project).get("/api/v1/projects/1/cycles").json()) == 7
