import json

import numpy as np
import pytest

import labelsift
from labelsift.core import UnreadableError
from labelsift.media import MEDIA
from tests.support.series import as_csv, waves

SERIES = MEDIA["series"]()
[(COLUMNS, _)] = waves(1)


def embedding(columns):
    return SERIES.encoder(None)([SERIES.decode(json.dumps(columns))])["embeddings"][0]


@pytest.mark.parametrize(
    "raw",
    [
        as_csv(COLUMNS).encode("utf-8-sig"),
        as_csv(COLUMNS, "\t").replace("\n", "\r\n").encode("utf-16"),
        as_csv(COLUMNS, ";").replace(".", ",").encode(),
        as_csv(COLUMNS, " ").title().encode(),
        json.dumps(dict(reversed(COLUMNS.items()))).encode(),
        f"# sensor 5, hall A\n# since 2020\n{as_csv(COLUMNS)}".encode(),
        f"Sensor 5,,\n,,\n{as_csv(COLUMNS)}".encode(),
        f"sep=;\nSensor 5\n{as_csv(COLUMNS, ';')}".encode(),
        f"# {as_csv(COLUMNS)}".encode(),
        as_csv(COLUMNS).replace("\n", "\ns,°C,m/s\n", 1).encode(),
        as_csv(COLUMNS).replace("\n", "\n,-,-\n", 1).encode(),
        f"```csv\n{as_csv(COLUMNS)}\n```".encode(),
        f"{as_csv(COLUMNS)}\nTotal,84.0,4152.5".encode(),
    ],
    ids=[
        *("commas", "tabs", "decimal commas", "spaces", "json", "comments", "title", "sep", "numpy", "units"),
        *("no units", "fence", "totals"),
    ],
)
def test_a_series_is_the_same_in_any_format(raw):
    content = SERIES.decode(raw)
    assert list(content.channels) == ["heat", "speed"]
    assert content.channels["speed"].tolist() == COLUMNS["speed"]
    assert SERIES.key(content) == SERIES.key(SERIES.decode(json.dumps(COLUMNS)))


@pytest.mark.parametrize(
    ("text", "channels"),
    [
        ("0,5\n1,3\n2,4\n", {"1": [5, 3, 4]}),
        ("1\n2\n3\n", {"0": [1, 2, 3]}),
        ("2020-01-01 10:00,5\n2020-01-01 10:01,3\n", {"1": [5, 3]}),
        ("second,x,note\n0,5,calm\n1,,\n2,4,loud\n", {"x": [5, None, 4]}),
        ("day,sleep_time\n1,7.5\n2,6\n3,8", {"sleep_time": [7.5, 6, 8]}),
        ('{"response_time": [3, 1, 2], "timestamp": [1, 2, 3]}', {"response_time": [3, 1, 2]}),
        ("Zeit,T,p\n0,20,5\n1,21,4\n2,22,6", {"p": [5, 4, 6], "t": [20, 21, 22]}),
        ("month,index\n2020-01,5\n2020-02,6", {"index": [5, 6]}),
        (",v\n0,5\n1,3", {"v": [5, 3]}),
        ("0,ERR,4\n1,6,5\n2,7,3", {"1": [None, 6, 7], "2": [4, 5, 3]}),
        ("T,5,1\nF,3,2\nT,4,0", {"1": [5, 3, 4], "2": [1, 2, 0]}),
        ('date,v\n2020-01-01,950.5\n2020-01-02,"1,200"', {"v": [950.5, 1200]}),
        ('time,v\n0,"21,5"\n1,ERR\n2,\u22121', {"v": [21.5, None, -1]}),
        ("time;v;w\n0;1.200,50;950\n1;3,5;1.200", {"v": [1200.5, 3.5], "w": [950, 1200]}),
        ("v\n1,5\n2,25\n0,5", {"v": [1.5, 2.25, 0.5]}),
        ("time;x;note\n0;1.234;ok\n1;1.301;stop, restart", {"x": [1.234, 1.301]}),
        ("time\tx\n0\t1,234\n1\t1,301", {"x": [1.234, 1.301]}),
        ("time,x\n57.5,1.5\n58,2.5\n1:00.5,-1.#IND\n(3 rows)", {"x": [1.5, 2.5, None, None]}),
        ("time,x,note\n0,5,ok\n1,3,ok\n2,4,stop, 5 min\n3,6,ok", {"x": [5, 3, 4, 6]}),
        (",10m_wind,2m_temp\n0,5,6\n1,3,4", {"10m_wind": [5, 3], "2m_temp": [6, 4]}),
        ("date,1,2\nJan 1,5,6\nJan 2,3,4", {"1": [5, 3], "2": [6, 4]}),
        (",date,x\n0,2020-01-01,5\n1,2020-01-02,3", {"x": [5, 3]}),
        ("a,b\nnan,nan\nERR,2\n1,5\n3,4", {"a": [None, None, 1, 3], "b": [None, 2, 5, 4]}),
        ("Logger,A17\nStart,2020\ntime,v\n0,5\n1,3\n2,4", {"v": [5, 3, 4]}),
        ("# t x y\n0 5 6\n1 3 4", {"x": [5, 3], "y": [6, 4]}),
        (",0,1\n0,5,6\n1,3,4", {"0": [5, 3], "1": [6, 4]}),
        ("time,1,2\n0,5,6\n1,3,4\n", {"1": [5, 3], "2": [6, 4]}),
        ("Pump log 3\n2024-01-05\ntime,x\n0,1\n1,2", {"x": [1, 2]}),
        ("2024 run of pump\ntime,x,y\n0,5,2\n1,3,4", {"x": [5, 3], "y": [2, 4]}),
        ("Pump log\nmonth,x\nJan,4\nFeb,2", {"x": [4, 2]}),
        ("day temp\nMon 21,5\nTue 22,7", {"temp": [21.5, 22.7]}),
        ('month,v,tags\nJan,4,"a;b"\nFeb,2,"a;c"', {"v": [4, 2]}),
        ("time,note,v\n0,ok,1\n1,停\uff0c查,3\n2,ok,2", {"v": [1, 3, 2]}),
        ("time;v;load\n0;1,125;1.5%\n1;4,125;0.5%", {"v": [1.125, 4.125], "load": [1.5, 0.5]}),
        ("time,\tx,\ty\n0,\t1.5,\t2\n1,\t2.5,\t3", {"x": [1.5, 2.5], "y": [2, 3]}),
        ("time;x\n0;1\u00a0200,25\n1;9,5", {"x": [1200.25, 9.5]}),
        ("time,x\n0,\uff19\uff0e\uff15\n1,2", {"x": [9.5, 2]}),
        ("time x\n0 1,5\n1 2,5", {"x": [1.5, 2.5]}),
        (
            "time,heat,load,v\n0,20.5°C,5%,1\n1,,7%,3\n2,19°C,4%,2",
            {"heat": [20.5, None, 19], "load": [5, 7, 4], "v": [1, 3, 2]},
        ),
    ],
)
def test_with_or_without_a_header_or_times(text, channels):
    found = SERIES.decode(text).channels
    assert {name: [None if np.isnan(one) else one for one in values] for name, values in found.items()} == channels


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "no column of numbers"),
        (b"time,x\n0,\n1,nan\n", "no column of numbers"),
        (b"<html><body>Sign in</body></html>", "no column of numbers"),
        (b"time\tv\n0\t1,200\n1\t950", "may stand for decimals or thousands"),
        (b'{"x": [1, 2', "not whole"),
        (b"[" * 100_000, "not whole"),
        (b"1\n" * 11_000_000, "larger than 20 MB"),
        (b"1\n" * 100_000 + b"1;" * 100_000, "more than 256 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_series_says_why(raw, cause):
    with pytest.raises(UnreadableError, match=cause):
        SERIES.decode(raw)


@pytest.mark.parametrize("values", [[1], [0.1] * 7, [None, 1e308, -1e308], list(range(5000))], ids=len)
def test_any_numbers_give_an_embedding_of_one_width_and_a_plot(values):
    assert embedding({"x": values}).shape == embedding(COLUMNS).shape
    assert np.isfinite(embedding({"x": values})).all()
    assert SERIES.preview(SERIES.decode(json.dumps({"x": values}))).size == (320, 160)


def test_one_spike_near_the_end_of_a_long_series_counts_and_shows():
    calm, other = np.random.default_rng(0).normal(size=(2, 20_000)).tolist()
    spiked = [*calm[:-9], 40, *calm[-8:]]
    near, far = (np.linalg.norm(embedding({"x": calm}) - embedding({"x": one})) for one in (other, spiked))
    assert far > 2 * near
    top = np.asarray(SERIES.preview(SERIES.decode(json.dumps({"x": spiked}))).convert("L"))[:40] < 255
    assert np.flatnonzero(top.any(0)).min() > 310


def test_a_head_learns_from_few_labels(product):
    columns, labels = zip(*waves(80), strict=True)
    train, test = (
        labelsift.Data(inputs={"item": columns[part]}, media=["series"], labels=labels[part])
        for part in (slice(40), slice(40, None))
    )
    assert labelsift.simulate(train, test, batch=20, budget=20, seeds=1).curves["coverage"][-1] >= 0.9


@pytest.mark.parametrize("separator", ",\t")
def test_a_loggers_long_preamble_is_passed_over(separator):
    preamble = "".join(f"Setting {n}{separator}on\n" for n in range(150))
    found = SERIES.decode(preamble + "time,v\n" + "".join(f"{n},{n % 7}\n" for n in range(500))).channels
    assert {name: values.tolist() for name, values in found.items()} == {"v": [n % 7 for n in range(500)]}
