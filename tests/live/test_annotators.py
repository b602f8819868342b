"""A team of three on a real Label Studio, and an admin who follows up a flag in the console."""

import pytest
from playwright.sync_api import expect

from tests.support import console, samples
from tests.support.studio import checked, result

pytestmark = pytest.mark.slow
NAMES = ("First", "Second", "<b>Third")


def test_a_flag_leads_to_doubtful_labels_a_recheck_and_a_better_figure(sift, studio, browser, warm):
    project, team, ids = studio.text_project(200), [studio.new_annotator() for _ in NAMES], []
    for session, name in zip(team, NAMES, strict=True):
        ids.append(checked(session.get("/api/current-user/whoami"))["id"])
        studio.call("PATCH", f"users/{ids[-1]}/", {"first_name": name, "last_name": "Annotator"})
    sift.connect(project, audit_share=0.25, window=10, screen=False)
    slips, classes = {}, list(samples.SUBJECTS)
    for n, task in enumerate(list(project.truth)[:165]):
        label = classes[classes.index(project.truth[task]) - 1] if n % 9 == 2 else None
        annotation = project.submit(task, label, team[n % 3], lead_time=5 + n % 3)
        slips |= {task: annotation} if label else {}
    sift("cycle", project)
    rows, before = sift.table("annotators", project), sift.status(project)
    assert [(row["name"], row["labels"], row["median_seconds"], row["flag"]) for row in rows] == [
        ("First Annotator", "55", "5.0", ""),
        ("Second Annotator", "55", "6.0", ""),
        ("<b>Third Annotator", "55", "7.0", "slips"),
    ]
    doubted = [int(row["task_id"]) for row in sift.table("second-look", project, "--annotator", ids[2])]
    asked = {int(row["task_id"]) for row in sift.table("recheck", project)}
    assert len(slips.keys() & doubted) >= max(0.7 * len(slips.keys() - asked), len(doubted) - 2)

    sift.serve()
    with console.signed_in(browser, sift) as page:
        page.goto(f"/projects/{project}")
        expect(page.get_by_text("Slips may be holding the model's quality down")).to_be_visible()
        console.photograph(page, "overview")
        console.press(page, "Annotators")
        expect(page.get_by_role("heading", name="<b>Third Annotator may slip more often")).to_be_visible()
        console.photograph(page, "annotators")
        page.set_viewport_size({"width": 390, "height": 800})
        console.photograph(page, "annotators-narrow")
        page.set_viewport_size({"width": 1280, "height": 720})
        console.press(page, "See their doubtful labels")
        console.press(page, f"Mark as checked: task {doubted[0]}")
        expect(page.get_by_role("link", name=f"Task {doubted[0]}", exact=True)).to_have_count(0)
        console.photograph(page, "second-look")
        console.press(page, "Show those marked as checked")
        console.press(page, f"Undo: task {doubted[0]}")
        expect(page.get_by_text("No doubtful label is marked as checked.")).to_be_visible()
        page.goto(f"/projects/{project}/recheck")
        console.photograph(page, "recheck")
        page.goto(f"/projects/{project}/settings#exclude_annotators")
        expect(page.locator("#exclude_annotators")).to_be_visible()
    sift.stop()

    for task in asked & slips.keys():
        checked(team[0].patch(f"/api/annotations/{slips[task]}/", json={"result": result(project.truth[task])}))
    sift("mark-checked", project, *(asked - slips.keys()))
    sift("cycle", project)
    after = sift.status(project)
    assert (after["slips"], sift.table("recheck", project)) == (None, [])
    assert after["quality"]["value"] >= before["quality"]["value"]
    assert f"Changed: {len(asked & slips.keys())}." in sift.attempt("recheck", project).err
