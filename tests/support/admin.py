"""An admin of a project that exists only in the state folder, with no server process and no browser."""

from fastapi.testclient import TestClient

from labelsift.server.app import create_app
from labelsift.server.scheduler import Scheduler
from labelsift.server.supervisor import Supervisor
from labelsift.store.secrets import secret


def admin_of(project):
    """Signed in to the console, and with the secret for the API."""
    installation = project.installation
    app, password = (
        create_app(installation, Scheduler(installation), Supervisor(installation)),
        secret(installation.settings, "admin"),
    )
    admin = TestClient(app, headers={"Authorization": f"Bearer {password}"})
    admin.post("/sign-in", data={"secret": password}, follow_redirects=False)
    return admin
