from labelsift.media.base import Medium


class Documents(Medium):
    name, tag = "pdf", "pdf"
    by_url = True
