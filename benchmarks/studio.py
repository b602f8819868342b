"""A Label Studio and a labelsift server of the benchmark's own, on loopback."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import quoteattr

import httpx

from labelsift.installation import Installation
from labelsift.settings import Settings
from labelsift_connectors.label_studio import local


@contextmanager
def label_studio(environment: Mapping[str, str] | None = None) -> Iterator[Installation]:
    with tempfile.TemporaryDirectory() as folder:
        login = {"email": "admin@example.com", "password": "benchmark-password", "token": "b" * 40}
        studio = local.LocalLabelStudio(Path(folder, "studio"), local.free_port(), **login, environment=environment)
        studio.start()
        os.environ.update(
            LABEL_STUDIO_URL=studio.url, LABEL_STUDIO_API_KEY=studio.token, LABELSIFT_HOME=f"{folder}/home"
        )
        try:
            yield Installation(Settings())
        finally:
            studio.stop()


@contextmanager
def server() -> Iterator[str]:
    """Yields its address."""
    port = local.free_port()
    with subprocess.Popen([sys.executable, "-m", "labelsift", "serve", "--port", str(port)]) as process:
        try:
            while process.poll() is None:
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health")
                    break
                except httpx.TransportError:
                    time.sleep(0.3)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def label_config(tag: str, labels: list[str]) -> str:
    choices = "".join(f"<Choice value={quoteattr(name)}/>" for name in sorted(set(labels)))
    return f'<View><{tag} name="item" value="$item"/><Choices name="label" toName="item">{choices}</Choices></View>'
