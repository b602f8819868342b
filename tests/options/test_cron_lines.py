from datetime import datetime

import pytest

from labelsift import options
from labelsift.core.errors import InputError
from labelsift.options.schedule import next_time

TUESDAY = datetime(2027, 3, 2, 12).astimezone()


def first_runs(line, count):
    runs = [TUESDAY.timestamp()]
    for _ in range(count):
        runs.append(next_time(line, runs[-1]))
    return [f"{datetime.fromtimestamp(run):%a %d %H:%M}" for run in runs[1:]]


@pytest.mark.parametrize(
    ("line", "runs"),
    [
        ("0 6 5 * 1", ["Fri 05 06:00", "Mon 08 06:00", "Mon 15 06:00"]),
        ("0 6 * * sun-thu", ["Wed 03 06:00", "Thu 04 06:00", "Sun 07 06:00"]),
        ("0 6 * * mon-fri/2", ["Wed 03 06:00", "Fri 05 06:00", "Mon 08 06:00"]),
        ("0 6 * * mon-3", ["Wed 03 06:00", "Mon 08 06:00", "Tue 09 06:00"]),
        ("0 6 * * sat-sun", ["Sat 06 06:00", "Sun 07 06:00", "Sat 13 06:00"]),
        ("0 6 last * *", ["Wed 31 06:00", "Fri 30 06:00"]),
        ("*/60 * * * *", ["Tue 02 13:00", "Tue 02 14:00"]),
        ("@daily", ["Wed 03 00:00", "Thu 04 00:00"]),
    ],
)
def test_a_line_fires_when_cron_would(line, runs):
    assert first_runs(line, len(runs)) == runs


@pytest.mark.parametrize(
    ("line", "message"),
    [("0 6 30 2 *", "never comes"), ("* * * * * *", "cron line"), ("0 25 * * *", "cron line"), ("@often", "cron line")],
)
def test_a_line_that_cannot_work_is_refused(line, message):
    with pytest.raises(InputError, match=message):
        options.merge({}, {"schedule": line})


def test_a_line_that_an_earlier_release_stored_still_opens_and_is_named():
    stored = {"schedule": "0 6 30 2 *"}
    assert options.parse(options.merge(stored, {"seed": 1})).seed == 1
    with pytest.raises(InputError, match="never comes"):
        options.require_fit(stored, "classes")
