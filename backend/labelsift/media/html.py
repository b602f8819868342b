from labelsift.media.base import Medium


class Pages(Medium):
    name, tag = "html", "hypertext"
