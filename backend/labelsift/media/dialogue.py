from labelsift.media.base import Medium


class Dialogues(Medium):
    name, tag = "dialogue", "paragraphs"
