"""A Label Studio of our own on loopback, for the demo and the tests."""

import importlib.util
import os
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from labelsift_connectors.errors import InputError, LabelsiftError
from labelsift_connectors.label_studio.client import Client, certificates
from labelsift_connectors.label_studio.controls.base import Control

START_SECONDS = 600
LOG = "server.log"
_QUIET = {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
# The server ends when its input closes, so it never outlives us, even if we are killed.
_LAUNCHER = """
import os, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
from label_studio.server import main
main()
"""


def free_port(wanted: int = 0) -> int:
    """`wanted` if nothing listens there, else any free port."""
    try:
        with socket.create_server(("127.0.0.1", wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        if not wanted:
            raise
        return free_port()


class LocalLabelStudio:
    def __init__(
        self,
        folder: Path,
        port: int,
        *,
        email: str,
        password: str,
        token: str,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.folder, self.port, self.url = folder, port, f"http://127.0.0.1:{port}"
        self.email, self.password, self.token = email, password, token
        self._environment = environment or {}
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if importlib.util.find_spec("label_studio") is None:
            raise InputError('Label Studio is not installed. In the labelsift checkout, run: pip install ".[demo]"')
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        arguments = ["start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(self.port)]
        arguments += ["--data-dir", str(self.folder), "--enable-legacy-api-token", "--username", self.email]
        arguments += [f"--password={self.password}", f"--user-token={self.token}"]
        # Settings meant for the user's real Label Studio, such as its database, must not reach this one.
        foreign = ("LABEL_STUDIO_", "HEARTEX_", "DJANGO_", "POSTGRE_", "DATABASE_", "HOST")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        environment = {**inherited, **_QUIET, "LABEL_STUDIO_BASE_DATA_DIR": str(self.folder), **self._environment}
        with (self.folder / LOG).open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _LAUNCHER, *arguments],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if httpx.get(f"{self.url}/health/", trust_env=False, verify=certificates()).is_success:
                    return
            time.sleep(0.3)
        self.stop()
        raise LabelsiftError(f"Label Studio did not start. See {self.folder / LOG}.")

    def stop(self) -> None:
        if self._process is not None:
            self._process.terminate()
            self._process.communicate()
            self._process = None


def create_project(client: Client, title: str, label_config: str, data: list[dict[str, Any]]) -> int:
    project_id = int(client.send("POST", "api/projects/", {"title": title, "label_config": label_config}).json()["id"])
    if data:
        client.send("POST", f"api/projects/{project_id}/import", data)
    return project_id


def submit_label(client: Client, task_id: int, control: Control, label: str | None) -> None:
    """Submit as the token's owner; without a label, skip."""
    annotation = {"result": control.write(label), "was_cancelled": label is None}
    client.send("POST", f"api/tasks/{task_id}/annotations/", annotation)


def take_next_task(client: Client, project_id: int) -> tuple[int, dict[str, Any]]:
    """As "Label All Tasks" does. It locks the task, so only an annotator may call it."""
    task = client.get(f"api/projects/{project_id}/next/")
    return task["id"], task["data"]
