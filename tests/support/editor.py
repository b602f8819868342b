"""Label Studio's pages in Chromium."""

import re
from contextlib import contextmanager, suppress

from playwright.sync_api import TimeoutError as PlaywrightTimeoutError


@contextmanager
def signed_in(browser, url, email, password):
    context = browser.new_context(viewport={"width": 1360, "height": 800})
    context.set_default_timeout(90_000)
    # Nothing leaves loopback, and Label Studio itself would call out for its tips.
    context.route(re.compile(r"^(?!http://127\.0\.0\.1:)|/heidi-tips"), lambda route: route.abort())
    context.request.get(f"{url}/user/login/")  # without a page, which would go on to load the whole app
    token = next(cookie["value"] for cookie in context.cookies() if cookie["name"] == "csrftoken")
    form = {"email": email, "password": password, "csrfmiddlewaretoken": token}
    assert context.request.post(f"{url}/user/login/", form=form, max_redirects=0).status == 302
    try:
        yield context.new_page()
    finally:
        context.close()


def _next_task(page, action):
    with page.expect_response(lambda response: "id=next_task" in response.url) as served:
        action()
    return served.value.json()["id"]


def label_all_tasks(page, url, project):
    """Returns the task that the editor is given."""
    page.goto(f"{url}/projects/{project}/data")
    return _next_task(page, page.get_by_role("button", name="Label All Tasks").click)


def submit(page, label=None):
    """Choose `label`, or keep what is pre-filled, and submit. Returns what was saved, and the next task."""
    button = page.get_by_role("button", name="Submit current annotation")
    button.wait_for()
    page.wait_for_load_state("networkidle")
    if label is not None:
        page.locator(f'input[name="{label}"]').check()
    with page.expect_response(lambda reply: reply.request.method == "POST" and "/annotations" in reply.url) as saved:
        following = _next_task(page, button.click)
    assert saved.value.status == 201, saved.value.text()
    return saved.value.json(), following


def open_task(page, url, project, task, *, prefilled=True):
    """On a busy machine, Label Studio sometimes opens a linked task without its pre-fill. It is then opened again."""
    for _ in range(4):
        page.goto(f"{url}/projects/{project}/data?task={task}")
        page.get_by_role("button", name="Submit current annotation").wait_for()
        page.wait_for_load_state("networkidle")
        with suppress(PlaywrightTimeoutError):
            if prefilled:
                page.wait_for_function("() => window.Htx.annotationStore.selected.results.length", timeout=5000)
            return


def submit_open_task(page):
    with page.expect_response(lambda reply: reply.request.method == "POST" and "/annotations" in reply.url) as saved:
        page.get_by_role("button", name="Submit current annotation").click()
    assert saved.value.status == 201, saved.value.text()
    return saved.value.json()
