"""Each medium goes through connect, label, retrain and reorder, and shows in the console."""

import json

import pytest
from playwright.sync_api import expect

import labelsift
from tests.support import console, media_projects
from tests.support.media_projects import CASES
from tests.support.web import web_server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    return media_projects.save_encoders(tmp_path_factory.mktemp("encoders"))


@pytest.fixture
def files(sift):
    """A host that labelsift may fetch from. Gives a function that puts a file there, and the requests seen."""
    kept = {}
    with web_server(lambda request: (200, {}, kept.get(request.path, b""))) as (url, seen):
        sift.set(LABELSIFT_ALLOWED_HOSTS="127.0.0.1")

        def link(content, suffix):
            kept[path := f"/{len(kept)}.{suffix}"] = content
            return url + path

        yield link, seen


def connected(sift, studio, encoders, case, tasks, **options):
    project = studio.project(media_projects.config(case.tags), tasks)
    sift.connect(project, encoder=case.encoder.format(**encoders), **options)
    return project


@pytest.mark.parametrize("name", CASES)
def test_the_loop_runs_on_each_medium(name, sift, studio, encoders, files, tmp_path):
    case, (link, _) = CASES[name], files
    tasks = media_projects.tasks(case, 40, link)
    project = connected(sift, studio, encoders, case, [*tasks, tasks[0]], audit_share=0, window=20, false_alarms=0)
    ids, now = list(project.truth), sift.status(project)
    assert (now["media"], now["unread"], now["service"], now["model_id"]) == (case.media, [], "learned", None)
    assert json.loads(sift("connect", project, "--dry-run", "--json"))["inputs"] == list(case.media)

    before = sift.queue(project)
    assert project.label_next(14) == before[:14]
    sift("cycle", project)
    lines, now = sift.table("queue", project, "--limit", 100), sift.status(project)
    after = [int(line["id"]) for line in lines]
    assert (now["training_labels"], now["last_error"]) == (14, None)
    assert after != before[14:]
    assert project.label_next(3) == after[:3]
    assert sum(line["predicted"] == project.truth[int(line["id"])] for line in lines) >= 0.85 * len(lines)
    if name != "Table":  # equal records are test cases, and not noise
        assert [(int(line["id"]), line["flag"]) for line in lines if line["flag"]] == [(ids[-1], "duplicate")]

    def save(content, suffix):
        (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.{suffix}").write_bytes(content)
        return str(path)

    sift("export", project, "--out", "model")
    answers = labelsift.load("model").predict([case.data(ids.index(task), save) for task in after[:6]])
    assert [one.answer for one in answers] == [line["predicted"] for line in lines[:6]]


def test_the_console_previews_each_medium(sift, studio, encoders, files, browser):
    projects = {
        name: connected(sift, studio, encoders, case, media_projects.tasks(case, 2, files[0]))
        for name, case in CASES.items()
    }
    sift.serve(polls=False)
    with console.signed_in(browser, sift) as page:
        for name, project in projects.items():
            page.goto(f"/projects/{project}/queue")
            previews = page.locator(".inputs :is(img, p)")
            expect(previews).to_have_count(2 * len(CASES[name].media))
            for preview in previews.all():
                shown = preview.evaluate("one => one.src ? one.decode().then(() => one.naturalWidth) : one.innerText")
                assert shown not in (0, "(empty)"), name


def test_html_is_neither_run_nor_followed(sift, studio, encoders, files, browser):
    link, seen = files
    linked = link(b"document.title = 'ran'", "js")
    markup = f"""<script src="{linked}"></script><script>document.title = 'ran'</script>
    <link rel="stylesheet" href="{linked}"><meta http-equiv="refresh" content="0; url={linked}">
    <img src="{linked}" onerror="document.title = 'ran'"><iframe src="{linked}"></iframe>
    <p style="background: url({linked})"><a href="{linked}">soup</a> &lt;img src="{linked}"&gt;</p>"""
    tags = """<HyperText name="item" value="$inline"/><HyperText name="page" value="$page" valueType="url"/>
    <Text name="plain" value="$plain"/><Paragraphs name="talk" value="$talk"/><Table name="facts" value="$facts"/>"""
    page_address, talk = link(markup.encode(), "html"), [{"author": markup, "text": markup}]
    data = {"inline": markup, "page": page_address, "plain": markup, "talk": talk, "facts": {markup: markup}}
    tasks = [(data, "first"), (data, "first"), (data | {"plain": "fog"}, "second")]
    project = connected(sift, studio, encoders, CASES["text"]._replace(tags=tags), tasks)
    sift.serve(polls=False)
    with console.signed_in(browser, sift, bypass_csp=True) as page:  # so that the policy hides no fault in a page
        for tab in ("/queue", "/noise"):
            page.goto(f"/projects/{project}{tab}")
            task = page.locator(".task").filter(has_text="<script src=").first
            expect(task.locator("p").nth(0)).to_have_text(f'soup <img src="{linked}">')
            expect(task.locator("p").nth(1)).to_have_text(f'soup <img src="{linked}">')
            expect(page.locator(".inputs :is(script, img, iframe, link, meta, a)")).to_have_count(0)
            assert page.title() != "ran"
    assert {request.path for request in seen} == {"/1.html"}
