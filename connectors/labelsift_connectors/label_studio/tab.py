"""The Data Manager tab that lists our queue, for "Label Tasks As Displayed"."""

from dataclasses import asdict, dataclass

from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.pages import where
from labelsift_connectors.label_studio.prediction_rows import HAS_OUR_ROW
from labelsift_connectors.label_studio.projects import QueueSettings

TITLE = "labelsift queue"
_ORDERING = ["tasks:predictions_score"]
_FILTERS = {"conjunction": "and", "items": [HAS_OUR_ROW, where("completed_at", "empty", "Datetime", True)]}


@dataclass(frozen=True)
class Claim:
    """Who holds the queue, and what the project's settings were before. It rides in the tab, for all to read."""

    holder: str
    own_settings: QueueSettings


class Tab:
    """As Label Studio had it when this was made."""

    def __init__(self, client: Client, project_id: int) -> None:
        client.traffic.await_lull()
        self._client, self._project_id = client, project_id
        self._views = client.get("api/dm/views/", project=project_id)
        self._ours = [view for view in self._views if (view.get("data") or {}).get("title") == TITLE]

    @property
    def claim(self) -> Claim | None:
        """The Data Manager drops it when someone edits the tab, and the next `ensure` puts it back."""
        try:
            stored = self._ours[0]["data"]["labelsift"]
            return Claim(stored["holder"], QueueSettings(**stored["own_settings"]))
        except (LookupError, TypeError):
            return None

    def ensure(self, claim: Claim) -> None:
        send, project = self._client.send, {"project": self._project_id}
        if not self._views:  # the default tab is not stored until it is changed, and ours would take its place
            send("POST", "api/dm/views/", project | {"data": {"title": "Default"}})
        data = {"title": TITLE, "type": "list", "ordering": _ORDERING, "filters": _FILTERS, "labelsift": asdict(claim)}
        if not self._ours:
            send("POST", "api/dm/views/", project | {"data": data})
        elif self._ours[0]["data"].get("ordering") != _ORDERING or self.claim != claim:
            send("PATCH", f"api/dm/views/{self._ours[0]['id']}/", project | {"data": self._ours[0]["data"] | data})

    def remove(self) -> None:
        for view in self._ours:
            self._client.send("DELETE", f"api/dm/views/{view['id']}/")
