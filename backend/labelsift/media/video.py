from labelsift.media.base import Medium


class Videos(Medium):
    name, tag = "video", "video"
    by_url = True
