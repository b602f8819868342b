"""A pool of 2,000 texts is finished from the console on a real Label Studio, with a kill in the middle."""

import itertools
import random
import signal

import pytest
from playwright.sync_api import expect

from tests.support import console, internals, samples
from tests.support.product import until

pytestmark = pytest.mark.slow
REMARKS = ["", " Really.", " What a day!", " More soon."]


def texts(count):
    """All different. A few name two subjects, and a model cannot know which one people will take."""
    chance = random.Random(0)
    found = [(text + more, label) for (text, label), more in itertools.product(samples.sentences(600), REMARKS)]
    chance.shuffle(found)
    for n in range(0, count, 25):
        other = chance.choice(list(samples.SUBJECTS))
        text = f"{found[n][0]} And then the {chance.choice(samples.SUBJECTS[other])}."
        found[n] = text, chance.choice([found[n][1], other])
    return found[:count]


def test_a_pool_is_finished_from_the_console(sift, studio, browser):
    pairs, served = texts(1997), {}
    project = studio.project(samples.config("text", samples.SUBJECTS), [*pairs, *pairs[:2], ("", "food")])
    sift.serve()

    def progress():
        return sift.http("GET", f"/api/v1/projects/{project}/finish").json()

    def label(count):
        for _ in range(count):
            task = project.next_task()
            served[task["id"]] = any(row["result"] for row in task["predictions"])
            project.submit(task["id"])

    def work_until(reached):
        """An annotator takes what Label Studio serves, and waits for each cycle."""
        while until(lambda: sift.rests(project)) and not reached(now := progress()):
            assert now["phase"] in ("training", "checking", "labelling"), now
            label(min((now["checks_left"] or 0) + (now["by_hand_left"] or 0) or 25, 25))
            until(lambda before=now: progress() != before, 100)
        return now

    sift.connect(project, prefill=True, window=60)
    until(lambda: sift.status(project)["last_cycle"] and sift.rests(project))
    with console.signed_in(browser, sift) as page:
        page.goto(f"/projects/{project}")
        console.press(page, "finish the pool")
        console.photograph(page, "finish-before")
        console.press(page, "Start finishing at 5%")
        work_until(lambda now: now["by_model"] is not None)
        expect(page.get_by_role("heading", name="Step 1 of 3")).to_be_visible(timeout=20_000)
        console.photograph(page, "finish-training")
        halfway = work_until(lambda now: now["checks"] > 0)
        expect(page.get_by_role("heading", name="Step 2 of 3")).to_be_visible(timeout=20_000)
        console.photograph(page, "finish-checking")
    assert halfway["phase"] == "checking"
    assert {row["source"] for row in sift.table("labels", project)} == {"human", ""}

    sift.http("POST", f"/api/v1/projects/{project}/cycles")
    sift.stop(signal.SIGKILL)
    label(5)
    sift.serve()
    until(lambda: progress() != halfway)  # those five are no checks if the first ones raised the threshold
    work_until(lambda now: now["checks"] > halfway["checks"])
    work_until(lambda now: now["phase"] == "done")
    with console.signed_in(browser, sift) as page:
        page.goto(f"/projects/{project}")
        expect(page.get_by_text("Done: annotators can stop.")).to_be_visible()
        console.photograph(page, "finish-overview")
        console.press(page, "See the progress")
        expect(page.get_by_role("heading", name="What is certified")).to_be_visible()
        console.photograph(page, "finish-done")
        page.set_viewport_size({"width": 390, "height": 800})
        console.photograph(page, "finish-done-narrow")
    sift.stop()
    sift("cycle", project)
    done = sift.status(project)["finish"]

    rows = {int(row["id"]): row for row in sift.table("labels", project)}
    human, model, neither = (
        {task for task in rows if rows[task]["source"] == source} for source in ("human", "model", "")
    )
    errors = sum(rows[task]["label"] != project.truth[task] for task in model)
    assert rows.keys() == project.truth.keys()
    assert (human, len(model)) == (served.keys(), done["certified"])
    assert neither == {int(line["id"]) for line in sift.table("queue", project, "--limit", 2000) if line["flag"]}
    assert len(neither) >= 3
    assert errors <= 0.05 * len(model)
    assert len(human) < 500
    in_studio = studio.call("GET", f"projects/{project}/export", exportType="JSON")
    assert {task["id"]: len(task["annotations"]) for task in in_studio} == dict.fromkeys(human, 1)

    checks = internals.finish_checks(project.id)
    assert len(checks) == done["checks"]
    assert not any(served[task] for task in checks)
    assert any(served.values())

    assert sift("finish", project, "--dry-run").startswith(done["message"])
    assert "Leave out --control" in sift.refusal("finish", project, "--cancel", "--control", "label")
    sift("finish", project, "--cancel")
    assert {row["source"] for row in sift.table("labels", project)} == {"human", ""}
    assert "A frozen model is being checked: 0 checks" in sift("finish", project, "--max-error", "0.1")
    print(done, errors, len(human))
