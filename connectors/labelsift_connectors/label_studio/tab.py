"""The Data Manager tab that lists our queue, for "Label Tasks As Displayed"."""

from typing import Any

from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.prediction_rows import HAS_OUR_ROW
from labelsift_connectors.label_studio.tasks import where

TITLE = "labelsift queue"
_ORDERING = ["tasks:predictions_score"]


def ensure_tab(client: Client, project_id: int) -> None:
    client.traffic.await_lull()
    views = client.get("api/dm/views/", project=project_id)
    ours = _ours(views)
    if not views:  # the default tab is not stored until it is changed, and ours would take its place
        client.send("POST", "api/dm/views/", {"project": project_id, "data": {"title": "Default"}})
    filters = {"conjunction": "and", "items": [HAS_OUR_ROW, where("completed_at", "empty", "Datetime", True)]}
    body = {"project": project_id, "data": {"title": TITLE, "type": "list", "ordering": _ORDERING, "filters": filters}}
    if not ours:
        client.send("POST", "api/dm/views/", body)
    elif ours[0]["data"].get("ordering") != _ORDERING:
        client.send("PATCH", f"api/dm/views/{ours[0]['id']}/", body)


def remove_tab(client: Client, project_id: int) -> None:
    for view in _ours(client.get("api/dm/views/", project=project_id)):
        client.send("DELETE", f"api/dm/views/{view['id']}/")


def _ours(views: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [view for view in views if (view.get("data") or {}).get("title") == TITLE]
