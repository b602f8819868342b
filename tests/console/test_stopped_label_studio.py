import re
from html import unescape

import pytest

from labelsift.store.tables import Project
from labelsift_connectors.label_studio.projects import NEW_PROJECT
from tests.support import internals
from tests.support.forms import hidden, signed_in_client
from tests.support.mirror import MirroredProject
from tests.support.web import web_server

CAUSE = "labelsift cannot reach Label Studio"


@pytest.fixture
def project(product, monkeypatch):
    internals.limit(monkeypatch, seconds_for_a_lull=0)
    with web_server(lambda request: (200, {}, b"")) as (stopped, _):
        product.set(LABEL_STUDIO_URL=stopped, LABEL_STUDIO_API_KEY="token")
    project = MirroredProject.of_digits(3)
    project.cycle()
    with project.store.changing(Project, 1) as stored:
        stored.own_settings = vars(NEW_PROJECT)
    return project


def test_each_button_says_what_it_did_and_why_not_more(project):
    admin = signed_in_client()
    form = hidden(admin.get("/projects/1")) | {"confirmed": "yes"}
    for button, said, state in [
        ("run", "The cycle has to wait", "active"),
        ("remove", "Not removed", "active"),
        ("pause", "Paused here, but", "paused"),
        ("resume", "Resumed here, but", "active"),
        ("disconnect", "Disconnected here, but", "disconnected"),
        ("connect", "Not connected", "disconnected"),
    ]:
        page = admin.post(f"/projects/1/{button}", data=form).text
        notice = unescape(re.search(r'notice warn" role="status">\s*<p>(.*)</p>', page)[1])
        assert (notice.startswith(said), CAUSE in notice, "run this again" in notice) == (True, True, False), notice
        assert project.status().state == state
    for path in ("/?listed=1", "/projects/1/doctor"):
        assert CAUSE in admin.get(path).text
