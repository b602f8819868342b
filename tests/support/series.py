"""Made-up time series."""

import numpy as np

CONFIG = """<View><TimeSeries name="item" value="$item" valueType="{value_type}" sep="," timeColumn="time">
<Channel column="speed"/><Channel column="heat"/></TimeSeries>
<Choices name="label" toName="item"><Choice value="slow"/><Choice value="fast"/></Choices></View>"""


def waves(count):
    """Columns and their class: `speed` swings slowly or fast, and `heat` wanders at random."""
    random = np.random.default_rng(0)
    for n in range(count):
        time = np.arange(random.integers(80, 120))
        speed = np.sin(time * (0.2, 0.8)[n % 2] + random.uniform(0, 7)) + random.normal(0, 0.3, len(time))
        columns = {"time": time, "speed": speed, "heat": 20 + random.normal(size=len(time)).cumsum()}
        yield {name: values.round(2).tolist() for name, values in columns.items()}, ("slow", "fast")[n % 2]


def as_csv(columns, separator=",", header=True):
    rows = [list(columns)] * header + list(zip(*columns.values(), strict=True))
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)
