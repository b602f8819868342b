"""A project, and the three settings that decide its queue."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from labelsift_connectors.errors import InputError
from labelsift_connectors.label_studio.client import Client, RefusedError

# Not plain "labelsift", the likely title of the backend: if the two match, each next task calls the backend.
VERSION = "labelsift-queue"
# Unless it is given a list, Label Studio counts annotations in five ways, which takes ten times as long.
_FIELDS = (
    "id,title,created_at,label_config,task_number,total_predictions_number,sampling,model_version,"
    "show_collab_predictions,maximum_annotations,overlap_cohort_percentage,show_overlap_first,skip_queue,"
    "min_annotations_to_start_training"
)


class MissingProjectError(InputError):
    """It never existed, or has been deleted."""


@dataclass(frozen=True)
class QueueSettings:
    sampling: str
    model_version: str
    show_collab_predictions: bool

    @classmethod
    def ours(cls, *, prefill: bool) -> "QueueSettings":
        return cls("Uncertainty sampling", VERSION, prefill)


NEW_PROJECT = QueueSettings("Sequential sampling", "", show_collab_predictions=True)


@dataclass(frozen=True)
class Listed:
    id: int
    title: str
    tasks: int
    label_config: str


@dataclass(frozen=True)
class RemoteProject(Listed):
    created: int
    predictions: int
    queue: QueueSettings
    read_at: datetime
    """By Label Studio's clock, and no later than the request."""
    cohort_first: bool
    """Some tasks need several annotations, and Label Studio serves those before it looks at any score."""
    skips_go_first: bool
    """With overlap, Label Studio takes a skipped task for one that is under way, and serves it next."""
    trains_on_submit: bool


def read_project(client: Client, project_id: int) -> RemoteProject:
    try:
        response = client.send("GET", f"api/projects/{project_id}/", params={"include": _FIELDS})
    except RefusedError as error:
        if error.status not in (403, 404):
            raise
        raise MissingProjectError(
            f"Label Studio at {client.url} has no project {project_id} that this token may see. "
            "Use the number after /projects/ in the project's address; if it was deleted, disconnect it."
        ) from None
    body, date = response.json(), response.headers.get("date")
    now = parsedate_to_datetime(date) if date else datetime.now(UTC) - timedelta(minutes=5)
    overlap = body["maximum_annotations"] > 1
    return RemoteProject(
        **vars(_listed(body)),
        created=int(datetime.fromisoformat(body["created_at"]).timestamp()),
        predictions=body["total_predictions_number"] or 0,
        queue=QueueSettings(body["sampling"], body["model_version"] or "", body["show_collab_predictions"]),
        read_at=now - response.elapsed,
        cohort_first=overlap and body["show_overlap_first"] and body["overlap_cohort_percentage"] < 100,
        skips_go_first=overlap and body["skip_queue"] == "REQUEUE_FOR_OTHERS",
        trains_on_submit=bool(body["min_annotations_to_start_training"]),
    )


def own_version(client: Client, remote: RemoteProject, backend_url: str | None) -> str:
    """The project's model version, unless it names us. Adding a backend makes its title the version."""
    version = "" if remote.queue.model_version == VERSION else remote.queue.model_version
    return "" if version and version in our_backends(client, remote.id, backend_url) else version


def our_backends(client: Client, project_id: int, backend_url: str | None) -> list[str]:
    """The titles under which we are the project's backend."""
    if backend_url is None:
        return []
    backends = client.get("api/ml/", project=project_id)
    return [one["title"] for one in backends if one["url"].rstrip("/") == backend_url.rstrip("/")]


def displaced_version(client: Client, remote: RemoteProject, backend_url: str | None, *, copied: bool = True) -> str:
    """Whose pre-labels annotators now get, and would lose. Stored ones are lost only if they are not `copied`.

    Label Studio asks a live backend for each next task only while that is the project's model version. An interactive
    one is called by the editor, whatever the version.
    """
    if not remote.queue.show_collab_predictions:
        return ""
    if remote.queue.model_version:
        version = own_version(client, remote, backend_url)
        backends = client.get("api/ml/", project=remote.id) if version else []
        interactive = [one["is_interactive"] for one in backends if one["title"] == version]
        return "" if (all(interactive) if interactive else copied) else version
    unnamed = not copied and remote.predictions and client.get(f"api/projects/{remote.id}/model-versions/").get("")
    return "a model with no name" if unnamed else ""


def list_remote(client: Client, page: int, size: int) -> tuple[list[Listed], bool]:
    """A page of the projects that the token may see, newest first, and whether more follow."""
    try:
        body = client.get("api/projects/", page=page, page_size=size, include="id,title,task_number,label_config")
    except RefusedError as error:
        if error.status != 404:
            raise
        return [], False
    return [_listed(one) for one in body["results"]], bool(body["next"])


def _listed(body: dict[str, Any]) -> Listed:
    return Listed(body["id"], body["title"] or "", body["task_number"] or 0, body["label_config"] or "")


def check_token(client: Client) -> str:
    """The email of the token's owner."""
    return str(client.get("api/current-user/whoami")["email"])


def write_settings(client: Client, project_id: int, settings: QueueSettings) -> None:
    """Write all three settings at once: sent alone, `show_collab_predictions` would wipe the model version."""
    client.send("PATCH", f"api/projects/{project_id}/", vars(settings))


def restore_settings(client: Client, project_id: int, settings: QueueSettings) -> None:
    try:
        write_settings(client, project_id, settings)
    except RefusedError as error:
        if error.status != 400:
            raise
        # The project's own version has been deleted meanwhile.
        write_settings(client, project_id, QueueSettings(settings.sampling, "", settings.show_collab_predictions))


def project_link(base_url: str, project_id: int) -> str:
    return f"{base_url.rstrip('/')}/projects/{project_id}/data"


def task_link(base_url: str, project_id: int, task_id: int) -> str:
    return f"{project_link(base_url, project_id)}?task={task_id}"
