"""The two secrets: one for Label Studio's calls, one for admins."""

import secrets
from pathlib import Path
from typing import Literal

from labelsift.core.settings import Settings
from labelsift_connectors.whole_files import write_whole

Role = Literal["admin", "backend"]


def secret_file(settings: Settings, role: Role) -> Path:
    return settings.home / "secrets" / role


def secret(settings: Settings, role: Role) -> str:
    """From the environment, else from its file, which is made on first use."""
    if given := settings.admin_secret if role == "admin" else settings.backend_secret:
        return given.get_secret_value()
    file = secret_file(settings, role)
    if not file.is_file() or not file.read_text().strip():
        write_whole(file, f"{secrets.token_urlsafe(24)}\n".encode())
    return file.read_text().strip()


def whereabouts(settings: Settings, role: Role) -> str:
    """Where to look it up. The secret itself is never printed, since output ends up in logs."""
    given = settings.admin_secret if role == "admin" else settings.backend_secret
    return f"LABELSIFT_{role.upper()}_SECRET" if given else f"in {secret_file(settings, role)}"
