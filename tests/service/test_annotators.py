"""Annotators, the second look and the recheck, as an admin gets them."""

import csv
import io
import re
from datetime import UTC, datetime
from itertools import count

import pytest

from labelsift.service import versions
from labelsift.service.annotators import annotators
from labelsift.service.rechecks import recheck_counts, rechecks
from labelsift.service.second_look import second_look
from labelsift.store import ledger, queue
from labelsift.store.tables import Project
from tests.support import kinds, samples
from tests.support.admin import admin_of
from tests.support.mirror import Fields, MirroredProject
from tests.support.studio import result

CLOCK = count(1_700_000_000, 10)


def now():
    return datetime.fromtimestamp(next(CLOCK), UTC).isoformat()


def wrong(project, task):
    return str((int(project.truth[task]) + 1 + task % 9) % 10)


def edit(project, task, label, by):
    project.tasks[task]["annotations"][0] |= {"result": result(label), "updated_by": by, "updated_at": now()}
    project.sync()


def audit_tasks(project):
    data = project.encoded().data
    return set(data.ids[data.audit].tolist())


def people(project):
    return {one.id: one for one in annotators(project.installation, 1)}


def listed(project, **which):
    return {one.task_id: one for one in second_look(project.installation, 1, **which)}


@pytest.fixture
def project():
    """Three annotators with 100 labels each, of whom the third has slipped on every fifth task."""
    project = MirroredProject.of_digits(330, audit_share=0.2, screen=False)
    project.encoded()
    project.slips = set(range(5, 301, 15))
    for person in (1, 2, 3):
        own = [task for task in range(1, 301) if task % 3 == (person + 2) % 3]
        project.label(own, lambda task: wrong(project, task) if task in project.slips else project.truth[task], person)
    project.cycle()
    return project


def test_the_one_who_slips_is_flagged_and_their_doubtful_labels_can_be_checked_off(project, product):
    rows = product.table("annotators", 1)
    assert [(row["id"], row["labels"], row["flag"]) for row in rows] == [
        ("1", "100", ""),
        ("2", "100", ""),
        ("3", "100", "slips"),
    ]
    assert float(rows[2]["slip_low"]) < 0.2 < float(rows[2]["slip_high"])
    assert "--set exclude_annotators=3" in rows[2]["note"]
    theirs, trained = listed(project, annotator=3), project.slips - audit_tasks(project)
    assert len(trained & theirs.keys()) >= 0.7 * len(trained)
    assert len(listed(project).keys() - trained) < 0.03 * 300
    assert {one.annotators[0].name for one in theirs.values()} == {"User 3"}

    admin, task, before = admin_of(project), next(iter(theirs)), project.status().second_look
    assert admin.put(f"/api/v1/projects/1/checked/{task}").status_code == 204
    assert (task in listed(project), project.status().second_look) == (False, before - 1)
    assert "lists task 330" in admin.put("/api/v1/projects/1/checked/330").json()["detail"]
    project.cycle()
    assert (task in listed(project), list(listed(project, checked=True))) == (False, [task])
    edit(project, task, next(one for one in "258" if one not in (theirs[task].label, project.truth[task])), by=3)
    project.cycle()
    assert task in listed(project)

    project.change(exclude_annotators="3")
    project.cycle()
    assert (people(project)[3].excluded, people(project)[3].labels, listed(project, annotator=3)) == (True, 100, {})
    assert 3 not in {one.annotator.id for one in rechecks(project.installation, 1)}


def test_the_recheck_ignores_the_models_answers_and_mends_the_quality(project):
    audit, before = {task for task in audit_tasks(project) if task <= 300}, project.status()
    asked, theirs = {one.task_id for one in rechecks(project.installation, 1)}, {n for n in audit if n % 3 == 2}
    assert theirs < asked < audit
    assert f"User 3, who may slip more often than the others, gave {len(theirs)} of the audit labels" in before.slips
    first, *rest = slips = sorted(project.slips & audit)
    for task in asked | audit:
        project.tasks[task]["annotations"][0] |= {"created_at": "2020-01-01T00:00:00Z"}
    for task in rest:
        edit(project, task, project.truth[task], by=1)
    second = {"result": result(project.truth[first]), "completed_by": 1, "lead_time": 1, "updated_at": now()}
    project.tasks[first]["annotations"].append(second)
    project.sync()
    admin = admin_of(project)
    for task in asked - project.slips:
        admin.put(f"/api/v1/projects/1/checked/{task}")
    after, counts = project.cycle(), recheck_counts(project.installation, 1)
    assert (counts.waiting, counts.changed, counts.confirmed) == (0, len(slips), len(asked) - len(slips))
    assert (after.slips, after.quality.n, after.model_id) == (None, before.quality.n, before.model_id)
    assert after.quality.value > before.quality.value
    assert not audit & listed(project).keys()


def test_a_correction_by_someone_else_still_counts_as_a_slip(project):
    for task in project.slips - audit_tasks(project):
        project.tasks[task]["annotations"][0] |= {"result": result(project.truth[task]), "updated_by": 1}
        project.tasks[task]["annotations"][0] |= {"created_at": now(), "updated_at": now()}
    project.sync()
    project.cycle()
    assert [one.flag for one in people(project).values()] == ["", "", "slips"]
    assert not project.slips & listed(project).keys()


def test_few_labels_get_no_all_clear_and_a_rollback_changes_no_doubt():
    project = MirroredProject.of_digits(200, audit_share=0, screen=False)
    project.label(range(1, 13))
    first = project.cycle()
    assert first.unchecked == "Labels are checked once there are 20 to train on. So far: 12."
    project.label(range(13, 61))
    assert "fewer than 10 labels have 60 of the 60" in project.cycle().unchecked
    page = admin_of(project).get("/projects/1/second-look").text
    assert ("Too few labels" in page, "No label looks doubtful" in page) == (True, False)
    project.label(range(61, 181), lambda task: wrong(project, task) if task % 20 == 0 else project.truth[task])
    assert project.cycle().unchecked is None
    before = list(listed(project))
    assert len([task for task in before if task % 20 == 0]) >= 4
    versions.pin(project.installation, 1, first.model_id)
    assert project.cycle().model_id == first.model_id
    assert list(listed(project)) == before


def test_a_flood_of_wrong_labels_is_judged_by_the_model_from_before_it():
    project = MirroredProject.of_digits(250, audit_share=0, screen=False)
    project.label(range(1, 101))
    good = project.cycle().model_id
    project.label(range(101, 241), lambda task: str((int(project.truth[task]) + 1) % 10), annotator=2)
    for _ in ("refused", "pinned"):
        assert project.cycle().model_id == good
        assert [one.flag for one in people(project).values()] == ["", "slips"]
        assert (len(listed(project, annotator=1)) < 5, len(listed(project, annotator=2)) > 100) == (True, True)
        versions.pin(project.installation, 1, good)


def test_overlapping_votes_are_compared_and_ties_go_to_the_likelier_label():
    project = MirroredProject.of_digits(150, audit_share=0, screen=False)
    project.label(range(1, 121))
    project.label(range(1, 61), lambda task: wrong(project, task) if task % 3 == 0 else project.truth[task], 2)
    status, run = project.cycle(), project.encoded()
    assert (status.training_labels, people(project)[2].shared) == (120, 60)
    assert people(project)[1].agreement == pytest.approx(2 / 3)
    rows = run.data.training(run.target)
    assert run.data.names(run.target, rows) == [project.truth[task] for task in run.data.ids[rows]]
    assert [one.flag for one in people(project).values()] == ["", "slips"]
    assert ([one.id for one in listed(project)[3].annotators], listed(project)[3].label) == ([1, 2], project.truth[3])
    assert project.cycle().model_id == status.model_id


def test_someone_who_mistypes_numbers_is_flagged():
    sample = kinds.numbers(200)
    project = MirroredProject(sample.config, [(Fields(data), values) for data, values in sample.tasks], screen=False)
    for task in range(1, 191):
        values = [{"number": 10 * project.truth[task][0]["number"]}] if task % 12 == 2 else project.truth[task]
        said = {"result": kinds.result(sample, values), "completed_by": 1 + task % 3, "lead_time": 1}
        project.tasks[task]["annotations"].append(said)
    project.sync()
    project.cycle()
    assert [one.flag for one in people(project).values()] == ["", "", "slips"]


def test_a_rechecked_number_replaces_the_first_instead_of_being_averaged_with_it():
    sample = kinds.numbers(100)
    pairs = [(Fields(data), values) for data, values in sample.tasks]
    project = MirroredProject(sample.config, pairs, audit_share=0.5, screen=False)
    project.encoded()
    for task, values in project.truth.items():
        project.tasks[task]["annotations"].append({"result": kinds.result(sample, values), "completed_by": 1})
    project.sync()
    project.cycle()
    task = rechecks(project.installation, 1)[0].task_id
    again = {"result": kinds.result(sample, [{"number": 500}]), "completed_by": 2, "updated_at": now()}
    project.tasks[task]["annotations"].append(again)
    project.sync()
    run = project.encoded()
    assert float(run.data.names(run.target, (run.data.ids == task).nonzero()[0])[0]) == 500


def test_a_prelabel_is_what_was_accepted_even_with_prefill_on():
    project = MirroredProject.of_digits(60, audit_share=0, screen=False, prefill=True)
    project.label(range(1, 31))
    project.prelabel({task: (wrong(project, task), None) for task in range(31, 61)})
    project.cycle()
    places = queue.upcoming(project.store, 1, 5)
    ledger.record(project.store, project.store.project(1), places, {one.task_id: one.answers for one in places})
    project.label([one.task_id for one in places], lambda task: wrong(project, task), annotator=2)
    project.cycle()
    assert (people(project)[2].prefilled, people(project)[2].accepted) == (5, 1)
    project.change(re.sub(r'value="(\d)"', r'value="digit \1" alias="\1"', project.store.project(1).label_config))
    project.cycle()
    assert (people(project)[2].prefilled, people(project)[2].accepted) == (5, 1)


def test_pace_skips_and_accepted_prefills_are_counted():
    project = MirroredProject.of_digits(80, audit_share=0, screen=False, prefill=True)
    project.label(range(1, 31))
    project.cycle()
    places = queue.upcoming(project.store, 1, 5)
    ledger.record(project.store, project.store.project(1), places, {one.task_id: one.answers for one in places})
    said = {int(line.id): line.predicted for line in project.queue()[:5]}
    *accepted, changed, skipped = said
    project.label([*accepted, changed], (said | {changed: str(9 - int(said[changed]))}).get, annotator=2)
    for task, seconds in zip(said, (2, 4, 6, 900), strict=False):
        project.tasks[task]["annotations"][0]["lead_time"] = seconds
    project.tasks[skipped]["annotations"].append({"was_cancelled": True, "completed_by": 2, "lead_time": 1})
    project.sync()
    project.cycle()
    one = people(project)[2]
    assert (one.labels, one.skips, one.median_seconds, one.prefilled, one.accepted) == (4, 1, 5, 4, 0.75)
    assert (one.slip_rate, people(project)[1].accepted) == (None, None)


def test_a_project_without_a_model_has_counts_only(product):
    config = '<View><Image name="item" value="$item"/><TextArea name="note" toName="item"/></View>'
    project = MirroredProject(config, samples.digit_uris(10), encoder="gradients", screen=False)
    project.tasks[1]["annotations"].append({"result": [], "completed_by": 7, "lead_time": 3})
    project.sync()
    project.cycle()
    [row] = product.table("annotators", 1)
    assert (row["id"], row["labels"], row["median_seconds"], row["slip_rate"]) == ("7", "1", "3.0", "")
    assert [admin_of(project).get(f"/projects/1/{tab}").status_code for tab in ("annotators", "recheck")] == [200, 200]


def test_downloads_keep_their_columns_and_open_cleanly_in_a_spreadsheet():
    names = ["=1+1", "größe;@x"]
    pairs = [(uri, f'["{names[int(digit) % 2]}"]') for uri, digit in samples.digit_uris(40)]
    project = MirroredProject(samples.config("image", names, choice="multiple"), pairs, encoder="gradients")
    project.label(range(1, 31))
    with project.store.changing(Project, 1) as stored:
        stored.user_names = {"1": "=Ünal"}
    project.cycle()
    admin = admin_of(project)

    def table(name):
        body = admin.get(f"/projects/1/{name}.csv").content
        assert body == b"\xef\xbb\xbf" + admin.get(f"/api/v1/projects/1/{name}.csv").content
        return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"))))

    lines = table("ranking")
    assert list(lines[0])[:7] == ["rank", "id", "score", "predicted", "confidence", "flag", "reason"]
    assert {"'=1+1", "größe;'@x"} <= {line["predicted_text"] for line in lines}
    assert all(line["link"].endswith(f"/projects/1/data?task={line['id']}") for line in lines)
    assert table("annotators")[0]["name"] == "'=Ünal"


@pytest.mark.parametrize(("unused", "marks"), [(40, {}), (0, {"ground_truth": True, "updated_by": None})])
def test_slips_show_beside_unused_classes_and_in_imports(unused, marks):
    """Label Studio marks an imported annotation as ground truth by default."""
    pairs = [pair for pair in samples.digit_uris(700) if pair[1] in "046"][:200]
    config = samples.config("image", [*"046", *(f"class {n}" for n in range(unused))])
    project = MirroredProject(config, pairs, encoder="gradients", audit_share=0, screen=False)
    slips = set(range(104, 201, 4))
    for person, own in ((1, range(1, 101)), (2, range(101, 201))):
        project.label(own, lambda n: "460"["046".index(project.truth[n])] if n in slips else project.truth[n], person)
    for task in project.tasks.values():
        task["annotations"][0] |= marks
    project.sync()
    project.cycle()
    careless = people(project)[2]
    assert (careless.flag, careless.slip_low < 0.25 < careless.slip_high) == ("slips", True)
    assert len(slips & listed(project).keys()) >= 10
