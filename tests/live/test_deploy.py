"""Compose's settings without a container engine: Label Studio on PostgreSQL, and both programs behind a real proxy."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from labelsift_connectors.label_studio.local import LocalLabelStudio, free_port
from tests.support.postgresql import postgresql
from tests.support.product import until
from tests.support.studio import Studio

DEPLOY = Path(__file__).parents[2] / "deploy"
LACKING = [name for name in ("docker-compose", "initdb", "caddy") if not shutil.which(name)]
pytestmark = [pytest.mark.slow, pytest.mark.skipif(bool(LACKING), reason=f"Put on PATH: {LACKING}")]


def environments(folder, **settings):
    """What Compose gives each container, with these settings added to the example."""
    shutil.copy(DEPLOY / "compose.yaml", folder)
    lines = [(DEPLOY / "example.env").read_text(), *(f"{name}={value}" for name, value in settings.items())]
    (folder / ".env").write_text("\n".join(lines))
    command, bare = ["docker-compose", "config", "--format", "json"], {"PATH": os.environ["PATH"]}
    services = json.loads(subprocess.check_output(command, cwd=folder, env=bare))["services"]
    (folder / ".env").unlink()
    return services["label-studio"]["environment"], services["labelsift"]["environment"]


def start_proxy(folder, stack, replaced):
    text = "{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\n}\n"
    text += (DEPLOY / "Caddyfile").read_text().replace("\treverse_proxy", "\tbind 127.0.0.1\n\treverse_proxy")
    for old, new in replaced.items():
        text = text.replace(old, new)
    (folder / "Caddyfile").write_text(text)
    with (log := folder / "caddy.log").open("wb") as file:
        proxy = subprocess.Popen(
            ["caddy", "run"], cwd=folder, env={"HOME": folder, "PATH": os.environ["PATH"]}, stderr=file
        )
    stack.enter_context(proxy)
    stack.callback(proxy.terminate)
    until(lambda: "certificate obtained" in log.read_text(), 30)


def test_people_sign_in_behind_https_and_only_by_invitation(product, browser, tmp_path):
    public, console = (f"https://localhost:{free_port()}" for _ in range(2))
    studio = Studio(tmp_path / "studio")
    of_studio, ours = environments(
        tmp_path,
        POSTGRES_PASSWORD="database-password",
        LABEL_STUDIO_USERNAME=studio.email,
        LABEL_STUDIO_PASSWORD=studio.password,
        LABEL_STUDIO_API_KEY=studio.token,
        LABEL_STUDIO_PUBLIC_URL=public,
        SESSION_COOKIE_SECURE=1,
        TZ="Europe/Berlin",
        LABELSIFT_ALLOWED_HOSTS="files.example.com",
    )
    assert (ours["TZ"], ours["LABELSIFT_ALLOWED_HOSTS"]) == ("Europe/Berlin", "files.example.com")
    assert not {"database-password", studio.password} & set(ours.values())

    with ExitStack() as stack:
        database = stack.enter_context(postgresql()) | {"POSTGRE_NAME": "postgres"}
        login = {"email": "", "password": "", "token": studio.token}  # so the account comes from Compose's settings
        server = LocalLabelStudio(studio.folder, studio.port, **login, environment=of_studio | database)
        server.start()
        stack.callback(server.stop)
        sift = product.set(**ours | {"LABELSIFT_HOME": product.home}).use(studio)
        sift.serve()
        names = {"label-studio.example.com": public, "labelsift.example.com": console}
        start_proxy(tmp_path, stack, names | {"127.0.0.1:8080": studio.url, "127.0.0.1:9090": sift.url})

        def visitor():
            return stack.enter_context(browser.new_context(ignore_https_errors=True)).new_page()

        def submitted(page, address, email):
            page.goto(address)
            page.fill("#email", email)
            page.fill("#password", studio.password)
            with page.expect_response(lambda reply: reply.request.method == "POST" and "/user/" in reply.url) as sent:
                page.evaluate("document.querySelector('#email').form.submit()")
            return sent.value.status

        admin, invitation = visitor(), studio.call("GET", "invite")["invite_url"]
        assert submitted(admin, f"{public}/user/login/", studio.email) == 302
        assert submitted(visitor(), f"{public}/user/signup/", "stranger@example.com") == 403
        assert submitted(visitor(), public + invitation, "annotator@example.com") == 302

        project = studio.text_project(40)
        sift.connect(project)
        until(lambda: sift.status(project)["last_cycle"] and sift.rests(project))
        assert sift.queue(project, 1) == project.label_next(1)
        page = admin.context.new_page()
        page.goto(f"{console}/projects/{project}/queue")
        page.get_by_label("Admin secret").fill(sift.secret("admin"))
        page.keyboard.press("Enter")
        page.locator(f"a[href^='{public}/projects/{project}/']").first.wait_for(state="attached")
        assert all(cookie["secure"] for cookie in admin.context.cookies() if "session" in cookie["name"])
        sift.stop()
