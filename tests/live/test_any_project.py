"""Projects with several inputs and controls, or none that we learn, as an admin and an annotator meet them."""

import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import console, layouts, samples
from tests.support.product import until
from tests.support.studio import result


def label_next(project, count, saved):
    served = []
    for _ in range(count):
        served.append(task := project.next_task()["id"])
        project.studio.call("POST", f"tasks/{task}/annotations/", {"result": saved(project.truth[task])})
    return served


def test_a_dry_run_needs_no_tasks_and_changes_nothing(sift, studio):
    project = studio.project(layouts.PAIRS)
    before = project.settings()
    plan = json.loads(sift("connect", project, "--dry-run", "--json"))
    assert (plan["inputs"], plan["unread"]) == (["premise", "hypothesis"], [])
    assert [(one["name"], one["kind"], one["service"]) for one in plan["targets"]] == [
        ("label", "classes", "learned"),
        ("second", "classes", "learned"),
        ("remark", "ordered", "ordered"),
    ]
    assert "premise (text), hypothesis (text)" in sift("connect", project, "--dry-run")
    assert "has no tasks" in sift.refusal("connect", project)
    assert (project.settings(), project.tabs(), json.loads(sift("status", "--json"))) == (before, {}, [])

    fixed = studio.project(samples.config("text", "ab").replace("$item", "The same for all"))
    refused = sift.attempt("connect", fixed, "--dry-run", "--json")
    assert (refused.code, refused.out, "cannot be served" in refused.err) == (2, "", True)


def test_two_controls_on_text_pairs_are_learned_in_one_queue(sift, studio, warm):
    pairs = layouts.text_pairs(110)
    project = studio.project(layouts.PAIRS)
    project.add(pairs[:30], labelled=True, result=layouts.choices)
    project.add(pairs[30:])
    sift.connect(project, audit_share=0.4, window=20)
    first = sift.queue(project)
    assert label_next(project, 18, layouts.choices) == first[:18]
    assert "--control NAME picks another" in sift("cycle", project)

    for control in ("label", "second"):
        now = json.loads(sift("status", project, "--json", "--control", control))
        assert now["training_labels"] > 30
        assert now["quality"]["value"] > 0.7
        lines = sift.table("queue", project, "--control", control)
        assert sum(line["predicted"] == project.truth[int(line["id"])][control] for line in lines) > 0.8 * len(lines)
    order = sift.queue(project)
    assert order != first[18:]
    assert label_next(project, 3, layouts.choices) == order[:3]


@pytest.mark.slow
def test_connect_and_doctor_tell_of_prelabels_and_ask_before_they_are_lost(sift, studio):
    project = studio.image_project(12)
    rows = [{"task": task, "model_version": "theirs", "result": result("1")} for task in project.truth]
    studio.call("POST", f"projects/{project}/import/predictions", rows)
    project.change(model_version="theirs", show_collab_predictions=True)
    plan = json.loads(sift("connect", project, "--dry-run", "--json"))
    source = {"versions": ["theirs"], "predictions": 12, "shown": True}
    assert (plan["prelabel_source"], plan["selector"], plan["warning"]) == (source, "errors", None)
    plan = json.loads(sift("connect", project, "--dry-run", "--json", "--set", "prelabels=false"))
    assert (plan["prelabel_source"], plan["selector"]) == (None, "coverage")
    assert "do not get the pre-labels of 'theirs'" in plan["warning"]

    assert "12 pre-labels from 'theirs'" in sift("connect", project, "--set", "encoder=gradients")
    assert sift.status(project)["prelabel_source"] == source
    examined = sift("doctor", project)
    assert "12 pre-labels from 'theirs'" in examined
    assert "annotators get our order" in examined


@pytest.mark.slow
def test_an_ordered_project_is_ranked_again_as_tasks_are_labelled_and_added(sift, studio):
    digits = samples.digit_uris(60)
    project = studio.project(layouts.POINTS, [one for one in digits if one[1] in "01"])
    sift.connect(project, encoder="gradients", false_alarms=0)
    first = sift.queue(project)
    assert label_next(project, 6, lambda _: layouts.point()) == first[:6]
    new = project.add([one for one in digits if one[1] == "7"])
    assert "No model learns" in sift("cycle", project)
    order, now = sift.queue(project), sift.status(project)
    assert order[0] in new, "nothing like it has been labelled"
    assert label_next(project, 3, lambda _: layouts.point()) == order[:3]
    assert (now["counts"]["labelled"], now["audit"]["tasks"], now["model_id"]) == (6, 0, None)


@pytest.mark.slow
def test_an_admin_connects_an_ordered_project_and_one_with_two_controls(sift, studio, browser):
    points = studio.project(layouts.POINTS, samples.digit_uris(20), title="Points")
    [blank] = points.add([(samples.data_uri(samples.encoded(Image.new("L", (8, 8), 90))), "0")])
    pairs = studio.project(layouts.TWO_PICTURES, layouts.picture_pairs(6), title="Pairs")
    [broken] = pairs.add([({"left": samples.data_uri(b"no"), "right": samples.digit_uris(1)[0][0]}, None)])
    sift.connect(pairs, encoder="gradients+gradients")
    sift.serve()
    assert sift.http("POST", f"/api/v1/projects/{points}/dry-run").json()["targets"][0]["service"] == "ordered"
    with console.signed_in(browser, sift, viewport={"width": 375, "height": 800}) as page:
        page.get_by_role("link", name="Dry run of Points").click()
        expect(page.get_by_role("row", name="point")).to_contain_text("since it is a <KeyPointLabels>")
        assert console.serious_faults(page) == []
        console.press(page, "Connect")
        until(lambda: sift.status(points)["last_cycle"] and sift.rests(points))
        order = sift.queue(points)
        assert (order[-1], sift.status(points)["audit"]["tasks"]) == (blank, 0)
        assert label_next(points, 3, lambda _: layouts.point()) == order[:3]
        page.reload()
        expect(page.get_by_text("No model learns")).to_be_visible()
        assert console.serious_faults(page) == []

        page.goto(f"/projects/{pairs}")
        console.press(page, "parity")
        console.press(page, "Noise")
        expect(page.get_by_role("link", name="parity")).to_have_attribute("aria-current", "true")
        expect(page.get_by_role("row", name=f"Task {broken}")).to_contain_text("no preview")
        picture = page.get_by_alt_text(f"Picture of right in task {broken}")
        assert picture.evaluate("image => image.decode().then(() => true)")
        assert console.serious_faults(page) == []
