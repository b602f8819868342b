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
from labelsift.demo.data import LABEL_CONFIG, sample_images
from labelsift.project import Installation
from labelsift.server.app import serve
from labelsift.service import projects, status
from labelsift.store.database import Store, write_whole
from labelsift.store.secrets import whereabouts
from labelsift_connectors.label_studio.local import LocalLabelStudio, create_project, free_port

EMAIL = "demo@example.com"


def run_demo(settings: Settings, folder: Path, *, port: int, label_studio_port: int, simulate: bool) -> None:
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
        project_id, port = _project(installation), free_port(port)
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
            for job in [annotator.commentate, annotator.simulate_annotator] if simulate else [annotator.commentate]:
                threading.Thread(target=job, args=(installation, project_id, stopped), daemon=True).start()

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


def _project(installation: Installation) -> int:
    if known := status.project_ids(installation):
        return known[0]
    tasks = [{"image": uri} for uri, _ in sample_images()]
    project_id = create_project(installation.client, "Digits", LABEL_CONFIG, tasks)
    lively = {"schedule": "1m", "after_labels": 20, "window": 60}
    projects.connect(installation, projects.plan_connect(installation, project_id, lively))
    return project_id
