"""Start the demo, and stop all of it on Ctrl-C."""

import json
import secrets
import signal
import sys
import threading
from pathlib import Path

from pydantic import SecretStr

from labelsift.core import InputError
from labelsift.core.settings import Settings
from labelsift.demo import annotator
from labelsift.demo.data import SAMPLES, Sample
from labelsift.project import Installation
from labelsift.project.controls import layout_of
from labelsift.server.app import serve
from labelsift.service import projects, status
from labelsift.store.database import Store
from labelsift.store.secrets import whereabouts
from labelsift_connectors.label_studio.local import LocalLabelStudio, create_project, free_port
from labelsift_connectors.whole_files import write_whole

EMAIL = "demo@example.com"


def run_demo(
    settings: Settings, folder: Path, *, port: int, label_studio_port: int, simulate: bool, data: str | None = None
) -> None:
    """`data` names one of the `SAMPLES`. Without it, a folder goes on with the one that it has."""
    folder = folder.resolve()
    home = folder / "labelsift"
    if Store(home).is_held("server"):
        raise InputError(f"A demo is already running in {folder}. Stop it, or give another --folder.")
    password, token = _login(folder)
    studio = LocalLabelStudio(
        folder / "label-studio", free_port(label_studio_port), email=EMAIL, password=password, token=token
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    stopped = threading.Event()
    try:
        print("Starting Label Studio; the first time takes a minute or two.", file=sys.stderr, flush=True)
        studio.start()
        own = {"label_studio_url": studio.url, "label_studio_api_key": SecretStr(token), "home": home}
        installation = Installation(settings.model_copy(update=own))
        (project_id, sample), port = _project(installation, data), free_port(port)
        variables = {"LABEL_STUDIO_URL": studio.url, "LABEL_STUDIO_API_KEY": token, "LABELSIFT_HOME": home}
        write_whole(folder / ".env", "".join(f"{name}='{value}'\n" for name, value in variables.items()).encode())

        def announce() -> None:
            print(
                f"\nLabel Studio  {studio.url}/projects/{project_id}/data\n"
                f"  Email       {studio.email}\n"
                f"  Password    {studio.password}\n"
                f"labelsift     http://127.0.0.1:{port}\n"
                f"  Sign in     with the admin secret {whereabouts(installation.settings, 'admin')}\n"
                f"  Try         cd {folder} && {Path(sys.executable).with_name('labelsift')} status\n\n"
                "Ctrl-C stops both. Ranking the tasks...",
                flush=True,
            )
            shared = installation, project_id, stopped
            threading.Thread(target=annotator.commentate, args=shared, daemon=True).start()
            if simulate:
                threading.Thread(target=annotator.simulate_annotator, args=(sample, *shared), daemon=True).start()

        serve(installation, "127.0.0.1", port, announce)
    except KeyboardInterrupt:
        pass
    finally:
        stopped.set()
        studio.stop()
    print(f"The demo has stopped. Delete {folder} to start afresh.", file=sys.stderr)


def _login(folder: Path) -> tuple[str, str]:
    file = folder / "login.json"
    if not file.is_file():
        write_whole(file, json.dumps({"password": secrets.token_hex(6), "token": secrets.token_hex(20)}).encode())
    login = json.loads(file.read_text())
    return login["password"], login["token"]


def _project(installation: Installation, data: str | None) -> tuple[int, Sample]:
    offered = [SAMPLES[data]] if data else list(SAMPLES.values())
    for project_id in status.project_ids(installation):
        fields = {one.field for one in layout_of(installation.store.project(project_id)).inputs}
        if sample := next((one for one in offered if one.field in fields), None):
            return project_id, sample
    sample = offered[0]
    tasks = [{sample.field: value} for value, _ in sample.tasks()]
    project_id = create_project(installation.client, sample.title, sample.label_config, tasks)
    lively = {"schedule": "1m", "after_labels": 20, "window": 60}
    projects.connect(installation, projects.plan_connect(installation, project_id, lively))
    return project_id, sample
