"""What Label Studio calls its users."""

from labelsift_connectors.label_studio.client import Client, RefusedError


def name_of(client: Client, user_id: int) -> str:
    """The full name, or else the email. Empty if the user has left, or this token may not see users."""
    try:
        user = client.get(f"api/users/{user_id}/")
    except RefusedError as error:
        if error.status not in (403, 404):
            raise
        return ""
    return f"{user.get('first_name') or ''} {user.get('last_name') or ''}".strip() or user.get("email") or ""
