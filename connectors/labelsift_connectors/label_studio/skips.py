"""Who gets a task once someone has skipped it. The project's Skip Queue setting decides that, whatever the score."""

from labelsift_connectors.label_studio.client import Client

AS_SET = "as the project's Skip Queue setting says; by default, to anyone but whoever skipped it"
_SERVED = {
    "REQUEUE_FOR_OTHERS": "to other annotators only, never again to whoever skipped it",
    "REQUEUE_FOR_ME": "back to whoever skipped it, after all their other tasks, and to others only if overlap has room",
    "IGNORE_SKIPPED": "to other annotators only if overlap has room, since a skip counts as an annotation",
}


def who_gets_skipped(client: Client, project_id: int) -> str:
    """The end of the sentence "Label Studio serves a skipped task …"."""
    return _SERVED.get(client.get(f"api/projects/{project_id}/", include="id,skip_queue").get("skip_queue"), AS_SET)
