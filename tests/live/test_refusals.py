"""Bad input gets one message that names the cause and the fix."""

import pytest

from labelsift_connectors.label_studio.local import free_port
from tests.support import samples
from tests.support.web import web_server


@pytest.mark.parametrize("url", ["", "localhost:8080", "ftp://127.0.0.1", "http://", "closed", "page"])
def test_wrong_url(sift, url):
    with web_server(lambda request: (200, {"content-type": "text/html"}, b"<html>")) as (page, _):
        sift.set(LABEL_STUDIO_URL={"closed": f"http://127.0.0.1:{free_port()}", "page": page}.get(url, url))
        assert "LABEL_STUDIO_URL" in sift.refusal("connect", 1)
        assert "LABEL_STUDIO_URL" in (report := sift.attempt("doctor").out)
        assert url != "closed" or ("labelsift cannot reach Label Studio" in report and "container" in report)


@pytest.mark.parametrize("kind", ["none", "legacy", "personal", "unprintable"])
def test_bad_token(sift, studio, kind):
    token = {"none": "", "legacy": "0" * 40, "personal": studio.personal_token()[:-4] + "AAAA", "unprintable": "töken"}[
        kind
    ]
    message = sift.set(LABEL_STUDIO_API_KEY=token).refusal("connect", 1)
    assert "LABEL_STUDIO_API_KEY" in message
    assert not token or token not in message


def test_missing_and_empty_projects(sift, studio):
    assert "no project 9999" in sift.refusal("connect", 9999)
    for command in ("cycle", "queue", "status", "pause", "resume", "disconnect"):
        assert "labelsift connect 9999" in sift.refusal(command, 9999)
    assert "has no tasks" in sift.refusal("connect", studio.text_project(0))
    assert sift("status", "--json").strip() == "[]"


def test_a_config_that_we_do_not_serve(sift, studio):
    fetched = samples.config("text", "ab").replace("<Text ", '<Text resolver="csv" ')
    message = sift.refusal("connect", studio.project(fetched))
    assert "none of its inputs can be read: $item" in message
    assert "labelsift reads" in message


def test_a_field_may_be_ignored_and_a_second_control_added(sift, studio, warm):
    pair = samples.config("text", samples.SUBJECTS).replace("<View>", '<View><Header value="$title"/>')
    project = studio.project(pair, [({"item": text, "title": "News"}, name) for text, name in samples.sentences(30)])
    project.change(title="Red\x1b[31m\nProject 0")
    assert "Red\\x1b[31m\\nProject 0" in sift("connect", project, "--set=ignore_fields=title", "--set=window=10")

    project.change(label_config=pair.replace("<View>", '<View><Rating name="stars" toName="item"/>'))
    project.label_next(3)
    assert "Red\\x1b[31m\\nProject 0" in sift("cycle", project)
    sift.connect(project, seed=1)
    status = sift.status(project)
    assert (status["kind"], status["counts"]["labelled"], status["last_error"]) == ("classes", 3, None)


def test_an_encoder_that_cannot_be_used(sift, studio, tmp_path):
    project = studio.text_project(5)
    assert "config.json" in sift.refusal("connect", project, "--set", f"encoder={tmp_path}")
    assert "does not encode text" in sift.refusal("connect", project, "--set", "encoder=facebook/dinov2-small")
    sift.connect(project, encoder="")
    report = sift("doctor", project)
    assert "problem" not in report
    assert "labelsift serve" in report
