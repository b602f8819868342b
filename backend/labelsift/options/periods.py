"""Periods of time, as admins write them."""

from datetime import datetime, timedelta


def periods(text: str | None) -> list[tuple[float, float]]:
    """From `START/END,…` in ISO form and local time. A bare date is the whole day. Raises `ValueError`."""
    found = []
    for part in filter(None, map(str.strip, (text or "").split(","))):
        start, _, end = (piece.strip() for piece in part.partition("/"))
        try:
            first, last = datetime.fromisoformat(start), datetime.fromisoformat(end := end or start)
            found.append((first.timestamp(), (last + timedelta(days=len(end) <= 10)).timestamp()))
        except (ValueError, OverflowError):
            found.append((0, 0))
        if found[-1][0] >= found[-1][1]:
            raise ValueError("give periods such as 2027-03-01/2027-03-04 or 2027-03-01T09:00/2027-03-01T12:30")
    return found
