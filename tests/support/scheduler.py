"""A Dask scheduler that picks its own port, since one that was free a moment ago may be taken."""

import json

from tests.support.product import until


def scheduler_arguments(protocol, file):
    return ["scheduler", "--host", f"{protocol}://127.0.0.1", "--port", "0", "--scheduler-file", file]


def address_in(file):
    until(lambda: file.exists() and file.read_text().endswith("\n}"))
    return json.loads(file.read_text())["address"]
