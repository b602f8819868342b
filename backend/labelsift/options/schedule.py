"""A project's schedule: an interval or a cron line."""

import re
from datetime import datetime

from croniter import CroniterBadDateError, croniter
from tzlocal import get_localzone

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def next_time(schedule: str, after: float) -> float | None:
    """When it next fires, or None for `off`. Cron lines are in local time. Raises `ValueError` for a bad schedule."""
    if schedule == "off":
        return None
    if match := re.fullmatch(r"([1-9]\d{0,5}) ?([smhd])", schedule):
        return after + int(match[1]) * _SECONDS[match[2]]
    line = schedule.lower().replace("last", "l")  # the last day of a month, in either spelling
    if len(line.split()) > 5 or not croniter.is_valid(line):  # croniter would take a sixth field for seconds
        raise ValueError("give an interval such as 10m, a cron line such as '0 6 * * 1-5', or off")
    try:
        return float(croniter(line, datetime.fromtimestamp(after, get_localzone())).get_next(float))
    except CroniterBadDateError:
        raise ValueError("that day never comes; correct the day or the month") from None
