import csv
import io
import re
from html import escape

from PIL import Image
from playwright.sync_api import expect

from tests.support import console, samples
from tests.support.faults import is_in_order
from tests.support.product import until
from tests.support.web import plain_client


def idle(sift, project):
    until(lambda: sift.status(project)["last_cycle"] and sift.rests(project))


def test_an_admin_runs_a_project_by_keyboard(sift, studio, browser):
    project = studio.image_project(60, labelled=25, title="Console digits")
    [blank] = project.add([(samples.data_uri(samples.encoded(Image.new("L", (8, 8), 90))), "0")])
    sift.serve()
    with console.signed_in(browser, sift) as page:
        console.press(page, "Connect Console digits")
        idle(sift, project)
        before = sift.queue(project)
        assert before[-1] == blank

        console.press(page, "Settings")
        page.get_by_role("radio", name=re.compile("^nns")).check()
        page.locator('[name="nns.k"]').fill("many")
        page.get_by_label("Schedule", exact=True).fill("2h")
        console.press(page, "Save")
        expect(page.locator('[id="about-nns.k"]')).to_contain_text("whole number")
        expect(page.get_by_label("Schedule", exact=True)).to_have_value("2h")
        assert console.serious_faults(page) == []
        page.locator('[name="nns.k"]').fill("3")
        console.press(page, "Preview the queue")
        page.get_by_text("The first tasks under nns").wait_for()
        previewed = [int(text.split()[1]) for text in page.locator(".task a").all_inner_texts()]
        assert (sift.status(project)["options"], sift.queue(project)) == ({}, before)
        console.press(page, "Save")
        assert sift.status(project)["options"] == {"selector": "nns", "nns.k": 3, "schedule": "2h"}
        idle(sift, project)
        cycles = len(sift.cycles(project))
        console.press(page, "Run now")
        until(lambda: len(sift.cycles(project)) > cycles)
        idle(sift, project)
        assert [task for task in sift.queue(project) if task in previewed] == previewed
        expected = sift.queue(project, 3)
        assert project.label_next(3) == expected

        for tab in console.TABS:
            page.goto(f"/projects/{project}{tab}")
            for width in (1280, 375):
                page.set_viewport_size({"width": width, "height": 800})
                assert console.serious_faults(page) == [], (tab, width)
        console.press(page, "Noise")
        assert page.get_by_alt_text(f"Picture of task {blank}").evaluate("image => image.decode().then(() => true)")
        sift.connect(project, after_labels=0)  # so that the order holds while it is labelled
        console.press(page, f"Release task {blank}")
        idle(sift, project)
        order = sift.queue(project)
        assert order[-1] != blank
        until(lambda: is_in_order(sift, project, order.index(blank) + 1))
        assert project.label_next(order.index(blank) + 1) == order[: order.index(blank) + 1]

        console.press(page, "Pause")
        until(lambda: project.settings()[0] == "Sequential sampling")
        for name in ("Disconnect", "Disconnect", "Sign out"):
            console.press(page, name)
        assert sift.status(project)["state"] == "disconnected"
        assert page.goto(f"/projects/{project}").url.endswith(f"/sign-in?next=/projects/{project}")


def test_nothing_is_given_out_without_a_session_and_hostile_text_stays_text(sift, studio):
    markup, formula = "<script>alert(1)</script>", "=HYPERLINK(1)"
    pairs = [(f"{markup} {text}", markup if label == "food" else formula) for text, label in samples.sentences(40)]
    project = studio.project(
        samples.config("text", [escape(markup), formula]), [*pairs, pairs[0]], labelled=15, title="<b>bold"
    )
    sift.connect(project, window=10)
    sift.serve()
    idle(sift, project)  # a server starts with a cycle, which adds to the history
    base, admin = f"/projects/{project}", plain_client(base_url=sift.url)
    pages = ["/", "/?listed=1", f"{base}/doctor", *(base + tab for tab in console.TABS)]
    others = ("preview", "curve.svg", "ranking.csv", "history.csv", f"tasks/{min(project.truth)}/thumbnail")
    actions = ("connect", "disconnect", "run", "pause", "resume", "release", "settings", "pin/1", "unpin")
    actions += ("remove", "undo-release")
    replies = [admin.get(path) for path in (*pages, "/catalogue", *(f"{base}/{name}" for name in others))]
    replies += [admin.post(f"{base}/{name}") for name in actions]
    assert {(reply.status_code, reply.headers["location"].split("?")[0]) for reply in replies} == {(303, "/sign-in")}
    assert admin.post("/sign-in", data={"secret": sift.secret("backend")}).status_code == 401

    signed = admin.post("/sign-in", data={"secret": sift.secret("admin"), "next": "//elsewhere.invalid"})
    assert (signed.headers["location"], "HttpOnly" in signed.headers["set-cookie"]) == ("/", True)
    assert admin.get("/api/v1/projects").status_code == 401
    for path in pages:
        reply = admin.get(path)
        assert reply.status_code == 200
        assert markup not in reply.text
        assert "<b>bold" not in reply.text
        assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert escape(markup) in admin.get(f"{base}/queue").text
    predicted = {line["predicted"] for line in csv.DictReader(io.StringIO(admin.get(f"{base}/ranking.csv").text))}
    assert predicted == {markup, f"'{formula}"}
    assert admin.get(f"{base}/history.csv").text == sift.http("GET", f"/api/v1{base}/history.csv").text

    token = re.search(r'name="token" value="(.+?)"', admin.get(base).text)[1]
    assert {admin.post(f"{base}/{name}", data={"token": "stale"}).status_code for name in actions} == {403}
    assert (
        admin.post(f"{base}/pause", data={"token": token}, headers={"sec-fetch-site": "same-site"}).status_code == 403
    )
    assert sift.status(project)["state"] == "active"
    assert admin.post(f"{base}/settings", content=b"x" * 2**21).status_code == 413
    assert "is not connected" in admin.get("/projects/9999", headers={"accept": "text/html"}).text
