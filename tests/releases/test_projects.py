"""Projects that earlier releases ran open whole, and go on where they were."""

import json
from datetime import datetime
from itertools import compress

import pytest
from safetensors.numpy import load_file

from labelsift.core import digest
from tests.releases import files, formulas, observe, state
from tests.releases.compare import assert_holds, assert_order, rounding_of
from tests.support import samples

KEPT_TABLES = ("memberships", "models", "cycles")


def every_project(*names, only=None, quick=None):
    """`only` and `quick` name a release: the one that is tested, and the one that is in the default run."""
    projects = [
        pytest.param(
            release, name, id=f"{release.name}-{name}", marks=() if quick in (None, release.name) else pytest.mark.slow
        )
        for release in files.releases_with(files.PROJECTS)
        for name in names or files.read_json(release / files.PROJECTS)
        if only in (None, release.name)
    ]
    return pytest.mark.parametrize(("release", "name"), projects)


@pytest.fixture
def recorded(release, name, tmp_path):
    return files.read_json(release / files.PROJECTS, tmp_path / "networks")[name]


@pytest.fixture
def live(studio, release, recorded, tmp_path):
    return restored(studio, release, recorded, tmp_path)


def restored(studio, release, recorded, tmp_path):
    """A copy of the project in Label Studio, and the state folder restored for it. `ids` maps recorded tasks to it."""
    project = studio.project(recorded["config"])
    project.ids = dict(zip(recorded["ids"], add(project, recorded["tasks"]), strict=True))
    created = datetime.fromisoformat(studio.call("GET", f"projects/{project}/")["created_at"])
    state.restore(release, tmp_path, state.Move(recorded["id"], project.id, int(created.timestamp()), project.ids))
    return project


def add(project, tasks):
    """Skips are sent apart, since an import takes them for labels."""
    skipped = [any(one.get("was_cancelled") for one in task.get("annotations", ())) for task in tasks]
    given = [{"data": task["data"]} if skip else task for task, skip in zip(tasks, skipped, strict=True)]
    ids = project.studio.call("POST", f"projects/{project}/import", given, return_task_ids="true")["task_ids"]
    for task in compress(ids, skipped):
        project.studio.call("POST", f"tasks/{task}/annotations/", {"result": [], "was_cancelled": True})
    return ids


def kept_rows(home, project):
    return {table: state.rows(home, table, project) for table in KEPT_TABLES}


def audit_tasks(home, project):
    query = "SELECT id FROM tasks JOIN memberships USING (project_id, key) WHERE audit AND project_id = ?"
    with state.database(home / "labelsift.db") as db:
        return {task for [task] in db.execute(query, [project])}


def assert_only_changed_copies_added(before, after):
    """The screen makes those of labelled pictures. They are appended, so only a cache's last block may differ."""
    assert after.keys() == before.keys()
    for name, old in before.items():
        new, last = after[name], max((number for number, _, _ in old["blocks"]), default=0)
        assert old["places"].items() <= new["places"].items()
        added = new["places"].keys() - old["places"].keys()
        assert added <= {digest(key, "changed 1") for key in old["places"]}
        assert {block for block in old["blocks"] if block[0] < last or not added} <= set(new["blocks"])


def shapes(file):
    return {name: (weights.dtype, weights.shape) for name, weights in load_file(file).items()}


def without(values, *names):
    return {name: value for name, value in values.items() if name not in names}


@every_project()
def test_it_opens_with_its_labels_audit_tasks_versions_pin_and_history(product, release, recorded, tmp_path):
    state.restore(release, tmp_path)
    before = kept_rows(product.home, recorded["id"])
    assert all(before.values())
    assert any(member["audit"] for member in before["memberships"])
    assert_holds(observe.project(product, recorded["id"]), recorded["seen"])
    before["models"] = [without(version, "trained_from") for version in before["models"]]
    assert_holds(kept_rows(product.home, recorded["id"]), before)


@every_project(quick=files.FIRST)
def test_its_export_and_a_fresh_one_give_its_answers(product, release, name, recorded, tmp_path):
    state.restore(release, tmp_path)
    old, new, export = tmp_path / "exports" / name, tmp_path / "fresh", recorded["export"]
    product("export", recorded["id"], "--out", new)
    for folder in (old, new):
        assert_holds(
            observe.answers(folder, export["factory"], export["data"]), export["answers"], rounding_of(release)
        )
    assert_holds(*(json.loads((folder / "labelsift.json").read_text()) for folder in (new, old)))
    for file in old.rglob("*.safetensors"):
        assert shapes(new / file.relative_to(old)) == shapes(file)


@every_project(only="0.2.0", quick=files.FIRST)
def test_its_next_cycle_keeps_its_arrays_versions_audit_tasks_and_labels(sift, live, recorded):
    caches, before, seen = state.cached(sift.home), kept_rows(sift.home, live.id), recorded["seen"]
    sift("cycle", live)
    found = observe.project(sift, live.id)
    now = state.cached(sift.home)
    assert len(now) - len(caches) <= ("RectangleLabels" in recorded["config"])  # its patches were not recorded
    assert_only_changed_copies_added(caches, {name: now[name] for name in caches})
    assert_holds(kept_rows(sift.home, live.id)["memberships"], before["memberships"])
    assert {one["id"] for one in found["versions"]} >= {one["id"] for one in seen["versions"]}
    # A finish draws its checks by the tasks' ids, which the copy does not keep. So only people's labels are compared.
    moved = [line | {"id": str(live.ids[int(line["id"])])} for line in seen["labels"] if line["source"] == "human"]
    assert [line for line in found["labels"] if line["source"] == "human"] == moved
    assert live.next_task()["id"] == found["queue"][0]["id"]


@every_project(only=files.FIRST)
def test_its_next_cycle_encodes_nothing_and_changes_nothing(sift, release, live, recorded):
    caches, before, seen = state.cached(sift.home), kept_rows(sift.home, live.id), recorded["seen"]
    sift("cycle", live)
    corrected = formulas.cache_name("text surface 4")  # what checks saw in short texts and emoji was wrong
    now, names = state.cached(sift.home), {digest(one["name"].lower()) for one in seen["status"]["classes"]}
    of_names = [file for file in now.keys() - caches.keys() if now[file]["places"].keys() == names]  # for the replay
    assert_only_changed_copies_added(caches, without(now, corrected, *of_names))

    found, after = observe.project(sift, live.id), kept_rows(sift.home, live.id)
    notes = [note.replace(f"unpin {recorded['id']}", f"unpin {live.id}") for note in seen["status"]["notes"]]
    notes = [note.replace("covered, ssim, edges, neighbours,", "ssim, edges,") for note in notes]  # two start sooner
    notes = [note.replace(" labels; there are", " training labels; there are") for note in notes]
    # The comparisons asked for more labels than the project has left, and the second look had a laxer method.
    status = without(seen["status"], "project", "last_cycle", "against_random", "stopping")
    status |= {"notes": notes, "second_look": len(found["second_look"])}
    assert found["status"]["against_random"]["learning"]["labels_needed"] <= status["counts"]["pool"]
    assert_holds(found["status"], status, rounding_of(release))
    assert_holds(found["versions"], seen["versions"])
    assert_holds(after["memberships"], before["memberships"])
    assert_holds(after["cycles"][:-1], before["cycles"])
    lines = [without(line, "rank", "reason") | {"id": live.ids[line["id"]]} for line in seen["queue"]]
    assert_order(release, found["queue"], lines)

    assert list(live.settings()) == recorded["settings"]["ours"]
    assert live.next_task()["id"] == found["queue"][0]["id"]
    sift("disconnect", live)
    assert list(live.settings()) == recorded["settings"]["own"]


@every_project("classes", "entities", "numbers", quick=files.FIRST)
def test_new_tasks_and_labels_are_stored_as_its_own_were(sift, live, recorded):
    """The audit draw, a version's settings with their origin, label strings, and the names of weights."""
    with state.database(sift.home / "labelsift.db") as db:
        [salt] = db.execute("SELECT salt FROM projects WHERE id = ?", [live.id]).fetchone()
        db.execute("UPDATE projects SET read_until = 1")  # so that all labels are read from Label Studio again
    before, later = kept_rows(sift.home, live.id), recorded["later_tasks"]
    add(live, [*later[:2], *({"data": task["data"]} for task in later[2:])])
    sift("unpin", live)
    after = kept_rows(sift.home, live.id)

    known = {member["key"] for member in before["memberships"]}
    share = recorded["seen"]["status"]["options"]["audit_share"]
    drawn = [one for one in after["memberships"] if one["key"] not in known and one["cohort"] is not None]
    assert len(drawn) == len(later) - 2
    assert [one["audit"] for one in drawn] == [formulas.is_audit(salt, one["key"], share) for one in drawn]

    old, new = before["models"][-1], after["models"][-1]
    assert new["label_count"] == old["label_count"] + 2
    assert_holds(new, {name: old[name] for name in ("settings", "labels")})
    heads = [load_file(sift.home / f"models/{live}/{version['id']}/head.safetensors") for version in (old, new)]
    assert heads[0].keys() <= heads[1].keys()  # a head for entities has gained some


@every_project("classes", "own-model", "tuned-encoder", only=files.FIRST)
def test_one_whose_second_input_was_passed_over_is_read_again_and_keeps_all(sift, studio, release, recorded, tmp_path):
    """Release 0.1.0 stored the same whether or not the config showed more than the field that it read."""
    config = samples.with_title(recorded["config"])
    tasks = [task | {"data": task["data"] | {"title": f"Part {n % 7}"}} for n, task in enumerate(recorded["tasks"])]
    live = restored(studio, release, recorded | {"config": config, "tasks": tasks}, tmp_path)
    seen, before = recorded["seen"], audit_tasks(sift.home, live.id)
    sift("cycle", live)

    found = observe.project(sift, live.id)
    assert audit_tasks(sift.home, live.id) == before != set()
    assert {one["id"] for one in seen["versions"]} <= {one["id"] for one in found["versions"]}
    for name in ("pinned", "training_labels", "audit"):
        assert_holds(found["status"][name], seen["status"][name])
    assert found["status"]["quality"]["n"] == seen["status"]["quality"]["n"]
    assert found["status"]["gain"]
    assert "duplicate" not in {line["flag"] for line in found["queue"]}
    if seen["status"]["pinned"]:
        assert found["status"]["model_id"] == seen["status"]["model_id"]
        sift("export", live, "--out", tmp_path / "pinned")
        export = recorded["export"]
        answers = observe.answers(tmp_path / "pinned", export["factory"], export["data"])
        assert_holds(answers, export["answers"], rounding_of(release))
