from labelsift.media.base import Medium


class ImageLists(Medium):
    name, tag = "images", ""
    by_url = True
