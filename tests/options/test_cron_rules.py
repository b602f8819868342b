"""Generated cron lines against a plain reading of cron's rules, which tries every day."""

import random
from datetime import datetime, timedelta
from itertools import islice, product
from zoneinfo import ZoneInfo

import pytest

from labelsift.options import schedule

MONTHS = dict(enumerate(["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"], 1))
DAYS = dict(enumerate(["sun", "mon", "tue", "wed", "thu", "fri", "sat"]))
FIELDS = [(0, 59, {}), (0, 23, {}), (1, 31, {}), (1, 12, MONTHS), (0, 7, DAYS)]
ZONE = ZoneInfo("Asia/Kathmandu")  # its clocks never change, and are not a whole count of hours from UTC
NAMED = {"@daily": "0 0 * * *", "@hourly": "0 * * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
KNOWN = ["0 6 1 * 1", "0 6 * * mon-fri/2", "0 6 * * mon-5", "0 6 * * sun-thu", "*/60 * * * *", "0 6 30 2 *"]
KNOWN += ["0 6 30 2 mon", "0 6 29 2 *", "0 6 */2 * mon", "0 6 1-31 * mon", "0 6 1 * 0-6", "5-5 6 * * 7", *NAMED]


def generated_field(draw, low, high, names):
    def spelled(number):
        return names.get(number, number) if draw.random() < 0.5 else number

    def part():
        first, last = map(spelled, sorted(draw.choices(range(low, high + 1), k=2)))
        return draw.choice([f"{first}", f"{last}", f"{first}-{last}", f"{first}-{last}/{draw.randint(1, 5)}"])

    return draw.choice(["*", "*", f"*/{draw.randint(1, high + 1)}", part(), part(), f"{part()},{part()}"])


def values(field, low, high, names):
    numbers, found = {name: number for number, name in names.items()}, set()
    for part in field.split(","):
        span, _, step = part.partition("/")
        ends = [low, high] if span == "*" else [int(numbers.get(end, end)) for end in span.split("-")]
        found |= set(range(ends[0], ends[-1] + 1, int(step or 1)))
    return sorted(found)


def runs_by_the_rules(line, after):
    """A day must match both day fields if either starts with a star, and otherwise one of them."""
    fields = NAMED.get(line, line).split()
    minutes, hours, days, months, weekdays = (values(one, *about) for one, about in zip(fields, FIELDS, strict=True))
    join = all if "*" in (fields[2][0], fields[4][0]) else any
    for day in (after + timedelta(days=count) for count in range(41 * 366)):  # 29 February on each weekday
        if day.month in months and join([day.day in days, day.isoweekday() % 7 in {one % 7 for one in weekdays}]):
            runs = (day.replace(hour=hour, minute=minute, second=0) for hour, minute in product(hours, minutes))
            yield from (run for run in runs if run > after)


def our_runs(line, after):
    while True:
        try:
            yield (after := datetime.fromtimestamp(schedule.next_time(line, after.timestamp()), after.tzinfo))
        except ValueError as error:
            assert "never comes" in str(error), line
            return


def test_lines_fire_when_the_rules_say(monkeypatch):
    monkeypatch.setattr(schedule, "get_localzone", lambda: ZONE)
    draw, wrong = random.Random(0), []
    for line in [*KNOWN, *(" ".join(generated_field(draw, *about) for about in FIELDS) for _ in range(500))]:
        for _ in range(3):
            after = datetime(2027, 1, 1, tzinfo=ZONE) + timedelta(seconds=draw.randrange(2 * 365 * 86400))
            if list(islice(our_runs(line, after), 3)) != list(islice(runs_by_the_rules(line, after), 3)):
                wrong.append(line)
    assert sorted(set(wrong)) == []


@pytest.mark.parametrize(("month", "day"), [(3, 27), (10, 30)])
@pytest.mark.parametrize("hour", [2, 6])
def test_a_daily_line_fires_once_a_day_when_the_clocks_change(monkeypatch, month, day, hour):
    monkeypatch.setattr(schedule, "get_localzone", lambda: ZoneInfo("Europe/Berlin"))
    start = datetime(2027, month, day, tzinfo=ZoneInfo("Europe/Berlin"))
    runs = list(islice(our_runs(f"30 {hour} * * *", start), 3))
    assert [(run.date() - start.date()).days for run in runs] == [0, 1, 2]
    assert [run.hour for run in runs] == [hour, 3 if (month, hour) == (3, 2) else hour, hour]
    moments = [start.timestamp() + 600 * count for count in range(300)]
    assert all(schedule.next_time(f"30 {hour} * * *", moment) > moment for moment in moments)
