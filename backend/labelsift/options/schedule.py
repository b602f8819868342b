"""A project's schedule: an interval or a cron line."""

import re
from typing import Any

from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


def trigger(schedule: str) -> Any:
    """APScheduler's trigger for it, or None for `off`. Raises `ValueError` for anything else."""
    if schedule == "off":
        return None
    if match := re.fullmatch(r"([1-9]\d{0,5}) ?([smhd])", schedule):
        return IntervalTrigger(seconds=int(match[1]) * _SECONDS[match[2]])
    try:
        minute, hour, day, month, weekday = schedule.split()
        weekday = ",".join(_day_names(part) for part in weekday.split(","))
        return CronTrigger(minute=minute, hour=hour, day=day, month=month, day_of_week=weekday)
    except ValueError:
        raise ValueError("give an interval such as 10m, a cron line such as '0 6 * * 1-5', or off") from None


def _day_names(part: str) -> str:
    """Cron counts days from Sunday and APScheduler from Monday, so numbers become names."""
    if not (match := re.fullmatch(r"(?:\*|([0-7])(?:-([0-7]))?)(?:/([1-7]))?", part)):
        return part
    first, last = (int(match[1]), int(match[2] or match[1])) if match[1] else (0, 6)
    return ",".join(_DAYS[day % 7] for day in range(first, last + 1, int(match[3] or 1)))
