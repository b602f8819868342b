"""The console when things do not go smoothly. The tests share one server and one project, and leave both usable."""

import re
import signal
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import console, internals, samples
from tests.support.faults import faulty
from tests.support.product import Product, until

QUICK = {"encoder": "gradients", "window": 10, "schedule": "off", "audit_share": 0}
LATE = {"timeout": 60_000}  # only ends a test that hangs
BLANKS = 27  # a page of the Noise tab, and two more


def blank(shade):
    return samples.data_uri(samples.encoded(Image.new("L", (8, 8), shade))), "0"


@pytest.fixture(scope="module")
def shared(studio, tmp_path_factory):
    project = studio.image_project(80, labelled=20, title="Shared digits")
    project.add([blank(shade) for shade in range(BLANKS)])
    with pytest.MonkeyPatch.context() as patch:
        server = Product(patch, None, tmp_path_factory.mktemp("console"))
        with faulty(server.use(studio).set(LABELSIFT_HOME=server.home), studio) as proxy:
            server.serve()
            connect(server, project)
            idle(server, project)
            yield SimpleNamespace(server=server, project=project, proxy=proxy)
            server.stop(signal.SIGKILL)


@pytest.fixture
def project(shared):
    return shared.project


@pytest.fixture
def server(shared, sift):
    """Commands, through `sift`, use its state folder too."""
    sift.set(LABELSIFT_HOME=shared.server.home)
    return shared.server


@pytest.fixture(scope="module")
def window(browser, shared):
    with console.signed_in(browser, shared.server) as page:
        page.close()
        yield page.context


@pytest.fixture
def page(window):
    yield window.new_page()
    for page in window.pages:
        page.close()


def connect(server, project, **options):
    server.http("PUT", f"/api/v1/projects/{project}", {"options": QUICK | options}).raise_for_status()


def status(server, project):
    return server.http("GET", f"/api/v1/projects/{project}").json()


def idle(server, project):
    until(lambda: status(server, project)["last_cycle"] and server.rests(project))


def flags(server, project, flag):
    return [one["task_id"] for one in server.http("GET", f"/api/v1/projects/{project}/flags?flag={flag}").json()]


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def field(page, key):
    return page.locator(f'[name="{key}"]')


def notice(page):
    return page.get_by_role("status")


@pytest.mark.slow
def test_two_admins_keep_each_others_settings_or_are_told(page, browser, server, project):
    with console.signed_in(browser, server) as other:
        for one in (page, other):
            one.goto(f"/projects/{project}/settings")
        field(page, "after_labels").fill("70")
        field(page, "prefill").check()
        click(page, "Save")
        field(other, "window").fill("12")
        click(other, "Save")
        assert status(server, project)["options"].items() >= {"after_labels": 70, "prefill": True, "window": 12}.items()

        field(page, "window").fill("14")
        field(page, "prefill").uncheck()
        click(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("someone else has set window to 12")
        assert status(server, project)["options"]["window"] == 12
        click(page, "Save")
        saved = status(server, project)["options"]
        assert (saved["window"], saved["after_labels"], "prefill" in saved) == (14, 70, False)


@pytest.mark.slow
def test_what_was_typed_outlasts_the_sign_in(page, server, project):
    page.goto(f"/projects/{project}/settings")
    field(page, "finetune_epochs").fill("7")
    page.context.clear_cookies()  # as the browser does after 12 hours
    expect(page.get_by_role("alert")).to_contain_text("Your sign-in has ended", use_inner_text=True, **LATE)
    click(page, "Save")
    for secret in ("mistyped", server.secret("admin")):
        page.get_by_label("Admin secret").fill(secret)
        click(page, "Sign in")
    expect(notice(page)).to_contain_text("nothing was changed")
    expect(field(page, "finetune_epochs")).to_have_value("7")
    assert "finetune_epochs" not in status(server, project)["options"]
    click(page, "Save")
    assert status(server, project)["options"]["finetune_epochs"] == 7


def test_values_of_a_selector_that_is_not_chosen_are_kept(page, server, project):
    page.goto(f"/projects/{project}/settings")
    page.get_by_role("radio", name=re.compile("^nns")).check()
    field(page, "nns.k").fill("few")
    page.get_by_role("radio", name=re.compile("^coverage")).check()
    click(page, "Save")
    expect(page.get_by_text("Give a whole number")).to_be_visible()
    field(page, "nns.k").fill("4")
    click(page, "Save")
    saved = status(server, project)
    assert (saved["selector"], saved["options"]["nns.k"]) == ("coverage", 4)


def test_a_target_of_90_and_a_malformed_list_are_refused_plainly(page, server, sift, project):
    page.goto(f"/projects/{project}/settings")
    field(page, "target").fill("90")
    field(page, "exclude_annotators").fill("ann; bob")
    click(page, "Save")
    expect(page.locator("#about-target")).to_contain_text("give 0.9 for 90%")
    expect(page.locator("#about-exclude_annotators")).to_contain_text("Give Label Studio's user ids, which are numbers")
    assert "give 0.9 for 90%" in sift.refusal("connect", project, "--set", "target=90")
    reply = server.http("PUT", f"/api/v1/projects/{project}", {"options": {"target": 90}})
    assert (reply.status_code, "give 0.9 for 90%" in reply.text) == (400, True)
    assert not status(server, project)["options"].keys() & {"target", "exclude_annotators"}


def test_a_page_refreshes_and_keeps_the_focus_and_ticks(page, server, project):
    page.goto(f"/projects/{project}")
    link = page.get_by_role("link", name="Open in Label Studio")
    link.focus()
    labelled = status(server, project)["counts"]["labelled"]
    noise = page.context.new_page()
    noise.goto(f"/projects/{project}/noise?flag=blank")
    first, second, *_ = flags(server, project, "blank")
    noise.get_by_label(f"Tick task {second}", exact=True).check()

    project.submit(project.next_task()["id"])
    server.http("POST", f"/api/v1/projects/{project}/releases", {"tasks": [first]})
    expect(page.locator(".card", has=link).locator(".big")).to_have_text(str(labelled + 1), **LATE)
    expect(link).to_be_focused()
    expect(noise.get_by_label(f"Tick task {first}", exact=True)).to_have_count(0, **LATE)
    assert [box.input_value() for box in noise.locator("[name=task]:checked").all()] == [str(second)]
    assert server.http("DELETE", f"/api/v1/projects/{project}/releases/{first}").status_code == 204
    idle(server, project)


def test_a_release_keeps_the_view_and_can_be_undone(page, server, project):
    idle(server, project)
    *_, last_but_one, last = before = flags(server, project, "blank")
    page.goto(f"/projects/{project}/noise?flag=blank&page=2")
    click(page, f"Release task {last_but_one}")
    assert page.url.endswith("noise?flag=blank&page=2")
    expect(notice(page)).to_contain_text(f"Released task {last_but_one}. The queue follows at the next cycle.")
    assert console.serious_faults(page) == []
    click(page, f"Release task {last}")
    expect(page.locator(".chips [aria-current]")).to_have_text("blank 25")
    expect(page.locator("[name=task]")).to_have_count(25)

    idle(server, project)
    click(page, "Undo")
    expect(notice(page)).to_contain_text(f"The release of task {last} is undone")
    assert "flag=blank" in page.url
    idle(server, project)
    assert set(flags(server, project, "blank")) == set(before) - {last_but_one}
    server.http("DELETE", f"/api/v1/projects/{project}/releases/{last_but_one}")


def test_the_rest_are_released_when_one_task_is_deleted(page, server, studio, project):
    gone, *rest = added = project.add([blank(shade) for shade in (200, 201, 202)])
    until(lambda: set(added) <= set(flags(server, project, "blank")))
    page.add_init_script("Object.defineProperty(document, 'hidden', {value: true})")  # so no refresh drops the row
    page.goto(f"/projects/{project}/noise?flag=blank&page=2")
    for task in added:
        page.get_by_label(f"Tick task {task}", exact=True).check()
    studio.call("DELETE", f"tasks/{gone}/")
    until(lambda: gone not in flags(server, project, "blank"))
    click(page, "Release ticked tasks")
    expect(notice(page)).to_contain_text(f"Released tasks {rest[0]}, {rest[1]}. Project {project} has no task {gone}")
    assert not set(rest) & set(flags(server, project, "blank"))


@pytest.fixture(scope="module")
def skipper(studio):
    return studio.new_annotator()


@pytest.mark.parametrize(
    ("skip_queue", "words", "goes_to_a_colleague"),
    [("REQUEUE_FOR_OTHERS", "to other annotators only", True), ("REQUEUE_FOR_ME", "back to whoever skipped it", False)],
)
def test_the_page_says_who_gets_a_skipped_task(page, server, studio, skipper, skip_queue, words, goes_to_a_colleague):
    project = studio.image_project(1, skip_queue=skip_queue)
    [task] = project.truth
    project.submit(task, was_cancelled=True, annotator=skipper)
    connect(server, project)
    idle(server, project)
    page.goto(f"/projects/{project}/noise")
    expect(page.get_by_text("Even once it is released")).to_be_visible()
    click(page, f"Release task {task}")
    expect(notice(page)).to_contain_text(f"Someone has skipped task {task}. Label Studio serves a skipped task {words}")
    idle(server, project)
    page.goto(f"/projects/{project}/queue")
    expect(page.get_by_text("Someone has skipped it")).to_be_visible()

    gets, does_not = (studio.http, skipper) if goes_to_a_colleague else (skipper, studio.http)
    assert does_not.get(f"/api/projects/{project}/next/").status_code == 404
    assert project.next_task(gets)["id"] == task
    assert server.http("DELETE", f"/api/v1/projects/{project}/stored-state").status_code == 204


def test_before_the_first_read_and_the_first_model_it_says_what_happens(page, server, sift, studio):
    project = studio.image_project(12, title="Just connected")
    with internals.installation().store.lock("cycle", project.id):
        connect(server, project, selector="nns")
        page.goto("/")
        expect(page.get_by_role("row", name="Just connected")).to_contain_text("not read yet")
        page.goto(f"/projects/{project}")
        expect(page.locator("main")).to_contain_text("Nothing is ranked yet")
        expect(page.locator("main")).to_contain_text("Known once its tasks have been read")
        assert "0 labelled" not in sift("status", project)
    expect(page.locator("main")).to_contain_text("Ranked by coverage, not yet by nns", **LATE)
    expect(page.locator("main")).to_contain_text("of 12 tasks")
    assert "nns; the present queue is by coverage" in sift("status", project)
    server.http("DELETE", f"/api/v1/projects/{project}/stored-state")


def test_connecting_again_brings_back_the_control_and_its_settings(page, server, studio):
    rating = '<Rating name="stars" toName="item"/><Choices'
    config = samples.config("image", "0123456789").replace("<Choices", rating)
    project = studio.project(config, samples.digit_uris(12), title="Two controls")
    connect(server, project, control="label", seed=5)
    idle(server, project)
    before = status(server, project)
    page.goto(f"/projects/{project}")
    for name in ("Disconnect", "Disconnect", "Connect Two controls"):
        click(page, name)
    after = status(server, project)
    assert (after["state"], after["kind"], after["options"]) == ("active", "classes", before["options"])
    server.http("DELETE", f"/api/v1/projects/{project}/stored-state")


def test_it_asks_before_taking_the_queue_from_another_state_folder(page, server, sift, studio, tmp_path):
    project = studio.image_project(3, title="Held elsewhere")
    sift.set(LABELSIFT_HOME=tmp_path / "other").connect(project, **QUICK)
    assert server.http("PUT", f"/api/v1/projects/{project}", {}).status_code == 409
    page.goto("/")
    click(page, "Connect Held elsewhere")
    expect(page.locator("main")).to_contain_text("Connecting takes it over")
    assert server.http("GET", f"/api/v1/projects/{project}").status_code == 404


@pytest.mark.parametrize("deleted", [False, True])
def test_a_project_that_is_over_keeps_its_history_until_it_is_removed(page, server, studio, deleted):
    project = studio.image_project(12, title=(title := f"Over {deleted}"))
    connect(server, project)
    idle(server, project)
    if deleted:
        studio.call("DELETE", f"projects/{project}/")
    page.goto("/")
    page.get_by_role("link", name=title).click()
    click(page, "Disconnect")
    click(page, "Disconnect")
    page.get_by_role("link", name=title).click()
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("cell", name="0 labels").first).to_be_visible()

    click(page, "Remove")
    assert status(server, project)["state"] == "disconnected"
    click(page, "Remove")
    expect(notice(page)).to_contain_text(f"Removed “{title}”")
    expect(page.get_by_text("Asking Label Studio")).to_have_count(0, **LATE)
    expect(page.get_by_role("link", name=re.compile(f"^{title}"))).to_have_count(0)
    expect(page.get_by_role("button", name=f"Connect {title}")).to_have_count(0 if deleted else 1)
    assert server.http("GET", f"/api/v1/projects/{project}").status_code == 404


@contextmanager
def out_of_action(proxy, how):
    """Frozen, Label Studio takes requests and never answers. Stopped, the proxy in front of it answers 502."""
    thawed = threading.Event()
    proxy.fault = (lambda request: thawed.wait() and None) if how == "frozen" else (lambda request: (502, {}, b""))
    try:
        yield
    finally:
        proxy.fault = None
        thawed.set()


@pytest.mark.slow
@pytest.mark.parametrize(("how", "cause"), [("frozen", "not finish"), ("stopped", "answered 502")])
def test_without_label_studio_it_shows_stored_state_and_the_cause(page, shared, server, project, how, cause):
    idle(server, project)
    with out_of_action(shared.proxy, how):
        page.goto("/")
        expect(page.get_by_role("row", name="Shared digits")).to_contain_text(re.compile(r"2\d of 1\d\d"))
        beside = page.context.new_page()
        beside.goto(f"/projects/{project}")
        click(beside, "Pause")
        expect(notice(beside)).to_contain_text(re.compile(f"Paused here, but .* we keep trying.*({cause}|not finish)"))
        assert "run this again" not in notice(beside).inner_text()
        expect(beside.get_by_text("so annotators get our order")).to_be_visible()
        expect(page.locator(".note.bad")).to_contain_text(cause, **LATE)
    until(lambda: project.settings()[0] == "Sequential sampling")
    expect(page.locator(".note.bad")).to_have_count(0, **LATE)
    click(beside, "Resume")
    until(lambda: project.settings()[0] == "Uncertainty sampling")


@pytest.mark.slow
def test_a_page_says_that_it_is_stale_when_the_server_stops(page, server, project):
    idle(server, project)
    page.goto(f"/projects/{project}")
    badge = page.locator("h1 .badge")
    expect(badge).to_have_text("active", **LATE)
    server.server.send_signal(signal.SIGSTOP)
    try:
        expect(page.get_by_role("alert")).to_contain_text("labelsift does not answer", use_inner_text=True, **LATE)
        expect(badge).to_have_text("unknown")
    finally:
        server.server.send_signal(signal.SIGCONT)
    expect(badge).to_have_text("active", **LATE)
    expect(page.get_by_role("alert")).to_have_count(0)
