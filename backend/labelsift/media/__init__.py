"""What an input is: how it is decoded, keyed, encoded, checked and previewed. Stages ask the medium, and name none."""

from labelsift.media.arrays import Arrays
from labelsift.media.audio.medium import Sounds
from labelsift.media.base import Medium
from labelsift.media.blocks import Blocks
from labelsift.media.choice import Choice, Pick
from labelsift.media.corpus import Corpus, Handling, distinct
from labelsift.media.dialogue import Dialogues
from labelsift.media.feed import Feed
from labelsift.media.html import Pages
from labelsift.media.image.encoder import PHOTO_SIDE
from labelsift.media.image.medium import Images
from labelsift.media.image_list import ImageLists
from labelsift.media.joint import joined
from labelsift.media.pdf import Documents
from labelsift.media.reading import Keyed, read_each
from labelsift.media.record import Records
from labelsift.media.series.medium import Series
from labelsift.media.text.medium import Texts
from labelsift.media.video import Videos

__all__ = [
    "MEDIA",
    "PHOTO_SIDE",
    "Blocks",
    "Choice",
    "Corpus",
    "Feed",
    "Handling",
    "Keyed",
    "Medium",
    "Pick",
    "distinct",
    "joined",
    "read_each",
]
MEDIA: dict[str, type[Medium]] = {
    medium.name: medium
    for medium in (Images, ImageLists, Texts, Pages, Dialogues, Records, Series, Documents, Sounds, Videos, Arrays)
}
