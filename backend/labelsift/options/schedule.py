"""A project's schedule: an interval or a cron line."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.interval import IntervalTrigger
from croniter import CroniterBadDateError, croniter
from tzlocal import get_localzone

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class _Cron(BaseTrigger):  # type: ignore[misc]
    """A cron line in local time. APScheduler's own trigger reads both day fields differently from cron."""

    line: str

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> Any:
        return croniter(self.line, (previous_fire_time or now).astimezone(get_localzone())).get_next(datetime)


def trigger(schedule: str) -> Any:
    """APScheduler's trigger for it, or None for `off`. Raises `ValueError` for anything else."""
    if schedule == "off":
        return None
    if match := re.fullmatch(r"([1-9]\d{0,5}) ?([smhd])", schedule):
        return IntervalTrigger(seconds=int(match[1]) * _SECONDS[match[2]])
    line = schedule.lower().replace("last", "l")  # the last day of a month, in either spelling
    if len(line.split()) > 5 or not croniter.is_valid(line):  # croniter would take a sixth field for seconds
        raise ValueError("give an interval such as 10m, a cron line such as '0 6 * * 1-5', or off")
    try:
        croniter(line).get_next()
    except CroniterBadDateError:
        raise ValueError("that day never comes; correct the day or the month") from None
    return _Cron(line)
