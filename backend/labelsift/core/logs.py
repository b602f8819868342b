"""Logs go to standard error: as lines, or with LABELSIFT_LOG_FORMAT=json as one object a line."""

import json
import logging
import os
from datetime import UTC, datetime

from labelsift.core.printable import printable


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record), keep="\n" if record.exc_info else "")


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {"time": datetime.fromtimestamp(record.created, UTC).isoformat(), "level": record.levelname.lower()}
        entry |= {"logger": record.name, "message": record.getMessage()}
        entry |= {"traceback": self.formatException(record.exc_info)} if record.exc_info else {}
        about_project = str(record.msg).startswith("Project %d")
        project = record.args[0] if about_project and isinstance(record.args, tuple) else None
        return json.dumps({**entry, "process": record.process, "project": project})


def start_logging() -> None:
    """Log our own progress, but only warnings from libraries: httpx would otherwise write out signed addresses."""
    logging.basicConfig(level=logging.WARNING, force=True)
    as_json = os.environ.get("LABELSIFT_LOG_FORMAT") == "json"
    logging.root.handlers[0].setFormatter(_Json() if as_json else _Lines("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger("labelsift").setLevel(logging.INFO)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
