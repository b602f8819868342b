from types import SimpleNamespace

import pytest

from labelsift.console import sessions
from tests.support.forms import hidden, signed_in_client
from tests.support.mirror import MirroredProject

SETTINGS = "/projects/1/settings"


@pytest.fixture
def project():
    return MirroredProject.of_digits(3)


@pytest.fixture
def admin(project):
    return signed_in_client()


def test_a_sign_in_ends_after_its_lifetime_and_a_late_form_is_kept_but_not_acted_on(project, admin, monkeypatch):
    page = hidden(admin.get(SETTINGS))
    form = {name: page[name] for name in ("token", "back", "was.window")} | {"window": "77"}
    [session] = admin.app.state.sessions.values()
    monkeypatch.setattr(sessions, "time", SimpleNamespace(time=lambda: session.ends - 1))
    assert admin.get(SETTINGS).url.path == SETTINGS
    monkeypatch.setattr(sessions, "time", SimpleNamespace(time=lambda: session.ends + 1))
    assert admin.get(SETTINGS).url.path == "/sign-in"

    asked = admin.post(SETTINGS, data=form)
    assert asked.status_code == 401
    back = admin.post("/sign-in", data=hidden(asked) | {"secret": admin.secret})
    assert (back.url.path, 'value="77"' in back.text) == (SETTINGS, True)
    assert "window" not in project.status().options
    assert 'value="77"' not in admin.get(SETTINGS).text

    with_old_token = admin.post(SETTINGS, data=form)
    assert 'value="77"' in with_old_token.text
    assert "window" not in project.status().options
    admin.post(SETTINGS, data=form | {"token": hidden(with_old_token)["token"]})
    assert project.status().options["window"] == 77


@pytest.mark.parametrize("back", ["//elsewhere.invalid", "/\\elsewhere.invalid", "/projects/1/remove"])
def test_a_button_leads_back_only_to_a_page_of_ours(admin, back):
    form = {"token": hidden(admin.get(SETTINGS))["token"], "back": back}
    reply = admin.post("/projects/1/release", data=form, follow_redirects=False)
    assert reply.headers["location"] == "/projects/1/noise"
