"""The bodies of Label Studio's calls to an ML backend, our replies, and its webhook."""

from dataclasses import dataclass, field
from typing import Any

from labelsift_connectors.errors import InputError
from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.projects import VERSION

PROJECT_HEADER = "X-Labelsift-Project"
HEALTH_REPLY = {"status": "UP"}
SETUP_REPLY = {"model_version": VERSION}
VERSIONS_REPLY = {"versions": [VERSION]}
NO_PREDICTIONS = (
    '"Retrieve Predictions" adds none, whatever Label Studio reports, as each would move its task up the queue. '
    "`labelsift queue` lists the model's answers, and `--set prefill=true` shows them to annotators."
)


@dataclass(frozen=True)
class Setup:
    """What we use of `/setup`. Its token and host name are dropped here."""

    project_id: int
    created: int | None
    label_config: str = field(repr=False)


def read_setup(body: dict[str, Any]) -> Setup:
    project_id, _, created = str(body.get("project")).partition(".")
    if (number := _number(project_id)) is None or not isinstance(body.get("schema"), str):
        raise InputError("/setup needs `project` and `schema`, as Label Studio sends them.")
    return Setup(number, _number(created), body["schema"])


def project_of(body: dict[str, Any], header: str | None = None) -> int | None:
    project = body.get("project", header)
    return _number(str(project.get("id") if isinstance(project, dict) else project).partition(".")[0])


def asks_for_training(body: dict[str, Any]) -> bool:
    return body.get("action") == "START_TRAINING"


class TrainingCalls:
    """Tells "Start Training" from the calls that Label Studio makes inside a Submit, if the project is set to do so.

    The two look alike, but only a Submit or a Skip raises the project's count of annotations.
    """

    def __init__(self) -> None:
        self._counts: dict[int | None, int] = {}

    def is_for_a_label(self, body: dict[str, Any]) -> bool:
        project = body["project"] if isinstance(body.get("project"), dict) else {}
        names = ("min_annotations_to_start_training", "total_annotations_number", "skipped_annotations_number")
        every, submitted, skipped = (_number(str(project.get(name))) or 0 for name in names)
        count, before = submitted + skipped, self._counts.get(project_of(body), -1)
        self._counts[project_of(body)] = count
        return every > 0 and count > before and count % every == 0


def predict_reply(body: dict[str, Any]) -> dict[str, Any]:
    """Nothing for each task: Label Studio would store any answer as a row, and so reorder the queue."""
    tasks = body.get("tasks")
    return {"results": [[] for _ in tasks] if isinstance(tasks, list) else [], "model_version": VERSION}


def secure_webhook(client: Client, project_id: int, backend_url: str, secret: str) -> bool:
    """Put our secret on the webhook that Label Studio made for us; False if there is none.

    Its payload is turned off: Submit waits while it is built, and we read labels ourselves.
    """
    headers = {"Authorization": f"Bearer {secret}", PROJECT_HEADER: str(project_id)}
    ours = (project_id, f"{backend_url.rstrip('/')}/webhook")
    hooks = [hook for hook in client.get("api/webhooks/", project=project_id) if (hook["project"], hook["url"]) == ours]
    for hook in hooks:
        if hook["headers"] != headers:
            client.send("PATCH", f"api/webhooks/{hook['id']}/", {"headers": headers, "send_payload": False})
    return bool(hooks)


def _number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 16 else None
