from labelsift.media.base import Medium


class Sounds(Medium):
    name, tag = "audio", "audio"
    by_url = True
