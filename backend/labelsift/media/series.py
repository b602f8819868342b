from labelsift.media.base import Medium


class Series(Medium):
    name, tag = "series", "timeseries"
