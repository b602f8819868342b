"""What an input is: how it is decoded, keyed, encoded, checked and previewed. Stages ask the medium, and name none."""

from labelsift.media.arrays import Arrays
from labelsift.media.base import Medium
from labelsift.media.corpus import Corpus, distinct
from labelsift.media.image.medium import Images
from labelsift.media.joint import joined
from labelsift.media.record import Records
from labelsift.media.text.medium import Texts

__all__ = ["MEDIA", "Corpus", "Medium", "distinct", "joined"]
MEDIA: dict[str, type[Medium]] = {medium.name: medium for medium in (Images, Texts, Records, Arrays)}
