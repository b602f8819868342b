"""Times as admins write them: a schedule, which is an interval or a cron line, and periods."""

import re
from datetime import datetime, timedelta

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FORMS = "give an interval such as 10m, a cron line such as '0 6 * * 1-5', or off"


def next_time(schedule: str, after: float) -> float | None:
    """When it next fires, or None for `off`. Cron lines are in local time. Raises `ValueError` for a bad schedule."""
    if schedule == "off":
        return None
    if match := re.fullmatch(r"([1-9]\d{0,5}) ?([smhd])", schedule):
        return after + int(match[1]) * _SECONDS[match[2]]
    line = _NAMED.get(schedule.lower(), schedule.lower()).replace("last", "l")  # a month's last day, spelled either way
    line = re.sub(r"(?<!sun)(?<!0)-sun", "-7", line)  # at the end of a range, Sunday follows Saturday
    if len(line.split()) != 5:  # cronsim would take a sixth field for seconds
        raise ValueError(_FORMS)
    try:
        times = (time.timestamp() for time in CronSim(line, datetime.fromtimestamp(after, get_localzone())))
        return next(time for time in times if time > after)  # in an hour that comes twice, the first may have passed
    except (CronSimError, StopIteration) as error:
        is_day = isinstance(error, StopIteration) or "day-of-month" in str(error)
        raise ValueError("that day never comes; correct the day or the month" if is_day else _FORMS) from None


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
