import pytest
from playwright.sync_api import expect

from tests.support import console, samples
from tests.support.product import until


def shown_tasks(page):
    return [int(text.split()[1]) for text in page.locator(".cards .task a").all_inner_texts()]


@pytest.mark.slow
def test_an_admin_seeks_a_class_and_sends_what_a_search_finds_to_the_front(sift, studio, browser, warm, tmp_path):
    pairs = samples.sentences(260)
    food, others = ([pair for pair in pairs if (pair[1] == "food") == wanted] for wanted in (True, False))
    project = studio.project(samples.config("text", samples.SUBJECTS), [*others[:120], *food[:12]])
    sift.connect(project, window=20, schedule="off")
    ids = sorted(sift.queue(project))
    rare = set(ids[120:])
    project.label(ids[:54])
    assert "Did you mean 'food'" in sift.refusal("connect", project, "--selector", "seek", "--set", "classes=fod")
    printed = sift.table("search", project, "something", "to", "eat", "--limit", 2, "--send")
    assert len(printed) == 2
    assert {int(line["id"]) for line in printed} <= rare & set(project.label_next(3))

    def settled():
        until(lambda: sift.rests(project))
        lines = sift.table("queue", project)
        return [int(line["id"]) for line in lines], {int(one["id"]) for one in lines if "audit" in one["reason"]}

    def look(page, name):
        for width in (375, 1280):
            page.set_viewport_size({"width": width, "height": 900})
            page.screenshot(path=tmp_path / f"{name}-{width}.png")
            assert console.serious_faults(page) == [], (name, width)

    sift.serve()
    until(lambda: sift.status(project)["counts"]["labelled"] == 57)
    settled()
    with console.signed_in(browser, sift) as page:
        page.goto(f"/projects/{project}")
        look(page, "overview")
        console.press(page, "Seek more of it")
        order, audit = settled()
        assert len(rare.intersection([task for task in order if task not in audit][:5])) >= 3

        console.press(page, "Queue")
        look(page, "queue")
        page.get_by_label("Words to search for").fill("<b>bad</b> weather")
        console.press(page, "Search")
        page.get_by_text("Tick all on this page").wait_for(timeout=90_000)
        expect(page.get_by_text("for “<b>bad</b> weather”")).to_be_visible()
        example = shown_tasks(page)[0]
        console.press(page, f"More like this: task {example}")
        page.get_by_text("Tick all on this page").wait_for()
        hits = shown_tasks(page)
        assert not set(hits) & {example, *audit}
        for task in hits[:3]:
            page.get_by_label(f"Tick task {task}", exact=True).check()
        console.press(page, "Send ticked tasks to the front")
        look(page, "hits")
        after, _ = settled()
        assert [task for task in after if task not in audit][:3] == hits[:3]
        assert [task if task in audit else 0 for task in after] == [task if task in audit else 0 for task in order]

    base = f"/api/v1/projects/{project}"
    asked = sift.http("POST", f"{base}/searches", {"like": example}).json()
    found = until(lambda: sift.http("GET", f"{base}/searches/{asked['id']}").json()["hits"])
    assert [hit["id"] for hit in found[:25]] == hits
    assert sift.http("POST", f"{base}/front", {"tasks": sorted(audit)}).status_code == 400
    assert sift.http("GET", f"{base}/front").json() == hits[:3]
    assert project.label_next(4) == after[:4]
    assert sift.http("DELETE", f"{base}/front").status_code == 204
