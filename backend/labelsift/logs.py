"""Logs go to standard error."""

import logging


def start_logging() -> None:
    """Libraries log warnings only: httpx would otherwise write out signed addresses."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", force=True)
    logging.getLogger("labelsift").setLevel(logging.INFO)
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
