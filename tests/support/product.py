"""labelsift as an admin uses it: through its command line, and as a server process."""

import csv
import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path

import httpx
import pytest

from labelsift.cli.main import main
from labelsift_connectors.label_studio.local import free_port
from tests.support.web import plain_client

Run = namedtuple("Run", "code out err")


def until(condition, seconds=300):
    """The limit only ends a test that hangs, so it is far above what a slow machine needs."""
    deadline, pause = time.monotonic() + seconds, 0.03
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause := min(1.5 * pause, 0.3))
    return value


def without_progress(err):
    """Progress lines appear only when a run is slow, or is the first to need a download."""
    return re.sub(r"(?m)^([\w -]+: [\d,]+ of [\d,]+|\rFetching \d+ files.*)\n", "", err)


class Product:
    def __init__(self, monkeypatch, capsys, folder):
        self.monkeypatch, self.capsys, self.folder = monkeypatch, capsys, folder
        self.home, self.log, self.server = folder / "home", folder / "server.log", None

    def use(self, studio):
        return self.set(LABEL_STUDIO_URL=studio.url, LABEL_STUDIO_API_KEY=studio.token, LABELSIFT_POLL_SECONDS="1")

    def set(self, **environment):
        for name, value in environment.items():
            self.monkeypatch.setenv(name, str(value))
        return self

    def attempt(self, *arguments):
        self.capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Run(stopped.value.code, *self.capsys.readouterr())

    def __call__(self, *arguments):
        run = self.attempt(*arguments)
        assert run.code == 0, run.err
        return run.out

    def refusal(self, *arguments):
        """The one line that bad input gets."""
        run = self.attempt(*arguments)
        said = without_progress(run.err)
        assert (run.code, said.count("\n")) == (2, 1), run
        return said

    def connect(self, project, **options):
        self("connect", project, "--yes", *(f"--set={key}={value}" for key, value in options.items()))

    def status(self, project):
        return json.loads(self("status", project, "--json"))

    def table(self, *arguments):
        return list(csv.DictReader(io.StringIO(self(*arguments))))

    def queue(self, project, limit=100_000):
        return [int(line["id"]) for line in self.table("queue", project, "--limit", limit)]

    def serve(self, polls=True):
        """Without `polls`, it looks at a project once, and then only when Label Studio calls."""
        from tests.support import internals

        port, program = free_port(), ["-m", "labelsift"] if polls else ["-c", internals.SERVE_WITHOUT_POLLS]
        self.url = f"http://127.0.0.1:{port}"
        path = os.pathsep.join(
            filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).with_name("hasty_path"))])
        )
        with self.log.open("ab") as log:
            command = [sys.executable, *program, "serve", "--port", str(port)]
            self.server = subprocess.Popen(command, stderr=log, env=os.environ | {"PYTHONPATH": path})
        until(self._answers)

    def _answers(self):
        assert self.server.poll() is None, self.log.read_text()
        try:
            return self.http("GET", "/health", role=None).is_success
        except httpx.TransportError:
            return False

    def secret(self, role):
        return (self.home / "secrets" / role).read_text().strip()

    def http(self, method, path, body=None, role="admin"):
        headers = {"Authorization": f"Bearer {self.secret(role)}"} if role else {}
        with plain_client(headers=headers) as http:
            return http.request(method, self.url + path, json=body)

    def rests(self, project):
        """No cycle is due or running."""
        from tests.support import internals

        return internals.rests(int(str(project)))

    def cycles(self, project, limit=100):
        return self.http("GET", f"/api/v1/projects/{project}/cycles?limit={limit}").json()

    def stop(self, by=signal.SIGTERM):
        if self.server is not None:
            self.server.send_signal(by)
            code, self.server = self.server.wait(60), None
            print(self.log.read_text())
            return code
        return None
