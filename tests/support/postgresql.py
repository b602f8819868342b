"""A PostgreSQL server of our own on loopback. It needs `initdb` and `pg_ctl` on PATH."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from labelsift_connectors.label_studio.local import free_port


@contextmanager
def postgresql() -> Iterator[dict[str, str]]:
    """Yields the variables that point Label Studio to it."""
    user, port = "nobody" if os.geteuid() == 0 else None, str(free_port())  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*command: str) -> None:
            subprocess.run(
                [*command, "-D", f"{folder}/data"], user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL
            )

        run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8")
        run("pg_ctl", "start", "--log", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield {"DJANGO_DB": "default", "POSTGRE_HOST": "127.0.0.1", "POSTGRE_PORT": port}
        finally:
            run("pg_ctl", "stop")
